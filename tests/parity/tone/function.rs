//! `-function` and `-brightness-contrast`.

use crate::awkward::cases;
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use fastrand::Rng;

#[test]
fn function() {
    let function = |random: &mut Rng| {
        let name = pick(random, &["Polynomial", "Sinusoid", "Arcsin", "Arctan"]);
        let values: Vec<_> = (0..random.u8(1..6)).map(|_| between(random, -0.5, 1.5).to_string()).collect();
        format!("-function {name} {}", values.join(","))
    };
    let more = [
        "-size 8x8 xc:srgb(15%,40%,85%) -function Polynomial 1,0",
        "-size 16x16 xc:rgb(250,128,5) -function Arcsin 0.5",
        "rgb.pam ( +clone -function Polynomial -1,1 ) +append",
        "noise.pam -function Sinusoid 1",
        "rgb.pam -function Sinusoid 4000,-90",
        "rgb.pam -function Sinusoid 1e9",
        "rgb.pam -function Arcsin 0.4",
        "rgb.pam -function Arctan 9",
        "rgba.pam -channel RGBA -function Polynomial 4,-4,1",
        "rgb.pam -channel RGBA -function Polynomial 0.5,0.25 +channel -alpha on",
    ];
    Suite::new("function", cases(32, function, &more)).assert_exact();
}

#[test]
fn brightness_contrast() {
    let change =
        |random: &mut Rng| format!("-brightness-contrast {}x{}", random.i8(-60..60), random.i8(-100..=100));
    let cases = sweep(33, 18, 1, change).into_iter().chain(["rgb.pam -brightness-contrast 0x100".into()]);
    Suite::new("brightness-contrast", cases).assert_exact();
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new("function", ["logo.pam -function Polynomial 1e999,0"]).assert_declines("not a finite number");
    Suite::new("function", [format!("logo.pam -function Polynomial {}", ["0"; 1025].join(","))])
        .assert_declines("over 1024 parameters");
    Suite::new("function", ["logo.pam -function Arcsin 0"])
        .only(|host| !host.is7())
        .assert_declines("width is zero");
}
