//! `-unsharp`, `-motion-blur`, `-rotational-blur` and `-local-contrast`.

use crate::support::parity::Suite;
use crate::support::sweep::{VIRTUAL_PIXELS, between, pick, sweep};
use fastrand::Rng;

/// The cases given, the operation under every virtual pixel method, and a sweep.
fn suite(name: &'static str, cases: &[&str], at_borders: &str, sweep: Vec<String>) -> Suite {
    let bordered = VIRTUAL_PIXELS.map(|method| {
        format!(
            "rgba.pam -crop 23x9+90+70 +repage -background rgba(9,90,200,0.5) -virtual-pixel {method} -{name} {at_borders}"
        )
    });
    Suite::new(name, cases.iter().map(|case| case.to_string()).chain(bordered).chain(sweep))
}

#[test]
fn unsharp() {
    let cases = [
        "rgb.pam -unsharp 0x2+1.5+0.02",
        "rgba.pam -unsharp 0.25x0.25+8+0.065",
        "logo.pam -unsharp 2.6x2+1+0",
        "logo.pam -channel RGBA -unsharp 0x3",
        "-size 1x1 xc:#804020 -unsharp 0x1",
        "gray.pam -type Grayscale -unsharp 0x1",
        "rgb.pam -evaluate Multiply 3 -unsharp 0x1+-2+-0.1",
        "noise.pam -define convolve:scale=50%,50% -define convolve:bias=10% -unsharp 0x1",
    ];
    let unsharp = |random: &mut Rng| {
        let (radius, threshold) =
            (pick(random, &[0.0, 0.0, 0.4, 2.0]), pick(random, &[0.0, 0.004, 0.02, 0.05]));
        format!("-unsharp {radius}x{}+{}+{threshold}", between(random, 0.1, 4.0), between(random, 0.2, 5.0))
    };
    suite("unsharp", &cases, "0x4+2+0.01", sweep(11, 54, 1, unsharp)).assert_exact();
}

/// Such a blur passes the threshold only at sharp edges, which the noise and the thresholded images have.
#[test]
fn a_faint_unsharp_mask() {
    let faint = |random: &mut Rng| {
        let edges = pick(random, &["", "-level 48%,52%", "-level 35%,65%"]);
        format!("{edges} -unsharp 0.25x{}+8+{}", between(random, 0.2, 0.28), pick(random, &[0.04, 0.065]))
    };
    Suite::new("unsharp", sweep(12, 36, 1, faint)).assert_exact();
}

#[test]
fn unsharp_stays_exact_when_fast_precision_is_asked_for() {
    Suite::new("unsharp", ["rgb.pam -unsharp 0x2+20+0.02"])
        .env("MAGICK_ACCEL_PRECISION", "fast")
        .assert_exact();
}

#[test]
fn motion_blur() {
    let cases = [
        "-size 16x16 xc:rgba(200,100,50,0.5) -motion-blur 0x2+30",
        "rgb.pam -motion-blur 0x5+30",
        "logo.pam -channel RGBA -motion-blur 0x4+-120",
        "logo.pam -motion-blur 3x0+45",
        "-size 1x1 xc:#804020 -motion-blur 0x3+10",
        "gray.pam -type Grayscale -motion-blur 0x1+0",
        "logo.pam -alpha off -channel RGBA -motion-blur 0x2+70 +channel -alpha on",
    ];
    let blur = |random: &mut Rng| {
        let angle =
            if random.bool() { f64::from(30 * random.i32(-12..=12)) } else { between(random, -400.0, 400.0) };
        format!("-motion-blur {}x{}+{angle}", pick(random, &[0.0, 0.0, 0.4, 6.5]), between(random, 0.1, 4.0))
    };
    suite("motion-blur", &cases, "0x5+220", sweep(12, 54, 1, blur)).assert_exact();
}

#[test]
fn rotational_blur() {
    let cases = [
        "rgb.pam -rotational-blur 10",
        "logo.pam -channel RGBA -rotational-blur 90",
        "logo.pam -rotational-blur -60",
        "logo.pam -rotational-blur 0",
        "-size 1x1 xc:#804020 -rotational-blur 45",
        "gray.pam -type Grayscale -rotational-blur 2",
        "logo.pam -alpha off -channel RGBA -rotational-blur 20 +channel -alpha on",
        "noise.pam -crop 9x7+0+0 +repage -rotational-blur 1000",
    ];
    let blur = |random: &mut Rng| {
        let any = between(random, 0.0, 40.0);
        format!("-rotational-blur {}", pick(random, &[any, any, any, 60.0, 180.0]))
    };
    suite("rotational-blur", &cases, "170", sweep(13, 54, 1, blur)).assert_exact();
}

/// On the diagonals of these squares, the corner is a whole number of times as far from the centre.
#[test]
fn rotational_blur_strides_at_ties() {
    let case = |side| format!("noise.pam -crop {side}x{side}+0+0 +repage -rotational-blur 120");
    Suite::new("rotational-blur", (4..44).map(case)).assert_exact();
}

#[test]
fn local_contrast() {
    let cases = [
        "opaque.pam -local-contrast 10x40",
        "rgb.pam -local-contrast 10x12.5",
        "logo.pam -fill black -draw 'point 3,3' -local-contrast 30x50",
        "-size 1x1 xc:#804020 -local-contrast 10x12.5",
        "gray.pam -type Grayscale -local-contrast -20x-30",
        "graya.pam -channel A -local-contrast 10x40",
        "rgb.pam -evaluate Multiply 3 -local-contrast 100x300",
        "rgb.pam -sample 2500x30! -local-contrast 10x40",
        "rgb.pam -sample 1500x8! -local-contrast 7x40",
        // The widest reach with a defined result: one less than the width.
        "rgb.pam -crop 11x250+0+0 +repage -local-contrast 21x40",
    ];
    let contrast = |random: &mut Rng| {
        format!("-local-contrast {}x{}", between(random, 0.0, 50.0), between(random, 0.0, 150.0))
    };
    suite("local-contrast", &cases, "300x60", sweep(14, 54, 19, contrast)).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    for (name, arguments) in [
        ("unsharp", "0x2+1.5+0.02"),
        ("motion-blur", "0x2+250"),
        ("rotational-blur", "5"),
        ("local-contrast", "15x40"),
    ] {
        let images = ["rgba.pam", "cmyka.miff -virtual-pixel mirror", "palette.miff -virtual-pixel white"];
        Suite::new(name, images.map(|image| format!("{image} -{name} {arguments}")))
            .in_bands(500)
            .assert_exact();
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    let tiny = "logo.pam -crop 2x2+30+30 +repage";
    Suite::new("unsharp", [format!("{tiny} -unsharp 2500x1")]).assert_declines("radius is over");
    // A rebuilt host passes finished weights, and no radius.
    Suite::new("motion-blur", [format!("{tiny} -motion-blur 2500x1+0")])
        .only(|host| !host.rebuilt)
        .assert_declines("radius is over");
    Suite::new("rotational-blur", [format!("{tiny} -rotational-blur 2000000")]).assert_declines("too large");
    // The host reads memory that it never filled, so no channel is selected for it to show in.
    Suite::new("local-contrast", ["rgb.pam -crop 11x250+0+0 +repage -channel A -local-contrast 23x40"])
        .only(|host| host.is7())
        .assert_declines("undefined");
    Suite::new("local-contrast", ["-seed 1 logo.pam -virtual-pixel dither -local-contrast 30x10"])
        .assert_declines("random");
}
