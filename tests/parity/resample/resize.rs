//! `-resize`.

use crate::direct;
use crate::support::hosts::Host;
use crate::support::parity::Suite;
use crate::support::schedules::everywhere;
use crate::support::sweep::{LAYOUTS, pick, sweep};
use base::release::Version;
use fastrand::Rng;
use plans::image::{Format, Sample, Shape};
use plans::ops::resample::resize::{Curve, Filter, Resize, Tuned, Tuning};

/// The filters that every host has.
const COMMON: usize = 30;

/// Noise with transparent holes: there, the residue of a weight that should be zero decides a colour.
const HOLES: &str = "noise.pam -crop 42x30+7+9 +repage";

fn each_size(filters: &[Filter]) -> Vec<String> {
    let sizes = |filter| {
        ["17x13!", "300%", "42x11!"].map(|size| format!("{HOLES} -filter {filter:?} -resize {size}"))
    };
    filters.iter().flat_map(sizes).collect()
}

#[test]
fn resize_cases() {
    let cases = [
        "-size 200x200 gradient:red-blue -filter Lanczos -resize x67",
        "rgb.pam -filter Lanczos -resize 211x163!",
        "rgb.pam -filter Box -resize 40%",
        "rgba.pam -resize 40%",
        "gray.pam -resize 230%",
        "rgb.pam -filter Triangle -define filter:support=2.0 -resize 150x125!",
        // ImageMagick 6 still stores this opacity, and filters it.
        "rgba.pam -alpha off -resize 150x170! -alpha on",
        "noise.pam -alpha off -resize 400x90! -alpha on",
        "rgb.pam -thumbnail 60x50! -depth 8 -sharpen 0x0.4",
        "rgba.pam -thumbnail 30x20!",
        "palette.miff -thumbnail 147x120!",
        "rgb.pam -resize 1x1!",
        "-size 1x1 xc:#804020 -resize 40x9!",
        "rgb.pam -evaluate Multiply 3 -resize 70% -evaluate Divide 3",
        "gray.pam -type Grayscale -resize 50%",
        "logo.pam -repage 200x300+31-17 -resize 150x20!",
        // The two ways to get a factor differ here, and with them the order of the passes.
        "noise.pam -crop 98x64+0+0 +repage -filter Lanczos -resize 49x32!",
        "noise.pam -crop 64x98+0+0 +repage -filter Lanczos -resize 32x49!",
    ];
    Suite::new("resize", cases).assert_exact();
}

#[test]
fn every_filter() {
    Suite::new("resize", each_size(&Filter::ALL[..COMMON])).assert_exact();
    Suite::new("resize", each_size(&Filter::ALL[COMMON..]))
        .only(|host| host.version >= Version(7, 1, 1, 40))
        .assert_exact();
}

fn tuned(filter: &str, settings: &str) -> String {
    let defines: String = settings.split(' ').map(|setting| format!(" -define filter:{setting}")).collect();
    format!("{HOLES} -filter {filter}{defines} -resize 25x50!")
}

#[test]
fn filter_settings() {
    let cases = [
        ("Lanczos", "filter=Gaussian"),
        ("Catrom", "filter=Sinc window=Hann"),
        ("LanczosSharp", "filter=true window=Welch"),
        ("Catrom", "filter=true window=Robidoux"),
        ("Gaussian", "filter=true window=Kaiser"),
        ("Mitchell", "window=nonsense"),
        ("Gaussian", "sigma=0.3"),
        ("Gaussian", "sigma=1.7"),
        ("Lanczos", "window=Gaussian sigma=0.8"),
        ("Kaiser", "alpha=3"),
        ("Kaiser", "alpha=3 kaiser-beta=9 win-support=2"),
        ("Kaiser", "kaiser-beta=9 kaiser-alpha=1.5"),
        ("Lanczos", "lobes=8"),
        ("Lanczos", "lobes=-2"),
        ("Jinc", "lobes=5.9"),
        ("Jinc", "lobes=40"),
        ("Lanczos2Sharp", "blur=0.7"),
        ("Triangle", "blur=3"),
        ("Triangle", "blur=0.2"),
        ("Gaussian", "support=-1.25"),
        ("Lanczos", "support=0"),
        ("Lagrange", "support=3.5"),
        ("Hann", "support=2 win-support=5"),
        ("Hamming", "win-support=0"),
        ("Cubic", "b=0.2"),
        ("Cubic", "c=0.75"),
        ("Parzen", "b=0.5 c=0.1"),
    ];
    let windows = Filter::ALL[..COMMON].iter().map(|window| tuned("Point", &format!("window={window:?}")));
    Suite::new("resize", cases.map(|(filter, settings)| tuned(filter, settings)).into_iter().chain(windows))
        .assert_exact();
    Suite::new("resize", ["lobes=3", "lobes=4", "support=2.5"].map(|lobes| tuned("CubicSpline", lobes)))
        .only(Host::is7)
        .assert_exact();
}

#[test]
fn resize_sweep() {
    let resize = |random: &mut Rng| {
        let filter = match random.bool() {
            true => format!("-filter {:?}", pick(random, &Filter::ALL[..COMMON])),
            false => String::new(),
        };
        // The size always changes: no crop is this long, and a doubled one is never odd.
        let most = pick(random, &[4, 40, 200]);
        let (long, any) = (random.usize(181..240), random.usize(1..=most));
        match random.u8(..3) {
            0 => format!("{filter} -resize {long}x{any}!"),
            1 => format!("{filter} -resize {any}x{long}!"),
            _ => format!("-sample 200% {filter} -resize {}x{}!", any | 1, random.usize(1..60)),
        }
    };
    Suite::new("resize", sweep(6, 108, 1, resize)).assert_exact();
}

