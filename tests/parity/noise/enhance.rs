//! `-enhance`.

use crate::support::parity::Suite;
use crate::support::sweep::{history, sweep};

#[test]
fn enhance() {
    let mut cases = sweep(83, 27, 5, |random| format!("{} -enhance", history(random)));
    let others = [
        "gray.pam -type Grayscale",
        // Tiles that are gray or opaque lie beside tiles that are not.
        "gray.pam -colorspace sRGB -type TrueColor ( rgba.pam -crop 70x40+0+0 ) -append",
        "rgba.pam -crop 90x60+0+0 -alpha off",
        "rgb.pam -crop 90x60+0+0 -alpha set -channel A -evaluate Set 40% +channel",
        // With HDRI, these have samples far beyond the range, and infinite ones.
        "rgb.pam -crop 90x60+0+0 -evaluate Multiply 30",
        "noise.pam -crop 90x60+0+0 -evaluate Pow 30 -evaluate Multiply 1e35",
    ];
    cases.extend(others.map(|image| format!("{image} -enhance")));
    Suite::new("enhance", cases).preloaded().assert_exact();
    Suite::new("enhance", ["rgb.pam -crop 1x3+9+9 -enhance"])
        .only(|host| host.is7() && !host.rebuilt)
        .assert_exact();
}
