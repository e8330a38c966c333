//! Random chains of options, with settings, palettes and extreme values, against the host.

use crate::support::hosts::common_operations;
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use fastrand::Rng;

const SETTINGS: [&str; 12] = [
    "-filter Triangle",
    "-filter Catrom",
    "-define filter:blur=0.8",
    "-define convolve:bias=10%",
    "-define convolve:scale=50%,50%",
    "-define compose:clamp=off",
    "-intensity Rec601Luminance",
    "-set colorspace RGB",
    "-type Palette",
    "-colors 7",
    "-depth 8",
    "+channel",
];

/// In an HDRI host, these leave values that are negative, huge, tiny, infinite or no number at all.
const EXTREMES: [&str; 6] = [
    "-evaluate Subtract 50%",
    "-brightness-contrast 0x100",
    "-evaluate Multiply 1e30",
    "-evaluate Divide 1e9",
    "-evaluate Subtract 50% -evaluate Multiply 1e30 -evaluate Multiply 1e30",
    "-evaluate Subtract 10% -evaluate Multiply 1e30 -evaluate Multiply 1e30 -evaluate Multiply 0",
];

fn option(random: &mut Rng) -> String {
    let known: Vec<_> = common_operations()
        .filter(|operation| !operation.is_random)
        .flat_map(|operation| operation.all_options())
        .collect();
    match random.u8(..12) {
        0 => format!("-blur 0x{}", between(random, 0.2, 3.0)),
        1 => format!("-resize {}x{}!", random.u8(32..90), random.u8(32..90)),
        2 => format!("-modulate {},{},{}", random.u8(40..), random.u8(..), random.u8(..200)),
        3 => format!("-unsharp 0x1+{}+0.02", between(random, 0.2, 3.0)),
        _ => pick(random, &known).into(),
    }
}

fn chain(random: &mut Rng, start: &str) -> String {
    let step = |_| match random.u8(..3) {
        0 => format!("{} {}", pick(random, &SETTINGS), option(random)),
        _ => option(random),
    };
    // Wavelet denoise is undefined in the host for what a resize may leave, so each step starts large enough.
    format!("{start} {}", (0..3).map(step).collect::<Vec<_>>().join(" -sample 48x40! "))
}

/// ImageMagick 6's own selective blur of black or of opacity differs from run to run.
fn repeatable(mut cases: Vec<String>) -> Vec<String> {
    let may_vary = |case: &String| case.starts_with("cmyk") || case.contains("-channel");
    cases.retain(|case| !(case.contains("-selective-blur") && may_vary(case)));
    cases
}

#[test]
fn chains_of_options_and_settings() {
    Suite::mixed(repeatable(sweep(61, 90, 32, |random| chain(random, "")))).assert_same_and_mostly_ran();
}

#[test]
fn chains_on_extreme_values() {
    let extreme = |random: &mut Rng| format!("{} {}", pick(random, &EXTREMES), option(random));
    let mut cases = repeatable(sweep(62, 144, 32, extreme));
    // Debian's ImageMagick 6 fails when it looks such colours up.
    cases.retain(|case| !(case.contains("-hald-clut") && case.contains("1e30")));
    // `tone.rs` has these.
    cases.retain(|case| !(case.contains("Divide 1e9") && case.contains("sigmoidal-contrast")));
    Suite::mixed(cases).only(|host| host.hdri).assert_same_and_mostly_ran();
}

#[test]
fn an_infinite_alpha() {
    let options = ["-shadow 60x1+0+0", "-distort SRT 1.02,3", "-filter Point -distort SRT 3", "-scale 41%"];
    let cases = options.map(|option| format!("noise.pam {} {option}", EXTREMES[4]));
    Suite::mixed(cases).only(|host| host.hdri && !host.rebuilt).assert_same_and_all_ran();
}

#[test]
fn despeckle_on_values_that_no_integer_holds() {
    let cases = EXTREMES.map(|extreme| format!("rose: {extreme} -despeckle"));
    Suite::new("despeckle", cases).only(|host| host.hdri).assert_exact();
}

/// Some of the host's functions keep the list of a montage's tiles, and others drop it.
#[test]
fn a_montage_and_its_page() {
    let file = tempfile::Builder::new().suffix(".miff").tempfile().unwrap();
    let header =
        b"id=ImageMagick\ncolumns=40 rows=36 depth=8 page=70x50+9+4 montage=20x18+0+0\n\x0c\n:\x1atile\n\0";
    let pixels = (0..40 * 36 * 3).map(|i: usize| (i * i % 251) as u8);
    std::fs::write(&file, header.iter().copied().chain(pixels).collect::<Vec<_>>()).unwrap();
    let options =
        common_operations().filter(|operation| !operation.is_random).flat_map(|it| it.all_options());
    let cases =
        options.chain(["-filter Triangle -resize 100%"]).map(|it| format!("{} {it}", file.path().display()));
    Suite::mixed(cases).assert_same_and_mostly_ran();
}
