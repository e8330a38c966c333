//! Rotate, distort and deskew.

use crate::support::parity::Suite;
use crate::support::sweep::{VIRTUAL_PIXELS, between, pick, sweep};
use fastrand::Rng;

const FILTERS: [&str; 8] =
    ["Undefined", "Undefined", "Lanczos", "LanczosSharp", "Triangle", "Gaussian", "Box", "Catrom"];
const INTERPOLATIONS: [&str; 9] =
    ["Bilinear", "Integer", "Nearest", "Average", "Average9", "Average16", "Blend", "Catrom", "Spline"];
const BACKGROUNDS: [&str; 5] = ["white", "black", "none", "navy", "rgba(200,90,30,0.5)"];

/// Its horizon lies at row 40 or so of the result.
const HORIZON: &str = "-crop 40x40+140+120 +repage -mattecolor DodgerBlue -define distort:viewport=50x60-5+0 \
                       -distort Perspective '0,0 15,45 40,0 25,45 0,40 0,59 40,40 40,59'";

fn suite(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new(operation, cases).preloaded()
}

fn numbers(random: &mut Rng, ranges: &[(f64, f64)]) -> String {
    ranges.iter().map(|&(low, high)| between(random, low, high).to_string()).collect::<Vec<_>>().join(",")
}

/// Control points near the corners of a square, and then anywhere within it.
fn points(random: &mut Rng, count: usize) -> String {
    let point = |i: usize| {
        let (x, y) = if i < 4 {
            (400.0 * (i % 2) as f64, 400.0 * (i / 2) as f64)
        } else {
            (random.f64() * 400.0, random.f64() * 400.0)
        };
        numbers(random, &[(x, x + 1.0), (y, y + 1.0), (x - 30.0, x + 30.0), (y - 30.0, y + 30.0)])
    };
    (0..count).map(point).collect::<Vec<_>>().join(",")
}

fn distortion(random: &mut Rng) -> String {
    let (place, scale, angle, bend) = ((0.0, 40.0), (0.5, 1.6), (-180.0, 180.0), (-0.03, 0.03));
    let turns: [&[_]; 7] = [
        &[angle],
        &[scale, angle],
        &[place, place, angle],
        &[place, place, scale, angle],
        &[place, place, scale, scale, angle],
        &[place, place, scale, angle, place, place],
        &[place, place, scale, scale, angle, place, place],
    ];
    let (count, turn) = (random.usize(1..7), pick(random, &turns));
    let (method, arguments) = match random.u8(..6) {
        0 => ("Affine", points(random, count)),
        1 => ("AffineProjection", numbers(random, &[scale, (-0.4, 0.4), (-0.4, 0.4), scale, place, place])),
        2 => ("Perspective", points(random, count.max(3))),
        3 => (
            "PerspectiveProjection",
            numbers(random, &[scale, bend, place, bend, scale, place]) + ",0.0004,-0.0007",
        ),
        _ => ("SRT", numbers(random, turn)),
    };
    let page = pick(random, &["", "", "-repage +7-3"]);
    format!("{page} {}distort {method} {arguments}", pick(random, &["-", "+"]))
}

#[test]
fn rotate() {
    let mut cases = sweep(60, 18, 1, |random| {
        format!(
            "-background {} -rotate {}1",
            pick(random, &BACKGROUNDS),
            between(random, -400.0, 400.0) + 0.001
        )
    });
    cases.extend(
        [
            "rgb.pam -background none -rotate 77.3",
            "gray.pam -type Grayscale -background white -rotate 45",
            "logo.pam -repage 200x100+20-10 -background navy -rotate -30",
            "logo.pam -filter Point -rotate 10",
            // The original is left with other virtual pixels.
            "rgb.pam -crop 30x20+0+0 -background red ( +clone -rotate 5 ) +delete -blur 0x3",
            "gray.pam -crop 30x20+0+0 -background none ( +clone -rotate 5 ) +delete -blur 0x3",
        ]
        .map(String::from),
    );
    suite("rotate", cases).assert_exact();
}

#[test]
fn ellipses() {
    let cases =
        sweep(61, 36, 2, |random| format!("-filter {} {}", pick(random, &FILTERS), distortion(random)));
    suite("distort", cases).assert_exact();
}

#[test]
fn interpolations() {
    let mut methods = INTERPOLATIONS.iter().flat_map(|method| [method; 4]);
    let cases = sweep(62, 36, 1, |random| {
        format!("-filter Point -interpolate {} {}", methods.next().unwrap(), distortion(random))
    });
    suite("distort", cases).assert_exact();
}

