//! The host's functions call each other. These tests show which of the hooks on the way get a turn.

use crate::support::hosts::{Host, host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::ways::opencl;

/// The operations that a command's log names, each with its verdict.
fn verdicts(host: &Host, arguments: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let output =
        succeed(host.preloaded().envs(variables.iter().copied()).args(words(arguments)).arg("null:"));
    let log = String::from_utf8(output.stderr).unwrap();
    let verdict = |line: &str| line.split([' ', ':']).take(2).collect::<Vec<_>>().join(" ");
    log.lines().filter_map(|line| line.strip_prefix("magick-accel: ")).map(verdict).collect()
}

fn stock_hosts() -> impl Iterator<Item = &'static Host> {
    hosts().iter().filter(|host| !host.rebuilt)
}

/// We cannot convolve with random virtual pixels, but the host's `EmbossImage` also equalizes.
const DITHERED_EMBOSS: &str = "-seed 1 rgb.pam -virtual-pixel dither -emboss 0x1";

#[test]
fn an_unsupported_call_leaves_its_inner_calls_to_their_own_hooks() {
    // A host that fuses its arithmetic keeps this equalization too.
    for host in stock_hosts().filter(|host| !host.fuses) {
        let verdicts = verdicts(host, DITHERED_EMBOSS, &[]);
        assert_eq!(verdicts[0], "emboss declined", "{}", host.name);
        assert_eq!(verdicts[verdicts.len() - 1], "equalize ran", "{}: {verdicts:?}", host.name);
    }
    Suite::new("equalize", [DITHERED_EMBOSS]).only(|host| !host.rebuilt).assert_exact();
}

#[test]
fn a_call_that_does_not_pay_is_logged_once() {
    for host in stock_hosts() {
        assert_eq!(
            verdicts(host, "logo.pam -sample 9x9 -emboss 0x1", &[("MAGICK_ACCEL", "auto")])[1..],
            ["emboss declined"]
        );
    }
}

/// The host's next call may magnify the error of floats.
#[test]
fn an_inner_call_of_an_unsupported_call_is_exact() {
    let fast = [opencl(), ("MAGICK_ACCEL_PRECISION", "fast")];
    let log = |job| {
        String::from_utf8(succeed(host(6).preloaded().envs(fast).args(words(job)).arg("null:")).stderr)
            .unwrap()
    };
    assert!(log("rgb.pam -blur 0x2").contains(", fast,"));
    let calls = log("rgb.pam -filter Triangle -thumbnail 331x277!");
    assert!(
        calls.contains("resize declined") && calls.lines().last().unwrap().contains(", exact,"),
        "{calls}"
    );
}

/// The host's trace shows whether its own function was reached.
#[test]
fn only_an_image_that_is_plainly_coloured_is_spared_the_test_for_gray() {
    let host = host(7);
    for (image, is_spared) in [
        ("rgb.pam", true),
        ("gray.pam -colorspace sRGB", false),
        ("gray.pam -colorspace sRGB -fill red -draw color+0,200+point", false),
    ] {
        let mut line = words(&format!("{image} -sample 200% -log %f -debug trace -format %[type] info:"));
        line.iter_mut().for_each(|word| *word = word.replace('+', " "));
        let [ours, theirs] = [host.preloaded(), host.plain()].map(|mut it| succeed(it.args(&line)));
        let has_tested = |log: &[u8]| String::from_utf8_lossy(log).contains("IdentifyImageGray");
        assert_eq!(ours.stdout, theirs.stdout, "{image}");
        assert_eq!((has_tested(&ours.stderr), has_tested(&theirs.stderr)), (!is_spared, true), "{image}");
    }
}
