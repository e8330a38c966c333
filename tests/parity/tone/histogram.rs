//! `-contrast-stretch`, `-normalize` and `-equalize`.

use crate::awkward::{cases, intensity};
use crate::support::hosts::Host;
use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};
use fastrand::Rng;

#[test]
fn contrast_stretch() {
    let stretch = |random: &mut Rng| {
        let [black, white] = [(); 2].map(|()| pick(random, &[0.0, 0.5, 2.0, 15.0, 60.0]));
        format!("{} -contrast-stretch {black}%x{white}%", intensity(random))
    };
    let more = [
        "rgb.pam -contrast-stretch 2%x1%",
        "noise.pam -channel RGBA -contrast-stretch 300x500",
        "rgba.pam -channel RGBA,Sync -contrast-stretch 1%",
        "palettea.miff -channel RGBA -contrast-stretch 5%",
        "gray.pam -colorspace sRGB -set colorspace:auto-grayscale false -contrast-stretch 1%",
        "gray.pam -colorspace sRGB -fill red -draw 'point 330,276' -contrast-stretch 1%",
        "gray.pam -colorspace sRGB -fill red -draw 'point 330,0' -contrast-stretch 1%",
        "gray.pam -colorspace sRGB ( +clone -contrast-stretch 9% -colorspace sRGB ) +append",
    ];
    Suite::new("contrast-stretch", cases(35, stretch, &more)).assert_exact();
    Suite::new("normalize", sweep(36, 9, 20, |_| "-normalize".into())).assert_exact();
}

#[test]
fn equalize() {
    let equalize = |random: &mut Rng| format!("{} -equalize", intensity(random));
    let more =
        ["opaque.pam -equalize", "noise.pam -channel RGBA -equalize", "palette.miff -channel RG -equalize"];
    let (odd_palettes, others): (Vec<_>, Vec<_>) = cases(37, equalize, &more)
        .into_iter()
        .partition(|case| case.starts_with("palettea") || case.contains("-colors"));
    Suite::new("equalize", others).assert_exact();
    Suite::new("equalize", odd_palettes).only(|host| !host.is7()).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    for (name, option) in [
        ("function", "-function Arctan 3"),
        ("equalize", "-channel RGB -equalize"),
        ("contrast-stretch", "-contrast-stretch 2%x1%"),
    ] {
        let cases = ["rgba.pam", "palette.miff"].map(|image| format!("{image} {option}"));
        Suite::new(name, cases).in_bands(300).assert_exact();
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new("equalize", ["palettea.miff -equalize -type TrueColorAlpha"])
        .only(Host::is7)
        .assert_declines("gray or has alpha");
}