#[test]
fn barrels() {
    let forms = [
        "0.02,-0.03,0.05",
        "0,0.04,0,0.9",
        "0,0,0.1,20,30",
        "0.01,0,0,1,20.5,30.5",
        "0,0.02,0,1,0.01,-0.02,0,1.1",
    ];
    let mut cases = sweep(63, 9, 60, |random| {
        format!("-distort Barrel{} {}", pick(random, &["", "Inverse"]), pick(random, &forms))
    });
    cases.push("noise.pam -crop 61x61+0+0 -distort Barrel 0,0.02,0,1,0.01,0.03,0,1.1,30.5,30.5".into());
    suite("distort", cases).assert_exact();
}

#[test]
fn distort_cases() {
    let cases = [
        "rgba.pam -virtual-pixel transparent -distort Perspective '0,0 15,10 330,0 310,25 0,276 5,250 330,276 325,270'",
        "rgb.pam -filter LanczosSharp -distort Resize 50%",
        "gray.pam -background navy -distort Resize 90x70!",
        "cmyk.miff -virtual-pixel mirror ( +clone -distort Resize 20% ) +delete -crop 20x20+0+0 -blur 0x3",
        "palette.miff -crop 30x20+0+0 +repage -distort Resize 250%",
        "logo.pam -affine 1.1,0.2,-0.1,0.9,3,4 -transform",
        "logo.pam -define distort:viewport=50x40-10+5 -define distort:scale=2.5 -distort SRT 20",
        "logo.pam -define distort:viewport=+30+5 +distort SRT 0.5,0",
        "noise.pam -define filter:blur=0.7 -define filter:lobes=2 -filter Lanczos -distort SRT 0.25,0",
        "rgb.pam -crop 60x50+0+0 -evaluate Multiply 3 -evaluate Subtract 50% -distort SRT 0",
        // The result gains channels that the source lacks.
        "gray.pam -crop 60x50+0+0 -background navy -virtual-pixel HorizontalTile -distort SRT 0.7,30",
        "rgb.pam -crop 60x50+0+0 -background none -distort SRT 0.7,30",
    ];
    suite("distort", cases).assert_exact();
}

#[test]
fn oversize_ellipses_and_horizons() {
    let plain = VIRTUAL_PIXELS.iter().filter(|&&method| method != "CheckerTile");
    let cases = plain.flat_map(|method| {
        let source = format!("noise.pam -background navy -virtual-pixel {method}");
        [format!("{source} -crop 9x7+0+0 +repage -distort SRT 0.04,20"), format!("{source} {HORIZON}")]
    });
    let others = ["graya.pam -virtual-pixel tile", "rgba.pam -filter Point -virtual-pixel CheckerTile"];
    suite("distort", cases.chain(others.map(|source| format!("{source} {HORIZON}")))).assert_exact();
    suite("distort", [format!("rgb.pam {HORIZON}")]).only(|host| !host.is7() && !host.rebuilt).assert_exact();
}

#[test]
fn deskew() {
    let page = "-size 300x200 xc:white ( -size 260x160 pattern:horizontal3 ) -geometry +20+20 -composite -background white";
    let mut cases = sweep(64, 9, 1, |random| format!("-deskew {}%", random.u8(20..80)));
    cases.push("gray.pam -background white -rotate 2 +repage -deskew 40%".into());
    cases.extend([-3.0, 0.0, 1.3].map(|angle| format!("{page} -rotate {angle} +repage -deskew 40%")));
    let recorded = cases.iter().map(|case| format!("{case} -set angle %[deskew:angle]"));
    suite("deskew", recorded).assert_exact();
}

#[test]
fn what_the_host_does_in_several_calls_reaches_us_call_by_call() {
    let cases = ["rgba.pam -distort Resize 40%", "gray.pam -define deskew:auto-crop=true -deskew 40%"];
    for (operation, case) in ["distort", "deskew"].into_iter().zip(cases) {
        suite(operation, [case]).assert_left_to_inner_calls();
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    let declines = |case: &str, reason| suite("distort", [case]).assert_declines(reason);
    declines("logo.pam -distort Arc 60", "has no kernel");
    declines("logo.pam -filter Point -interpolate Mesh -distort SRT 10", "has no kernel");
    declines("-seed 1 logo.pam -virtual-pixel dither -distort SRT 10", "random");
    declines("logo.pam -crop 9x7+0+0 -virtual-pixel CheckerTile -distort SRT 0.04,20", "checkered plane");
    declines(
        "rgb.pam -sample 700x600! -virtual-pixel white -define distort:viewport=1x1 -distort SRT 0.0001,0",
        "too many taps",
    );
    let without_alpha = suite("distort", [format!("rgb.pam {HORIZON}")]);
    without_alpha.only(|host| host.is7() && !host.rebuilt).assert_declines("earlier pixels");
}
