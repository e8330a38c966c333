//! Conversions between ICC profiles. The profiles are Ghostscript's, which `scripts/test-packages.txt` installs.

use crate::support::hosts::{Host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::{pick, sweep};

fn profile(name: &str) -> String {
    let folder = std::env::var("TEST_ICC").unwrap_or("/usr/share/color/icc/ghostscript".into());
    format!("-profile {folder}/{name}.icc")
}

fn converts(host: &Host) -> bool {
    host.lcms && !host.rebuilt
}

/// Gives a layout the profile that suits it.
fn tagging(case: &str) -> String {
    profile(if case.starts_with("gray") {
        "sgray"
    } else if case.starts_with("cmyk") {
        "default_cmyk"
    } else {
        "a98"
    })
}

const TARGETS: [&str; 5] = ["srgb", "rommrgb", "ps_cmyk", "default_gray", "lab"];

#[test]
fn every_layout_to_every_kind_of_profile() {
    let mut random = fastrand::Rng::with_seed(147);
    let case = |image: String| {
        // Repeating each pixel keeps the colours few, whether they have 8 bits, 16, or fractions.
        let history = pick(&mut random, &["-depth 8", "", "+level 1.13%,97.31%"]);
        let setting =
            pick(&mut random, &["", "-intent Relative -black-point-compensation", "-intent Absolute"]);
        let (tag, target) = (tagging(&image), profile(pick(&mut random, &TARGETS)));
        format!("{image} {history} -sample 200% {tag} {setting} {target}")
    };
    let cases = sweep(147, 54, 1, |_| "+channel".into()).into_iter().map(case);
    Suite::new("profile", cases).only(converts).builtin_only().assert_exact();
}

#[test]
fn a_photo_and_what_follows_it() {
    let photo = format!("rgba.pam -resize 300% -depth 8 {}", profile("a98"));
    let cases = [
        format!("{photo} {}", profile("srgb")),
        format!("{photo} {} {}", profile("default_cmyk"), profile("srgb")),
        format!("{photo} -write mpr:before {} mpr:before -append", profile("srgb")),
    ];
    Suite::new("profile", cases).only(converts).assert_exact();
    Suite::new("colorspace", [format!("{photo} -colorspace Lab")]).only(converts).assert_exact();
}

/// Between them, these profiles have curves as tables and as formulas, matrices, and tables of colours.
#[test]
fn images_whose_colours_all_differ() {
    let mut random = fastrand::Rng::with_seed(148);
    let mut cases = Vec::new();
    for image in ["rgb.pam", "rgba.pam", "cmyk.miff", "cmyka.miff"] {
        for target in ["srgb", "rommrgb", "esrgb", "ps_cmyk", "default_gray"] {
            let history = pick(&mut random, &["", "-resize 90%", "-level 30%,70%"]);
            let setting =
                pick(&mut random, &["", "-intent Relative -black-point-compensation", "-intent Absolute"]);
            let (tag, target) = (tagging(image), profile(target));
            cases.push(format!("{image} -crop 141x67+90+90 {history} {tag} {setting} {target}"));
        }
    }
    cases.push(format!("rgb.pam {} {}", profile("srgb"), profile("a98")));
    Suite::new("profile", cases).only(converts).builtin_only().assert_exact();
}

/// The host alone can convert to Lab, so it must be given few colours.
#[test]
fn many_colours_decline_where_the_transform_is_out_of_reach() {
    let case = format!("rgb.pam {} {}", profile("a98"), profile("lab"));
    Suite::new("profile", [case]).only(converts).assert_declines("a colour of its own");
}

#[test]
fn what_the_host_leaves_unset_or_has_no_room_for_declines() {
    let mistagged =
        format!("rgb.pam -sample 200% {} {} -evaluate Set 0", profile("default_cmyk"), profile("ps_cmyk"));
    Suite::new("profile", [mistagged]).only(converts).assert_declines("its black is unset");
    let many = format!("-limit memory 8MB rgb.pam -sample 160% {} {}", profile("a98"), profile("lab"));
    // A Q8 host's colours take so little room that they fit.
    Suite::new("profile", [&many]).only(|host| converts(host) && !host.q8).assert_declines("memory limit");
}

/// These reach functions that we hook, but ask nothing of us.
#[test]
fn calls_that_convert_nothing_are_not_logged() {
    let line = format!(
        "rgb.pam -colorspace sRGB -alpha remove -alpha set {0} {0} +profile icc null:",
        profile("a98")
    );
    for host in hosts().iter().filter(|host| converts(host)) {
        let log = succeed(host.preloaded().args(words(&line))).stderr;
        assert_eq!(String::from_utf8_lossy(&log), "", "{}", host.name);
    }
}
