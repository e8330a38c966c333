//! The operations that need no device: mirrors, quarter turns, sample and scale. Each also has kernels.

use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};
use fastrand::Rng;

/// A page that is neither the image's size nor at its corner.
const PAGED: &str = "rgb.pam -crop 7x4+0+0 -repage 40x30+9+5";

fn suite(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new(operation, cases).preloaded()
}

fn size(random: &mut Rng) -> String {
    // A sweep's crops are narrower than the one and lower than the other, so the size always changes.
    match random.bool() {
        true => format!("{}x{}!", random.usize(181..300), random.usize(1..200)),
        false => format!("{}x{}!", random.usize(1..200), random.usize(181..300)),
    }
}

#[test]
fn every_orientation() {
    let names = ["TopRight", "BottomRight", "BottomLeft", "LeftTop", "RightTop", "RightBottom", "LeftBottom"];
    let orient = |name| format!("-orient {name} -auto-orient");
    let mut cases = sweep(50, 18, 1, |random| orient(pick(random, &names)));
    cases.extend(names.map(|name| format!("{PAGED} {}", orient(name))));
    cases.push(format!("rgb.pam {}", orient("RightTop")));
    cases.push(format!("gray.pam -type Grayscale {}", orient("LeftBottom")));
    suite("auto-orient", cases).assert_exact();
}

#[test]
fn mirrors_and_quarter_turns() {
    let turns = ["-flip", "-flop", "-transpose", "-transverse", "-rotate 90", "-rotate -180", "-rotate 630"];
    let mut cases = sweep(51, 18, 1, |random| pick(random, &turns).into());
    cases.extend(turns.map(|turn| format!("{PAGED} {turn}")));
    cases.extend(["rgba.pam -flop", "rgb.pam -rotate -270"].map(String::from));
    suite("", cases).assert_exact();
}

#[test]
fn sample() {
    let mut cases = sweep(52, 18, 1, |random| format!("-sample {}", size(random)));
    cases.extend(
        [
            "rgb.pam -sample 37%",
            "rgba.pam -sample 500x400!",
            // Halving puts every position on a tie.
            "noise.pam -crop 330x276+0+0 -sample 50%",
            "palettea.miff -sample 1x1!",
            "noise.pam -define sample:offset=0 -sample 40%",
            "noise.pam -define sample:offset=99x25 -sample 331x100!",
            "rgb.pam -crop 7x4+0+0 -repage 40x30+9+5 -sample 300%x50%",
        ]
        .map(String::from),
    );
    suite("sample", cases).assert_exact();
}

#[test]
fn scale() {
    let mut cases = sweep(53, 27, 1, |random| format!("-scale {}", size(random)));
    cases.extend(
        [
            "rgb.pam -scale 41%",
            "rgba.pam -scale 120x333!",
            "noise.pam -crop 330x276+0+0 -scale 50%",
            "noise.pam -scale 331x100!",
            "noise.pam -scale 7x277!",
            "cmyka.miff -scale 1x1!",
            // Beside a transparent area, a tap with next to no weight decides the colour.
            "logo.pam -scale 67x45!",
            "logo.pam -scale 290%",
            "gray.pam -type Grayscale -evaluate Multiply 3 -scale 33%",
        ]
        .map(String::from),
    );
    suite("scale", cases).assert_exact();
    suite("scale", ["rgba.pam -alpha off -scale 70% -alpha on"]).with_unset_memory_alike().assert_exact();
}

#[test]
fn a_clone_and_an_offset_that_leaves_the_image_decline() {
    Suite::new("auto-orient", ["rgb.pam -orient TopLeft -auto-orient"])
        .preloaded()
        .assert_declines("stays as it is");
    Suite::new("rotate", ["rgb.pam -rotate 360"]).preloaded().assert_declines("stays as it is");
    let outside = "rgb.pam -define sample:offset=150 -sample 50% -crop 1x1+0+0";
    Suite::new("sample", [outside]).preloaded().assert_declines("outside the image");
}
