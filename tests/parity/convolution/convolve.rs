//! `-blur`, `-gaussian-blur`, `-sharpen`, `-edge` and `-convolve`.

use crate::support::parity::Suite;
use crate::support::sweep::{VIRTUAL_PIXELS, between, pick, sweep};
use fastrand::Rng;

/// A kernel in the host's syntax, with any size and origin, and sometimes gaps.
fn kernel(random: &mut Rng) -> String {
    let (width, height) = (random.usize(1..9), random.usize(1..9));
    let gaps = width > 1 && random.bool();
    let entry = |i: usize| match random.u8(..6) {
        0 if gaps && i > 0 => "nan".into(),
        _ => between(random, -0.1, 0.3).to_string(),
    };
    let entries: Vec<String> = (0..width * height).map(entry).collect();
    format!("{width}x{height}+{}+{}: {}", random.usize(..width), random.usize(..height), entries.join(","))
}

#[test]
fn blur_cases() {
    let cases = [
        "rgb.pam -blur 0x3",
        "graya.pam -blur 0x3",
        "logo.pam -blur 0x4",
        "rgb.pam -channel R -blur 0x3 +channel",
        "-size 1x1 xc:#804020 -blur 0x3",
        "rgb.pam -evaluate Multiply 3 -blur 0x2 -evaluate Divide 3",
        "rgba.pam -virtual-pixel mirror -blur 0x6",
        "logo.pam -blur 0x0",
        "logo.pam -blur 12x1",
        "logo.pam -blur 2.6x2",
        "logo.pam -blur 0x90",
        "gray.pam -type Grayscale -blur 0x1",
        "rgba.pam -define convolve:scale=50%,50% -define convolve:bias=10% -blur 0x1",
        "rgba.pam -sample 2500x20! -blur 0x5",
    ];
    Suite::new("blur", cases).assert_exact();
}

#[test]
fn blur_sweep() {
    let blur = |random: &mut Rng| {
        format!("-blur {}x{}", pick(random, &[0.0, 0.0, 0.4, 1.0, 3.3, 7.0]), between(random, 0.1, 6.0))
    };
    Suite::new("blur", sweep(1, 72, 1, blur)).assert_exact();
}

#[test]
fn every_virtual_pixel_method() {
    for (name, operation) in
        [("blur", "-blur 0x5"), ("gaussian-blur", "-gaussian-blur 0x4"), ("sharpen", "-sharpen 0x4")]
    {
        let case = |method| {
            format!(
                "rgba.pam -crop 13x9+90+70 +repage -background rgba(9,90,200,0.5) -virtual-pixel {method} {operation}"
            )
        };
        Suite::new(name, VIRTUAL_PIXELS.map(case)).assert_exact();
    }
}

#[test]
fn gaussian_blur() {
    let cases = ["rgb.pam -gaussian-blur 0x2", "logo.pam -gaussian-blur 10x1", "logo.pam -gaussian-blur 0x3"];
    let blur = |random: &mut Rng| {
        format!("-gaussian-blur {}x{}", pick(random, &[0.0, 0.0, 2.0, 4.2]), between(random, 0.1, 3.0))
    };
    Suite::new("gaussian-blur", sweep(2, 36, 1, blur).into_iter().chain(cases.map(String::from)))
        .assert_exact();
}

#[test]
fn gaussian_sums_on_rounding_ties() {
    let cases = [
        "noise.pam -channel A -threshold 80% +channel -gaussian-blur 1x1",
        "rgba.pam -evaluate Divide 3 ( noise.pam -alpha extract -threshold 80% ) -compose CopyOpacity -composite -gaussian-blur 0x0.5",
        "-size 99x20 xc:white -define convolve:scale=0.5 -gaussian-blur 0x2",
        "-size 99x20 xc:gray(40) -define convolve:bias=0.5 -gaussian-blur 0x2",
    ];
    Suite::new("gaussian-blur", cases).assert_exact();
}

#[test]
fn sharpen_and_edge() {
    let sharpen = |random: &mut Rng| {
        format!("-sharpen {}x{}", pick(random, &[0.0, 0.0, 1.5]), between(random, 0.1, 2.0))
    };
    Suite::new("sharpen", sweep(3, 27, 1, sharpen).into_iter().chain(["rgb.pam -sharpen 0x1".into()]))
        .assert_exact();
    Suite::new("edge", sweep(4, 27, 1, |random| format!("-edge {}", random.u8(..4)))).assert_exact();
}

