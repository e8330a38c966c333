//! `-colorspace`.

use crate::support::hosts::Host;
use crate::support::parity::Suite;
use crate::support::sweep::{history, on_every_layout, pick, sweep};
use base::release::Version;

const SPACES: [&str; 15] = [
    "RGB",
    "scRGB",
    "Gray",
    "LinearGray",
    "XYZ",
    "Lab",
    "LCH",
    "LCHab",
    "HSL",
    "HSB",
    "HSV",
    "CMYK",
    "YCbCr",
    "YPbPr",
    "sRGB",
];

/// Noise with the corners of the cube, the same with fractions beyond the range, deep shadows, and every kind of gray.
const COLOURS: [&str; 5] = [
    "rgb.pam",
    "noise.pam",
    "noise.pam +level -11.3%,113.7%",
    "noise.pam +level 0%,5.1%",
    "( -size 1x4096 gradient: -type TrueColor -set colorspace sRGB )",
];

fn both_ways(space: &str) -> Vec<String> {
    let ways = [
        format!("-colorspace {space}"),
        format!("-colorspace {space} -colorspace sRGB"),
        format!("-set colorspace {space} -colorspace sRGB"),
    ];
    // An image that is only relabelled as CMYK has no black.
    let ways = &ways[..if space == "CMYK" { 2 } else { 3 }];
    COLOURS.iter().flat_map(|image| ways.iter().map(move |way| format!("{image} {way}"))).collect()
}

#[test]
fn cases() {
    let cases = [
        "rgb.pam -colorspace RGB",
        "rgba.pam -colorspace Gray",
        "rgb.pam -colorspace Lab -colorspace sRGB",
        "rgb.pam -colorspace CMYK",
        "rgb.pam -define color:illuminant=D65 -colorspace Lab",
        "rgba.pam -alpha deactivate -colorspace Lab -alpha activate",
        "rgb.pam -write mpr:before -colorspace HSL mpr:before -append",
        "cmyk.miff -write ppm:/dev/null -type TrueColor",
    ];
    Suite::new("colorspace", cases).preloaded().assert_exact();
}

#[test]
fn every_space_both_ways() {
    // Floats that cancel to nearly zero show the last bit of the C library's sine, which we cannot always match.
    let cases = SPACES[..14].iter().flat_map(|space| both_ways(space));
    let suite = Suite::new("colorspace", cases).preloaded();
    suite.except("LCH -colorspace sRGB").except("LCHab -colorspace sRGB").assert_exact();
    let has_oklab = |host: &Host| host.version >= Version(7, 1, 1, 9) && !host.rebuilt;
    if crate::support::hosts::hosts().iter().any(has_oklab) {
        Suite::new("colorspace", both_ways("Oklab")).only(has_oklab).assert_exact();
    }
}

#[test]
fn every_layout() {
    let cases = [
        "-colorspace RGB",
        "-colorspace LinearGray",
        "-colorspace Lab -colorspace CMYK",
        "-colorspace HSB -colorspace Gray -colorspace sRGB",
    ];
    Suite::new("colorspace", on_every_layout(&cases)).preloaded().assert_exact();
}

#[test]
fn from_any_space_to_any_other() {
    let cases = sweep(143, 72, 1, |random| {
        let first = random.usize(..SPACES.len());
        let second = SPACES[(first + random.usize(1..SPACES.len())) % SPACES.len()];
        format!(
            "{} -colorspace {} -colorspace {second} {}",
            history(random),
            SPACES[first],
            pick(random, &["", "+colorspace"])
        )
    });
    Suite::new("colorspace", cases).preloaded().assert_exact();
}

#[test]
fn other_spaces_and_whites_decline() {
    Suite::new("colorspace", ["rgb.pam -colorspace OHTA"]).preloaded().assert_declines("OHTA has no kernel");
    let case = "rgb.pam -define color:illuminant=D50 -colorspace Lab";
    Suite::new("colorspace", [case]).preloaded().assert_declines("color:illuminant");
}
