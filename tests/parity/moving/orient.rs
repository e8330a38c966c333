//! `-auto-orient`, the mirrors and the quarter turns.

use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};

/// A page that is neither the image's size nor at its corner.
pub const PAGED: &str = "rgb.pam -crop 7x4+0+0 -repage 40x30+9+5";

fn suite(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new(operation, cases).preloaded()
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
fn a_turn_that_changes_nothing_declines() {
    Suite::new("auto-orient", ["rgb.pam -orient TopLeft -auto-orient"])
        .preloaded()
        .assert_declines("stays as it is");
    Suite::new("rotate", ["rgb.pam -rotate 360"]).preloaded().assert_declines("stays as it is");
}
