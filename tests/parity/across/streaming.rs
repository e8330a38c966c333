//! Images whose pixel cache is on disk go through in excerpts.

use crate::support::hosts::{Host, host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::LAYOUTS;
use base::release::Quirks;

/// Of each kind of plan, a call that reads the rows around its own, or does something else that could go wrong.
const CALLS: [&str; 17] = [
    "-blur 0x2",
    "-virtual-pixel mirror -gaussian-blur 0x1",
    "-motion-blur 0x3+70",
    "-rotational-blur 1",
    "-despeckle",
    "-enhance",
    "-resize 130%",
    "-thumbnail 15%",
    "-rotate 0.5",
    "-channel RGBA -statistic Median 3x3",
    "-morphology TopHat Disk:2",
    "-modulate 110,90",
    "-function Polynomial 0.5,0.1",
    "-colorspace Lab",
    "-auto-level",
    "-background orange -alpha remove",
    "( +clone ) -compose Multiply -composite",
];

/// Every image of the suites goes to disk, and an excerpt may take only a part of it.
fn on_disk(suite: Suite, memory: &'static str) -> Suite {
    suite.env("MAGICK_AREA_LIMIT", "30000").env("MAGICK_MEMORY_LIMIT", memory).env("MAGICK_MAP_LIMIT", "0")
}

#[test]
fn filters_and_colours_are_the_same_in_excerpts() {
    on_disk(Suite::mixed(CALLS.map(|call| format!("tall.pam {call}"))), "900KB")
        .preloaded()
        .assert_streamed();
}

#[test]
fn unsharp_is_streamed_unless_the_host_gets_it_wrong_on_disk() {
    let is_wrong = |host: &Host| Quirks::of(host.version).unsharp_uses_unfetched_pixels;
    let suite = on_disk(Suite::new("unsharp", ["tall.pam -unsharp 0x1"]), "900KB");
    suite.only(move |host| !is_wrong(host) && !host.rebuilt).assert_streamed();
    if hosts().iter().any(is_wrong) {
        let suite = on_disk(Suite::new("unsharp", ["tall.pam -unsharp 0x1"]), "900KB");
        suite.only(is_wrong).assert_declines("where the host's result is undefined");
    }
}

#[test]
fn an_upload_is_the_same_in_every_layout() {
    let calls = [
        "-orient RightTop -auto-orient",
        "-orient LeftBottom -auto-orient",
        "-flip",
        "-sample 90%",
        "-scale 80%",
    ];
    let mut cases: Vec<_> = LAYOUTS
        .iter()
        .cycle()
        .zip(calls.iter().cycle())
        .take(20)
        .map(|(layout, call)| format!("{layout} {call}"))
        .collect();
    cases.extend(
        ["rgb.pam", "rgba.pam", "cmyka.miff", "palette.miff"].map(|layout| format!("{layout} -level 5%,90%")),
    );
    cases.push("rgb.pam logo.pam -geometry +50+70 -compose Multiply -composite".into());
    cases.extend(["rgba.pam -resize 70%", "palette.miff -resize 70%"].map(String::from));
    on_disk(Suite::mixed(cases), "300KB").preloaded().assert_streamed();
}

#[test]
fn plain_work_is_streamed() {
    let layers = ["rgb.pam rgba.pam -composite", "rgb.pam logo.pam -geometry +50+70 -composite"];
    on_disk(Suite::new("composite", layers), "300KB").preloaded().builtin_only().assert_streamed();
    let stacks = [
        "rgba.pam ( +clone -flip ) ( +clone -flop ) -evaluate-sequence Median",
        "cmyk.miff ( +clone -flip ) -average",
    ];
    on_disk(Suite::new("evaluate-sequence", stacks), "300KB").preloaded().builtin_only().assert_exact();
    let rolls = ["rgb.pam -sample 200% -roll +9+200", "palette.miff -sample 200% -roll -9-1"];
    on_disk(Suite::new("roll", rolls), "900KB").preloaded().assert_streamed();
    let depth = Suite::new("depth", ["rgba.pam -depth 4 -depth 16"]).only(|host| host.hdri && !host.rebuilt);
    on_disk(depth, "300KB").builtin_only().assert_streamed();
}

/// The source is in memory, and only the result has to go to disk.
#[test]
fn a_result_alone_may_be_on_disk() {
    let cases = ["logo.pam -sample 400%", "logo.pam -resize 400%"];
    on_disk(Suite::mixed(cases), "400KB").preloaded().assert_streamed();
}

#[test]
fn what_cannot_be_streamed_declines() {
    let declines =
        |name, case, reason| on_disk(Suite::new(name, [case]), "300KB").preloaded().assert_declines(reason);
    declines("equalize", "rgb.pam -equalize", "needs the whole image at once");
    declines("blur", "rgb.pam -virtual-pixel tile -blur 0x2", "no room for a band");
}

/// These leave a channel of the result as they find it, which in a buffer for a file is anything.
#[test]
fn what_the_host_gets_wrong_on_disk_declines() {
    let cases =
        [(6, "rgba.pam -statistic Median 3x3"), (6, "cmyk.miff -colorize 20"), (7, "rgba.pam -shadow 60x1")];
    for (major, case) in cases {
        let mut command = host(major).preloaded();
        command.env("MAGICK_MEMORY_LIMIT", "300KB").env("MAGICK_MAP_LIMIT", "0");
        let log = String::from_utf8(succeed(command.args(words(case)).arg("null:")).stderr).unwrap();
        assert!(
            log.lines().next().unwrap().contains("where the host's result is undefined"),
            "{case}: {log}"
        );
    }
}