#[test]
fn copied_channels() {
    let case = |(i, layout)| {
        let (channels, size) = (["R", "RGB", "GBA"][i % 3], ["60x90!", "90x40!"][i % 2]);
        format!("{layout} -crop 70x60+100+90 +repage -channel {channels} -resize {size}")
    };
    Suite::new("resize", LAYOUTS.repeat(2).into_iter().enumerate().map(case)).assert_exact();
}

#[test]
fn palettes_survive_filters_no_wider_than_a_pixel() {
    let images = [
        "palette.miff",
        "palettea.miff",
        "gray.pam -colors 16",
        "graya.pam -colors 16",
        "cmyka.miff -quantize CMYK -colors 16",
    ];
    let resizes =
        ["Point -resize 37%", "Point -resize 150x300!", "Box -resize 400x290!", "Box -resize 400x90!"];
    let cases = images.iter().flat_map(|image| resizes.map(|resize| format!("{image} -filter {resize}")));
    Suite::new("resize", cases).assert_exact();
}

#[test]
fn several_blocks_and_windows_too_long_for_one() {
    let cases = [
        "rgba.pam -sample 2500x40! -resize 700x30!",
        "rgba.pam -sample 2500x40! -resize 1700x9!",
        "rgb.pam -sample 300x20! -resize 2100x35!",
        "rgb.pam -sample 15000x3! -define filter:lobes=9 -resize 2x2!",
        "rgba.pam -sample 600x2100! -resize 520x1!",
    ];
    Suite::new("resize", cases).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    let cases =
        ["rgba.pam -resize 60x70%", "cmyka.miff -resize 70x60%", "palette.miff -filter Point -resize 130%"];
    Suite::new("resize", cases).in_bands(400).assert_exact();
}

#[test]
fn a_gain_map_records_the_resize() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mapped.miff");
    let header = "id=ImageMagick version=1.0\ncolumns=2 rows=1 depth=8\nprofile=hdrgm\n\x0c\n:\x1a";
    std::fs::write(&file, [header.as_bytes(), &4u32.to_be_bytes(), b"gain", b"RGBrgb"].concat()).unwrap();
    let case = format!("{} -resize 9x7! -resize 30x40!", file.display());
    Suite::new("resize", [case])
        .only(|host| host.is7() && host.version < Version(7, 1, 2, 28))
        .assert_exact();
}

#[test]
fn fast_precision() {
    Suite::new(
        "resize",
        ["rgb.pam -filter Triangle -resize 40x60%", "rgb.pam -filter Gaussian -resize 140x60%"],
    )
    .assert_close_when_fast();
    Suite::new("resize", ["rgb.pam -resize 40%", "rgba.pam -filter Triangle -resize 140x60%"])
        .only(|host| host.hdri && host.is7())
        .assert_close_when_fast();
}

#[test]
fn what_cannot_be_matched_declines() {
    // A rebuilt host has printed its filter before it calls us.
    Suite::new("resize", [tuned("Point", "verbose=1")]).only(|host| !host.rebuilt).assert_declines("print");
    Suite::new("resize", [tuned("Triangle", "support=2000"), tuned("Triangle", "support=40 blur=40")])
        .assert_declines("support or blur");
    Suite::new("resize", [tuned("Cubic", "b=1e308 c=-1e308")]).assert_declines("overflow");
}

#[test]
fn bytes_agree_with_floats_and_an_unchanged_size_is_a_copy() {
    everywhere(Some("gpu"), &[], || {
        let mut random = Rng::with_seed(8);
        let bytes: Vec<u8> =
            (0..45 * 38 * 4).map(|i| random.u8(if i % 4 == 3 { 200.. } else { 0.. })).collect();
        let floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect();
        let shape = |sample, range| Shape::new(45, 38, Format::new(sample, range, 4, true)).unwrap();
        let (narrow, wide) = (shape(Sample::U8, 255), shape(Sample::F32, 1));
        let resize = |shape, (width, height), filter| Resize::to_size(shape, width, height, filter).unwrap();
        for size in [(20, 50), (60, 19)] {
            let rounded = direct::run(resize(narrow, size, Some(Filter::Triangle)), &bytes);
            let smooth = direct::run(resize(wide, size, Some(Filter::Triangle)), &floats);
            // Half a step for each pass, and what rounding alpha between them adds.
            assert!(rounded.iter().zip(smooth).all(|(&a, b)| (f32::from(a) - b * 255.0).abs() < 1.4));
        }
        let holes: Vec<u8> =
            bytes.iter().enumerate().map(|(i, &byte)| if i % 8 == 3 { 0 } else { byte }).collect();
        assert_eq!(direct::run(resize(narrow, (45, 38), None), &holes), holes);
    });
}

#[test]
fn the_sinc_of_q8_hosts_is_a_coarser_fit() {
    let coarse = Tuned::new(Filter::SincFast, &Tuning { coarse_sinc: true, ..Tuning::default() }).unwrap();
    let exact = Tuned::new(Filter::Sinc, &Tuning::default()).unwrap();
    let errors = (0..400).map(|i| f64::from(i) / 100.0).map(|z| (coarse.weight(z) - exact.weight(z)).abs());
    assert!((1e-6..1e-5).contains(&errors.fold(0.0, f64::max)));
}
