//! `-sample`, `-scale` and `-thumbnail`.

use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};
use fastrand::Rng;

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
fn thumbnail() {
    let mut cases = sweep(54, 18, 60, |random| {
        let filter = pick(random, &["", "", "-filter Triangle", "-filter Catrom"]);
        format!("{filter} -thumbnail {}x{}!", random.usize(3..59), random.usize(3..59))
    });
    cases.extend(
        [
            "rgb.pam -thumbnail 60x50!",
            "rgb.pam -thumbnail 100x83!",
            "rgb.pam -thumbnail 150%",
            // ImageMagick 6 enlarges these by sampling first, and then resizes across or down first.
            "rgba.pam -thumbnail 90x70!",
            "cmyka.miff -channel RB -define sample:offset=90 -thumbnail 70x80!",
            "palette.miff -filter Triangle -define filter:support=2 -thumbnail 67x56!",
            "rgb.pam -thumbnail 120x40!",
            "palettea.miff -thumbnail 40x30!",
            "cmyka.miff -thumbnail 41x33!",
            "gray.pam -type Grayscale -set comment gone -repage 400x300+9+5 -thumbnail 30x30",
            // 147 times the reciprocal of 49 is just under 3.
            "noise.pam -crop 147x147+0+0 -thumbnail 49x49",
            "logo.pam rgb.pam rgba.pam -define sample:offset=20 -thumbnail 32x28! -delete 0,2",
        ]
        .map(String::from),
    );
    Suite::new("resize", cases).preloaded().assert_exact();
}

#[test]
fn an_offset_that_leaves_the_image_declines() {
    let outside = "rgb.pam -define sample:offset=150 -sample 50% -crop 1x1+0+0";
    Suite::new("sample", [outside]).preloaded().assert_declines("outside the image");
}
