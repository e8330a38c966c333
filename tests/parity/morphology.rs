//! Morphology, the statistics and the local threshold.

use crate::support::hosts::hosts;
use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};
use fastrand::Rng;

const METHODS: [&str; 10] =
    ["Erode", "Dilate", "Open", "Close", "Smooth", "EdgeIn", "EdgeOut", "Edge", "TopHat", "BottomHat"];

/// On an HDRI host, this has fractions and lies partly outside the range.
const WILD: &str = "rgba.pam -crop 70x60+30+30 -channel RGBA -evaluate Subtract 30% -evaluate Multiply 2.37";

/// The same with samples that are not numbers.
const SPOILT: &str = "noise.pam -alpha off -crop 40x30+0+0 -evaluate Multiply 0.8 -evaluate Subtract 50% -evaluate Multiply 2e34 -function Polynomial 5e-35,0";

fn suite(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new(operation, cases).preloaded()
}

fn kernel(random: &mut Rng) -> String {
    if random.bool() {
        let named = [
            "Diamond:1",
            "Disk:2.3",
            "Disk:6.3",
            "Square:4",
            "Rectangle:19x2+3+1",
            "Rectangle:2x35",
            "Ring:3,5",
            "Plus:9",
        ];
        return pick(random, &named).into();
    }
    let (width, height) = (random.usize(1..7), random.usize(1..7));
    let rest = (1..width * height)
        .map(|_| pick(random, &[",1", ",1", ",1", ",0", ",nan", ",0.5"]))
        .collect::<String>();
    format!("{width}x{height}+{}+{}:1{rest}", random.usize(..width), random.usize(..height))
}

#[test]
fn morphology_sweep() {
    let mut methods = METHODS.iter().cycle();
    let cases = sweep(70, 60, 1, |random| {
        let kernels = (0..pick(random, &[1, 1, 1, 2])).map(|_| kernel(random)).collect::<Vec<_>>().join(";");
        format!("-morphology {}:{} '{kernels}'", methods.next().unwrap(), pick(random, &[1, 1, 1, 2, 3]))
    });
    suite("morphology", cases).assert_exact();
}

#[test]
fn morphology_cases() {
    let dot = "-size 12x5 xc:black ( -size 1x1 xc:red ) -geometry +2+2 -composite";
    let cases = [
        "graya.pam -channel A -morphology EdgeIn Disk:3 +channel".into(),
        "gray.pam -type Grayscale -morphology Close Diamond:1".into(),
        "gray.pam -type Grayscale -morphology EdgeOut Diamond:1".into(),
        "noise.pam -crop 90x80+0+0 -morphology Open Rectangle:70x67".into(),
        "logo.pam -morphology Erode Disk:33".into(),
        "logo.pam -morphology Dilate:-1 Diamond:1".into(),
        // These settle in rounds of either parity, or not at all.
        "-size 9x9 xc: -draw 'point 4,4' -morphology Erode:20 Square:1".into(),
        "-size 9x9 xc: -draw 'point 4,4' -morphology Erode:21 Square:1".into(),
        "cmyka.miff -morphology Erode:3 Diamond:1".into(),
        "cmyka.miff -morphology Erode:4 Diamond:1".into(),
        "logo.pam -morphology Close:40 Square:1".into(),
        "logo.pam -morphology Erode 2x1:0,0.2".into(),
        // ImageMagick 7 stops after one pass here, since fewer samples change than a pixel has.
        format!("{dot} -morphology Dilate:4 2x1:1,1"),
        format!("{dot} -morphology Edge:4 2x1:1,1"),
        format!("{WILD} -morphology Smooth Diamond:1"),
        format!("{WILD} -morphology Edge Diamond:1"),
        format!("{WILD} -channel G -morphology TopHat Diamond:1"),
        "noise.pam -channel RGBA -evaluate Multiply 0.37 -morphology TopHat Disk:4.3".into(),
    ];
    suite("morphology", cases).assert_exact();
    // Debian 12 makes this kernel one entry too wide, and leaves its last 11 entries unset.
    suite("morphology", ["gray.pam -morphology Dilate Disk:2.5"]).with_unset_memory_alike().assert_exact();
}

