//! `-evaluate-sequence`.

use crate::support::parity::Suite;
use crate::support::sweep::{LAYOUTS, generator, history};

/// So many different frames of one layout. Some overlap, so that their pixels tie.
fn frames(layout: &str, count: usize, history: &str) -> String {
    let frame = |i: usize| format!("( {layout} -crop 37x11+{}+{} {history} ) ", i * 29 % 280, i * i % 250);
    (0..count).map(frame).collect()
}

fn suite(cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new("evaluate-sequence", cases).preloaded().builtin_only()
}

#[test]
fn median() {
    let mut random = generator(90);
    let mut cases: Vec<_> = (LAYOUTS.iter().zip([5, 4, 3, 6, 2, 7, 8, 1, 9]))
        .map(|(layout, count)| frames(layout, count, history(&mut random)))
        .collect();
    cases.extend([
        // Many different colours have the same sum, or the same luma.
        frames("noise.pam", 6, "-channel RGBA -evaluate Divide 20000 +channel"),
        frames("rgb.pam", 5, "-channel RGB -threshold 50% +channel"),
        // With HDRI, these samples are too small or too large to be added exactly.
        frames("noise.pam", 7, "-evaluate Pow 40"),
        frames("noise.pam", 5, "-evaluate Pow 9 -evaluate Multiply 1e36"),
        "rgb.pam -crop 20x4 -delete 41--1 -delete 16,33 +repage".into(),
        frames("rgb.pam", 2, "") + &frames("palette.miff", 2, "-set comment palette"),
    ]);
    let cases = cases.iter().map(|frames| format!("{frames} -evaluate-sequence Median"));
    let (cmyk, others): (Vec<_>, Vec<_>) = cases.partition(|case| case.contains("cmyk"));
    suite(others).assert_exact();
    suite(&cmyk).only(|host| host.is7() && !host.rebuilt).assert_exact();
    // Only the part that the host has defined can be compared.
    suite([format!("{} -channel CMYK -evaluate Set 0", cmyk[0])])
        .only(|host| !host.is7())
        .assert_declines("black of a median");
}

#[test]
fn folds() {
    let (mut random, operators) = (generator(91), ["Mean", "Min", "Max", "Add", "Sum", "Multiply", "RMS"]);
    let mut case = |(layout, operator)| {
        format!("{} -evaluate-sequence {operator}", frames(layout, random.usize(1..5), history(&mut random)))
    };
    let pairs = LAYOUTS.into_iter().cycle().zip(operators.into_iter().cycle());
    let mut cases: Vec<_> = pairs.take(28).map(&mut case).collect();
    cases.push(frames("rgb.pam", 3, "") + "-average");
    suite(cases).assert_exact();
}

#[test]
fn frames_of_different_kinds() {
    let mixed =
        frames("gray.pam", 2, "") + &frames("rgba.pam", 2, "-set comment alpha") + &frames("rgb.pam", 1, "");
    let cases = ["Median", "Mean"].map(|operator| format!("{mixed} -evaluate-sequence {operator}"));
    suite(&cases).only(|host| !host.is7()).assert_exact();
    suite(&cases).only(|host| host.is7() && !host.rebuilt).assert_declines("frames differ");
    suite(["rgb.pam ( +clone -crop 9x9+0+0 ) -evaluate-sequence Max"]).assert_declines("frames differ");
    suite([frames("rgb.pam", 2, "") + "-evaluate-sequence Xor"]).assert_declines("Xor is left to the host");
}
