//! Random chains of options, with settings, palettes and extreme values, against the host.

use crate::support::hosts::common_operations;
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use fastrand::Rng;

const SETTINGS: [&str; 12] = [
    "-filter Triangle",
    "-filter Catrom",
    "-define filter:blur=0.8",
    "-define convolve:bias=10%",
    "-define convolve:scale=50%,50%",
    "-define compose:clamp=off",
    "-intensity Rec601Luminance",
    "-set colorspace RGB",
    "-type Palette",
    "-colors 7",
    "-depth 8",
    "+channel",
];

/// Defines, and two values of each.
const DEFINES: [(&str, [&str; 2]); 12] = [
    ("distort:viewport", ["70x50+0+0", "40x45+6-3"]),
    ("distort:scale", ["0.9", "1.5"]),
    ("filter:blur", ["0.8", "1.3"]),
    ("filter:lobes", ["2", "4"]),
    ("filter:support", ["1.5", "2"]),
    ("convolve:bias", ["10%", "-500"]),
    ("convolve:scale", ["50%,50%", "0.9!"]),
    ("compose:clamp", ["off", "on"]),
    ("compose:clip-to-self", ["true", "false"]),
    ("compose:outside-overlay", ["true", "false"]),
    ("modulate:colorspace", ["HSB", "HSL"]),
    ("sample:offset", ["10", "80x30"]),
];

/// Settings that are no defines, each with its opposite.
const SWITCHES: [[&str; 2]; 8] = [
    ["-alpha off", "-alpha on"],
    ["-alpha off", "-alpha on"],
    ["-alpha set -alpha off", "-alpha on"],
    ["-filter Point", "+filter"],
    ["-channel RG", "+channel"],
    ["-virtual-pixel Transparent", "-virtual-pixel Edge"],
    ["-background none", "-background gray40"],
    ["-intensity Average", "-intensity Rec709Luma"],
];

/// In an HDRI host, these leave values that are negative, huge, tiny, infinite or no number at all.
const EXTREMES: [&str; 6] = [
    "-evaluate Subtract 50%",
    "-brightness-contrast 0x100",
    "-evaluate Multiply 1e30",
    "-evaluate Divide 1e9",
    "-evaluate Subtract 50% -evaluate Multiply 1e30 -evaluate Multiply 1e30",
    "-evaluate Subtract 10% -evaluate Multiply 1e30 -evaluate Multiply 1e30 -evaluate Multiply 0",
];

fn option(random: &mut Rng) -> String {
    let known: Vec<_> = common_operations()
        .filter(|operation| !operation.is_random)
        .flat_map(|operation| operation.all_options())
        .collect();
    match random.u8(..12) {
        0 => format!("-blur 0x{}", between(random, 0.2, 3.0)),
        1 => format!("-resize {}x{}!", random.u8(32..90), random.u8(32..90)),
        2 => format!("-modulate {},{},{}", random.u8(40..), random.u8(..), random.u8(..200)),
        3 => format!("-unsharp 0x1+{}+0.02", between(random, 0.2, 3.0)),
        _ => pick(random, &known).into(),
    }
}

fn chain(random: &mut Rng, start: &str) -> String {
    let step = |_| match random.u8(..3) {
        0 => format!("{} {}", pick(random, &SETTINGS), option(random)),
        _ => option(random),
    };
    // Wavelet denoise is undefined in the host for what a resize may leave, so each step starts large enough.
    format!("{start} {}", (0..3).map(step).collect::<Vec<_>>().join(" -sample 48x40! "))
}

/// A call that reads this setting, or else any call.
fn reader_of(random: &mut Rng, setting: &str) -> String {
    let readers: &[&str] = match setting.split(':').next().unwrap_or_default() {
        _ if random.u8(..4) == 0 => &[],
        "distort" => &["-distort SRT 3", "-rotate 5", "-deskew 40%", "+distort SRT 1.1,-7"],
        "filter" => &["-resize 130%", "-thumbnail 45%", "-distort SRT 3"],
        "convolve" => &["-blur 0x1", "-sharpen 0x1", "-unsharp 0x1"],
        "compose" => {
            &["( +clone -crop 80%x80%+0+0 +repage ) -geometry +2+1 -compose DstIn -composite -compose Over"]
        }
        "modulate" => &["-modulate 110,80,120"],
        "sample" => &["-sample 77%"],
        _ => &[],
    };
    if readers.is_empty() { option(random) } else { pick(random, readers).into() }
}

/// A setting is made, changed and withdrawn, with a call after each of those.
fn changing_chain(random: &mut Rng) -> String {
    let ((name, mut values), [on, off]) = (pick(random, &DEFINES), pick(random, &SWITCHES));
    random.shuffle(&mut values);
    let (name, settings) = match random.bool() {
        true => (
            name,
            [
                format!("-define {name}={}", values[0]),
                format!("-define {name}={}", values[1]),
                format!("+define {name}"),
            ],
        ),
        false => ("", [on, pick(random, &SETTINGS), off].map(String::from)),
    };
    let calls = settings.map(|setting| format!("{setting} {}", reader_of(random, name)));
    format!("{} {}", calls.join(" -sample 48x40! "), pick(random, &["", "", "-alpha on"]))
}