#[test]
fn morphology_of_samples_that_are_not_numbers() {
    let cases =
        ["Erode Square:3", "Dilate:2 Diamond:1"].map(|method| format!("{SPOILT} -morphology {method}"));
    suite("morphology", cases.clone()).only(|host| host.is7() && !host.rebuilt).assert_exact();
    if hosts().iter().any(|host| !host.is7() && host.hdri) {
        suite("morphology", cases).only(|host| !host.is7() && host.hdri).assert_declines("not a number");
    }
}

#[test]
fn statistic_sweep() {
    let types = [
        "Median",
        "Minimum",
        "Maximum",
        "Mean",
        "Gradient",
        "Mode",
        "Nonpeak",
        "RMS",
        "StandardDeviation",
        "Median",
    ];
    let mut types = types.iter().cycle();
    let cases = sweep(71, 50, 1, |random| {
        let (most, depth) = (pick(random, &[4, 6, 9]), pick(random, &["", "-depth 3"]));
        format!(
            "-crop 50x40+0+0 {depth} -statistic {} {}x{}",
            types.next().unwrap(),
            random.usize(1..most),
            random.usize(1..most)
        )
    });
    suite("statistic", cases).assert_exact();
}

#[test]
fn statistic_cases() {
    let mut cases = [
        "rgb.pam -statistic Median 5x5",
        "gray.pam -type Grayscale -median 3",
        "logo.pam -noise 3",
        "logo.pam -statistic Mean 0x0",
    ]
    .map(String::from)
    .to_vec();
    for name in ["Median", "Minimum", "Gradient", "Mean", "Mode", "Nonpeak", "StandardDeviation"] {
        cases.push(format!("{WILD} -statistic {name} 3x3"));
        cases.push(format!("{SPOILT} -statistic {name} 2x3"));
    }
    suite("statistic", cases).assert_exact();
    let contrasts = ["noise.pam -statistic Contrast 3x4".into(), format!("{WILD} -statistic Contrast 7x7")];
    suite("statistic", contrasts)
        .only(|host| host.version >= base::release::Version(7, 1, 0, 30) && !host.rebuilt)
        .assert_exact();
}

/// Large windows have kernels of their own. The GPU schedule turns to those only past 10,000 taps or so.
#[test]
fn statistics_of_large_windows() {
    let mut cases = Vec::new();
    for name in ["Median", "Nonpeak", "Mode", "Maximum", "Mean"] {
        cases.push(format!("noise.pam -crop 21x17+0+0 -channel RBA -statistic {name} 37x14"));
        cases.push(format!("logo.pam -crop 9x12+24+15 -virtual-pixel tile -statistic {name} 130x190"));
    }
    cases.push("palettea.miff -crop 8x30+150+130 -statistic Median 1x301".into());
    suite("statistic", cases).assert_exact();
}

#[test]
fn local_threshold() {
    let cases = sweep(72, 27, 1, |random| {
        format!(
            "-lat {}x{}{}",
            random.usize(1..30),
            random.usize(1..30),
            pick(random, &["+0", "-8%", "+5", "-300.5"])
        )
    });
    let (inked, mut cases): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.starts_with("cmyk"));
    cases.extend([
        "gray.pam -lat 25x25-8%".into(),
        "gray.pam -type Grayscale -lat 5x5".into(),
        // Tiny samples leave a residue in the host's running sum, which decides the ties in the flat area after them.
        "rgb.pam -crop 60x40+0+0 ( +clone -evaluate Divide 3e9 ) ( -size 60x40 xc:gray40 ) +append -lat 7x7"
            .into(),
        format!("{SPOILT} -lat 3x3"),
    ]);
    suite("adaptive-threshold", cases).assert_exact();
    suite("adaptive-threshold", inked.clone()).only(|host| host.is7() && !host.rebuilt).assert_exact();
    suite("adaptive-threshold", inked).only(|host| !host.is7()).assert_declines("black");
}

#[test]
fn what_cannot_be_matched_declines() {
    suite("morphology", ["logo.pam -morphology Thinning Skeleton"]).assert_declines("has no kernel");
    let merged = "logo.pam -define morphology:compose=Lighten -morphology Dilate 'Plus;Cross'";
    suite("morphology", [merged]).assert_declines("morphology:compose");
    suite("statistic", ["-size 1x1 xc:red -statistic Maximum 1025x1024"]).assert_declines("too large");
}
