//! Images and settings that trip up the operations on colours and on histograms.

use crate::support::sweep::{pick, sweep};
use fastrand::Rng;

pub const INTENSITY_METHODS: [&str; 9] = [
    "Average",
    "Brightness",
    "Lightness",
    "MS",
    "RMS",
    "Rec601Luma",
    "Rec601Luminance",
    "Rec709Luma",
    "Rec709Luminance",
];

/// Images with something to trip over: flat, black, beyond the range, gray in all but name, shared
/// with a clone, in other colourspaces, and with a gray or stale palette.
const AWKWARD: [&str; 14] = [
    "-size 1x1 xc:#804020",
    "-size 70x70 xc:black",
    "-size 300x40 xc:gray40",
    "logo.pam",
    "rgb.pam -level 30%,70%",
    "gray.pam -colorspace sRGB",
    "graya.pam -colorspace sRGB -colorspace RGB",
    "gray.pam -type Grayscale",
    "gray.pam -threshold 50% -colorspace sRGB",
    "rgb.pam -colorspace RGB",
    "rgb.pam -colorspace Lab",
    "gray.pam -colors 16",
    "graya.pam -colors 16",
    "palette.miff -cycle 5",
];

/// The awkward images, a seeded sweep and `cases`.
pub fn cases(seed: u64, mut operation: impl FnMut(&mut Rng) -> String, cases: &[&str]) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut all: Vec<String> = AWKWARD.map(|image| format!("{image} {}", operation(&mut random))).into();
    all.extend(sweep(seed, 27, 1, operation));
    all.extend(cases.iter().map(|case| case.to_string()));
    all
}

/// Half of the time, a setting that changes the histogram that the channels share.
pub fn intensity(random: &mut Rng) -> String {
    if random.bool() { format!("-intensity {}", pick(random, &INTENSITY_METHODS)) } else { String::new() }
}