/// Two calls under limits that hold from one to a few of the images. The second is often on a clone.
fn chain_under_limits(random: &mut Rng) -> String {
    let mut images = |most: f64| (between(random, 0.8, most) * 96.0 * 80.0 * 12.0) as usize + 1;
    let (memory, map) = (images(5.0), images(4.0));
    let (setting, first, second) =
        (pick(random, &["", "", "", "-colors 7", "-background none"]), option(random), option(random));
    let second = if random.bool() { format!("( +clone {second} ) +swap +delete") } else { second };
    format!(
        "-sample 96x80! -limit memory {memory} -limit map {map} {setting} {first} -sample 96x80! {second}"
    )
}

/// Runs `check` on `count` cases, or on as many as `TEST_CHAINS` says, a few hundred to a process.
fn in_batches(seed: u64, count: usize, chain: fn(&mut Rng) -> String, check: impl Fn(Suite)) {
    let count = std::env::var("TEST_CHAINS").map_or(count, |count| count.parse().unwrap());
    let mut cases = repeatable(sweep(seed, count, 32, chain));
    // ImageMagick 6 reads beyond its table for a black that sharpening has taken out of range.
    cases.retain(|case| !(case.contains("-clut") && case.to_lowercase().contains("cmyk")));
    // Filters leave samples next to black, and `tone/curves.rs` has those.
    let is_filtered = |case: &String| ["sharp", "-distort"].iter().any(|name| case.contains(name));
    cases.retain(|case| !(is_filtered(case) && case.contains("sigmoidal-contrast")));
    for batch in cases.chunks(250) {
        check(Suite::mixed(batch).with_unset_memory_alike().down_to_the_files());
    }
}

/// ImageMagick 6's own selective blur of black or of opacity differs from run to run. It aborts on a Hald table for CMYK.
fn repeatable(mut cases: Vec<String>) -> Vec<String> {
    let may_vary = |case: &String| case.starts_with("cmyk") || case.contains("-channel");
    cases.retain(|case| !(case.contains("-selective-blur") && may_vary(case)));
    cases.retain(|case| !(case.contains("-hald-clut") && case.to_lowercase().contains("cmyk")));
    cases
}

#[test]
fn chains_of_options_and_settings() {
    Suite::mixed(repeatable(sweep(61, 90, 32, |random| chain(random, "")))).assert_same_and_mostly_ran();
}

#[test]
fn settings_change_and_are_withdrawn_between_calls() {
    in_batches(63, 54, changing_chain, Suite::assert_same_and_mostly_ran);
}

#[test]
fn tight_limits_leave_the_same_accounts_and_files() {
    let check = |suite: Suite| suite.unchecked().assert_same_and_often_ran();
    in_batches(64, 72, chain_under_limits, check);
}

#[test]
fn chains_on_extreme_values() {
    let extreme = |random: &mut Rng| format!("{} {}", pick(random, &EXTREMES), option(random));
    let mut cases = repeatable(sweep(62, 144, 32, extreme));
    // Debian's ImageMagick 6 fails when it looks such colours up.
    cases.retain(|case| !(case.contains("-hald-clut") && case.contains("1e30")));
    // `tone/curves.rs` has these.
    cases.retain(|case| !(case.contains("Divide 1e9") && case.contains("sigmoidal-contrast")));
    Suite::mixed(cases).only(|host| host.hdri).assert_same_and_mostly_ran();
}

#[test]
fn an_infinite_alpha() {
    let options = ["-shadow 60x1+0+0", "-distort SRT 1.02,3", "-filter Point -distort SRT 3", "-scale 41%"];
    let cases = options.map(|option| format!("noise.pam {} {option}", EXTREMES[4]));
    Suite::mixed(cases).only(|host| host.hdri && !host.rebuilt).assert_same_and_all_ran();
}

#[test]
fn despeckle_on_values_that_no_integer_holds() {
    let cases = EXTREMES.map(|extreme| format!("rose: {extreme} -despeckle"));
    Suite::new("despeckle", cases).only(|host| host.hdri).assert_exact();
}

/// Some of the host's functions keep the list of a montage's tiles, and others drop it.
#[test]
fn a_montage_and_its_page() {
    let file = tempfile::Builder::new().suffix(".miff").tempfile().unwrap();
    let header =
        b"id=ImageMagick\ncolumns=40 rows=36 depth=8 page=70x50+9+4 montage=20x18+0+0\n\x0c\n:\x1atile\n\0";
    let pixels = (0..40 * 36 * 3).map(|i: usize| (i * i % 251) as u8);
    std::fs::write(&file, header.iter().copied().chain(pixels).collect::<Vec<_>>()).unwrap();
    let options =
        common_operations().filter(|operation| !operation.is_random).flat_map(|it| it.all_options());
    let cases =
        options.chain(["-filter Triangle -resize 100%"]).map(|it| format!("{} {it}", file.path().display()));
    Suite::mixed(cases).assert_same_and_mostly_ran();
}
