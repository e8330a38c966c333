//! `-despeckle` and `-wavelet-denoise`.

use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use fastrand::Rng;

/// Grain of a few levels, which is what both operations act on.
const GRAINY: &str = "-seed 5 rgba.pam -channel RGBA -attenuate 0.3 +noise Laplacian +channel";

#[test]
fn despeckle_cases() {
    let cases = [
        "rgb.pam -colors 64",
        "rgb.pam -depth 8",
        "gray.pam -type Grayscale",
        "-size 1x1 xc:#804020",
        "logo.pam",
        "noise.pam -sample 1300x50!",
        "rgb.pam -crop 90x70+0+0 -evaluate Subtract 50% -evaluate Multiply 1.37",
        "rgb.pam -crop 90x70+0+0 -evaluate Divide 1e5 -evaluate Add 4e4 -evaluate Multiply 3000",
        // Exactly two levels above zero, beside values that a float sum or a double sum would drop.
        "-size 40x40 pattern:gray50 -colorspace sRGB -evaluate Multiply 0 -fx (i+j)%3?514/65535:10^(-8-i/3)",
        "-size 40x40 pattern:gray50 -colorspace sRGB -evaluate Multiply 0 -fx (i+j)%3?-514/65535:-10^(-8-i/3)",
        GRAINY,
    ];
    Suite::new("despeckle", cases.map(|case| format!("{case} -despeckle"))).assert_exact();
}

#[test]
fn despeckle_sweep() {
    Suite::new("despeckle", sweep(31, 45, 1, |_| "-despeckle".into())).assert_exact();
}

#[test]
fn wavelet_cases() {
    let cases = [
        "rgb.pam -wavelet-denoise 3277x0.5",
        "gray.pam -type Grayscale -wavelet-denoise 5%",
        "noise.pam -crop 32x32+0+0 -wavelet-denoise 20%",
        "noise.pam -sample 1300x50! -wavelet-denoise 6000x0.3",
        "logo.pam -wavelet-denoise 0",
        "logo.pam -wavelet-denoise 5%x0.01",
        "logo.pam -wavelet-denoise -900x0.2",
        "rgb.pam -crop 90x70+0+0 -evaluate Multiply 3 -wavelet-denoise 6000x2.5",
    ];
    Suite::new("wavelet-denoise", cases).assert_exact();
}

#[test]
fn wavelet_sweep() {
    let denoise = |random: &mut Rng| {
        format!(
            "-wavelet-denoise {}x{}",
            between(random, 0.0, 9000.0),
            pick(random, &[0.0, 0.0, 0.1, 0.7, 1.0])
        )
    };
    Suite::new("wavelet-denoise", sweep(32, 36, 32, denoise)).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    for (name, operation) in [("despeckle", "-despeckle"), ("wavelet-denoise", "-wavelet-denoise 3000x0.2")] {
        let cases = [GRAINY, "cmyka.miff", "palette.miff"]
            .map(|image| format!("{image} -sample 100%x200% {operation}"));
        Suite::new(name, cases).in_bands(1900).assert_exact();
    }
}

#[test]
fn fast_precision() {
    let one_host = |host: &crate::support::hosts::Host| !host.hdri;
    Suite::new("despeckle", ["rgb.pam -despeckle"]).only(one_host).assert_close_when_fast();
    Suite::new("wavelet-denoise", ["rgb.pam -wavelet-denoise 3000x0.3"])
        .only(one_host)
        .assert_close_when_fast();
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new(
        "wavelet-denoise",
        ["rgb.pam -crop 64x31+0+0 -wavelet-denoise 5% -crop 1x1+0+0 -evaluate Set 0"],
    )
    .assert_declines("this small");
    Suite::new("wavelet-denoise", ["logo.pam -wavelet-denoise 9000000000000"]).assert_declines("too large");
}