#[test]
fn convolve_cases() {
    let cases = [
        "rgba.pam -define convolve:scale=! -morphology Convolve '5x3+1+0: 1,2,0,4,1 3,1,5,0,2 0,2,1,1,3'",
        "rgba.pam -convolve 1,2,1,2,4,2,1,2,3",
        "rgb.pam -bias 50% -convolve -1,0,1,-2,0,2,-1,0,1",
        "noise.pam -morphology Convolve '2x1: 0.5,0.5'",
        "rgb.pam -define convolve:scale=^ -morphology Convolve Sobel:>",
        "logo.pam -define convolve:scale=! -morphology Correlate Disk:24",
        "logo.pam -morphology Convolve Comet:0x4,90",
        "logo.pam -morphology Correlate Gaussian:0x2",
    ];
    Suite::new("convolve", cases).assert_exact();
    Suite::new("convolve", ["rgba.pam -morphology Convolve '1x4: 0.2,nan,0.3,0.1'"])
        .only(|host| host.is7())
        .assert_exact();
}

#[test]
fn convolve_sweep() {
    let convolve = |random: &mut Rng| {
        let kernels: Vec<String> = (0..pick(random, &[1, 1, 2, 3])).map(|_| kernel(random)).collect();
        let setting = pick(
            random,
            &["", "", "-define convolve:scale=!", "-define convolve:scale=2,10%", "-define convolve:bias=7%"],
        );
        format!("{setting} -morphology {} '{}'", pick(random, &["Convolve", "Correlate"]), kernels.join(";"))
    };
    Suite::new("convolve", sweep(5, 72, 1, convolve)).assert_exact();
}

#[test]
fn a_kernel_too_large_for_a_ring_or_tile() {
    let case = "rgba.pam -crop 5x4+99+99 +repage -virtual-pixel mirror -define convolve:scale=! -morphology Convolve Disk:180";
    Suite::new("convolve", [case]).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    let cases = [
        "rgba.pam -blur 0x3",
        "cmyka.miff -virtual-pixel mirror -blur 0x2",
        "palette.miff -virtual-pixel white -blur 0x2",
    ];
    Suite::new("blur", cases).in_bands(600).assert_exact();
    Suite::new("gaussian-blur", ["rgba.pam -gaussian-blur 0x2"]).in_bands(600).assert_exact();
}

#[test]
fn an_image_larger_than_the_pinned_slots() {
    Suite::new(
        "sharpen",
        ["noise.pam -sample 1100x901! -sharpen 1x1", "cmyka.miff -sample 700x601! -sharpen 1x1"],
    )
    .only(|host| !host.hdri || host.is7())
    .assert_exact();
}

#[test]
fn fast_precision() {
    Suite::new("blur", ["rgb.pam -blur 0x2", "rgb.pam -virtual-pixel tile -blur 0x10"])
        .assert_close_when_fast();
    Suite::new("gaussian-blur", ["rgba.pam -gaussian-blur 0x2"]).assert_close_when_fast();
    Suite::new("sharpen", ["rgb.pam -sharpen 0x1"]).assert_close_when_fast();
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new("blur", ["-seed 1 logo.pam -virtual-pixel dither -blur 0x2"]).assert_declines("random");
    Suite::new("blur", ["logo.pam -crop 2x2+0+0 -blur 2500x1"]).assert_declines("radius is over");
    Suite::new("convolve", ["logo.pam -morphology Convolve:3 Blur:0x1"]).assert_declines("iteration");
    Suite::new("convolve", ["logo.pam -define morphology:compose=Lighten -morphology Convolve Sobel:>"])
        .assert_declines("compose");
    Suite::new("blur", ["rgb.pam -write-mask gray.pam -blur 0x2 +write-mask"])
        .only(|host| host.is7())
        .assert_declines("mask");
    Suite::new("blur", ["rgb.pam -mask gray.pam -blur 0x2 +mask"])
        .only(|host| !host.is7())
        .assert_declines("mask");
}
