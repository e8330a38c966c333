//! `-shadow`, which blurs an image's silhouette.

use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};

#[test]
fn shadow() {
    let mut cases = sweep(55, 18, 1, |random| {
        let colour = pick(random, &["black", "navy", "rgba(200,90,30,0.5)"]);
        format!(
            "+channel -background {colour} -shadow {}x{}+3-4",
            between(random, 0.0, 130.0),
            between(random, 0.0, 5.0)
        )
    });
    cases.extend(
        [
            "logo.pam -background black -shadow 60x12+10+15",
            "logo.pam -repage 200x100+20+10 -shadow 80x0-5+5",
            "rgba.pam -crop 30x30+10+10 -shadow 60x2+3+3",
            "logo.pam -repage 0x100+7-9 -shadow 60x2+3+3",
            "rgba.pam -channel A -evaluate Multiply 2 -evaluate Subtract 20% +channel -shadow 70x2+0+0",
            // The original is left with other virtual pixels.
            "logo.pam -virtual-pixel tile ( +clone -shadow 60x1+0+0 ) +delete -blur 0x20",
        ]
        .map(String::from),
    );
    let (inked, cases): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.starts_with("cmyk"));
    Suite::new("blur", cases).preloaded().assert_exact();
    Suite::new("blur", inked.clone()).only(|host| host.is7() && !host.rebuilt).assert_exact();
    let unclamped =
        "rgba.pam -channel A -evaluate Multiply 2 +channel -define compose:clamp=off -shadow 70x2+0+0";
    Suite::new("blur", [unclamped]).preloaded().assert_left_to_inner_calls();
    Suite::new("blur", inked).only(|host| !host.is7()).assert_left_to_inner_calls();
}
