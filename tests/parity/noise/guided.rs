//! Selective blur, bilateral blur and oil paint.

use crate::support::hosts::{Host, hosts};
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use base::release::Quirks;
use host::bindings::noise::guided::BILATERAL_BLUR;

const INTENSITIES: [&str; 5] = ["Rec709Luma", "Rec709Luma", "Rec601Luma", "Average", "Rec709Luminance"];

fn has_bilateral(host: &Host, is_mirrored: bool) -> bool {
    host.has(&BILATERAL_BLUR) && Quirks::of(host.version).bilateral_is_mirrored == is_mirrored
}

#[test]
fn selective_blur() {
    let mut cases = sweep(80, 27, 1, |random| {
        let (sigma, threshold) = (between(random, 0.3, 1.5), pick(random, &["0.001", "2%", "10%", "40%"]));
        format!(
            "-intensity {} -selective-blur {}x{sigma}+{threshold}",
            pick(random, &INTENSITIES),
            random.usize(..4)
        )
    });
    let others = [
        "logo.pam -bias 5%",
        "gray.pam -type Grayscale",
        "rgb.pam -colorspace Lab",
        "cmyk.miff -channel CMY",
    ];
    cases.extend(others.map(|image| format!("{image} -crop 90x60+0+0 -selective-blur 0x1+10%")));
    let is_undefined_on_6 = |case: &String| {
        let channels = case.split_once("-channel ").map(|(_, rest)| rest.split(' ').next().unwrap());
        channels.map_or(case.starts_with("cmyk"), |channels| channels.contains('A'))
    };
    let (only_on_7, cases): (Vec<_>, Vec<_>) = cases.into_iter().partition(is_undefined_on_6);
    Suite::new("selective-blur", cases).preloaded().assert_exact();
    Suite::new("selective-blur", only_on_7).only(|host| host.is7() && !host.rebuilt).assert_exact();
    // Only the part that the host has defined can be compared.
    let undefined = "rgba.pam -crop 9x9+0+0 -channel RGBA -selective-blur 1x1+10% -alpha opaque";
    Suite::new("selective-blur", [undefined]).only(|host| !host.is7()).assert_declines("past its weights");
}

#[test]
fn bilateral_blur() {
    let mut cases = sweep(81, 18, 1, |random| {
        let (width, height) = (1 + 2 * random.usize(..4), 1 + 2 * random.usize(..4));
        format!(
            "-evaluate Multiply 0.99 -bilateral-blur {width}x{height}+{}+{}",
            between(random, 0.0, 80.0),
            between(random, 0.0, 3.0)
        )
    });
    // Older releases leave both of these undefined.
    let (even, stark) =
        ("logo.pam -bilateral-blur 4x3+20+1", "-size 20x20 pattern:gray50 -bilateral-blur 3x3+200+1");
    if hosts().iter().any(|host| has_bilateral(host, true)) {
        let suite =
            |cases: &[String]| Suite::new("bilateral-blur", cases).only(|host| has_bilateral(host, true));
        suite(&cases).assert_exact();
        suite(&[format!("{even} -evaluate Set 0")]).assert_declines("even size");
        suite(&[format!("{stark} -evaluate Set 0")]).assert_declines("white beside black");
    }
    if hosts().iter().any(|host| has_bilateral(host, false)) {
        cases.extend([even, stark, "noise.pam -bilateral-blur 6x2+90+3"].map(String::from));
        Suite::new("bilateral-blur", cases).only(|host| has_bilateral(host, false)).assert_exact();
    }
}

#[test]
fn oil_paint() {
    let mut cases = sweep(82, 18, 1, |random| {
        format!("-intensity {} -paint {}", pick(random, &INTENSITIES), random.usize(..4))
    });
    cases.extend(
        ["gray.pam -type Grayscale -paint 2", "rgb.pam -crop 50x40+0+0 -evaluate Multiply 3 -paint 9"]
            .map(String::from),
    );
    Suite::new("oil-paint", cases).preloaded().assert_exact();
}
