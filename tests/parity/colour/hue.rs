//! `-contrast`, `-modulate` and `-grayscale`.

use crate::awkward::{INTENSITY_METHODS, cases};
use crate::support::hosts::{Host, built, hosts, logging, root, succeed};
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick};
use fastrand::Rng;
use std::process::Command;

#[test]
fn contrast() {
    let contrast = |random: &mut Rng| pick(random, &["-contrast", "+contrast"]).into();
    let more = ["rgb.pam -contrast", "palettea.miff +contrast +contrast"];
    Suite::new("contrast", cases(30, contrast, &more)).assert_exact();
}

#[test]
fn modulate() {
    let modulate = |random: &mut Rng| {
        let model = pick(random, &["HSL", "HSL", "HSB", "HSV", "Lab", "nonsense"]);
        // Round percentages put many results on rounding ties.
        let mut percent =
            || if random.bool() { between(random, 0.0, 260.0) } else { f64::from(random.u8(..9)) * 25.0 };
        format!("-define modulate:colorspace={model} -modulate {},{},{}", percent(), percent(), percent())
    };
    let more = [
        "-size 16x16 xc:rgb(200,100,50) -alpha opaque -modulate 100,100,90",
        "rgb.pam -modulate 110,130,90",
        "noise.pam -modulate 50",
        "noise.pam -modulate 100,50,-300",
        "-size 9x9 xc:red -modulate 100,100,99.99999999999999",
        "palette.miff -define modulate:colorspace=HSV -modulate 90,150,120",
        "palette.miff -define modulate:colorspace=HSB -modulate 90,150,20",
        "palette.miff -set colorspace YUV -modulate 90,150,20",
        // Only an entry that no pixel uses changes.
        "-size 4x4 xc:gray50 xc:red +append -colors 2 -crop 4x4+0+0 +repage -modulate 100,100,150",
    ];
    Suite::new("modulate", cases(31, modulate, &more)).assert_exact();
}

#[test]
fn the_modules_modulate_changes_a_colormap_once() {
    for host in hosts().iter().filter(|host| !host.fuses) {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("colormap");
        let mut compile = Command::new("cc");
        compile.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&program).args(host.flags("cflags"));
        compile.arg(format!("-DMAJOR={}", host.version.0)).arg(root().join("tests/parity/colour/colormap.c"));
        succeed(compile.args(host.flags("libs")).arg("-ldl"));
        let mut run = Command::new(program);
        succeed(logging(&mut run).arg(built("libmagick_accel.so")).arg(host.inputs().join("palette.miff")));
    }
}

#[test]
fn grayscale() {
    let grayscale = |random: &mut Rng| format!("-grayscale {}", pick(random, &INTENSITY_METHODS));
    let more = [
        "rgba.pam -grayscale Rec709Luma",
        "rgb.pam -colorspace RGB -grayscale Rec601Luma",
        "rgb.pam -level 30%,70% -grayscale Rec709Luminance",
        "rgba.pam ( +clone -grayscale Average -colorspace sRGB ) +append",
        "rgba.pam -virtual-pixel mirror -channel R -grayscale Rec601Luma -negate +channel -roll +5+5",
    ];
    let every_method = INTENSITY_METHODS.map(|method| format!("rgb.pam -grayscale {method}"));
    Suite::new("grayscale", cases(34, grayscale, &more).into_iter().chain(every_method)).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    for (name, option) in [("contrast", "-contrast"), ("grayscale", "-grayscale RMS")] {
        let cases = ["rgba.pam", "palette.miff"].map(|image| format!("{image} {option}"));
        Suite::new(name, cases).in_bands(300).assert_exact();
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new("modulate", ["logo.pam -define modulate:colorspace=LCHab -modulate 90"])
        .assert_declines("not HSL, HSB or HSV");
    Suite::new("contrast", ["rgb.pam -write-mask gray.pam -contrast +write-mask"])
        .only(Host::is7)
        .assert_declines("mask");
}
