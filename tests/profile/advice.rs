//! Each piece of advice, with its cause and without.

use crate::job::{Report, convert, text};
use crate::support::hosts::{host, hosts, succeed};
use crate::support::server::Place;
use std::process::Command;

/// On one thread the cost model's figures are fixed. This is worth a start-up, but not a compilation.
const MIDDLING: &str = "-size 1000x1000 xc:red -blur 0x10 null:";

/// A job under `auto`, with the place's own cache.
fn automatic(arguments: &str, place: &Place) -> Command {
    let mut command = convert("--json", &hosts()[0], arguments);
    command.envs([("MAGICK_ACCEL", "auto"), ("MAGICK_THREAD_LIMIT", "1")]);
    command.env("MAGICK_ACCEL_CACHE", place.folder().join("cache"));
    command
}

#[test]
fn a_job_that_lacks_nothing_gets_none() {
    assert_eq!(Report::of(&mut automatic("rgb.pam -colors 8 -flip null:", &Place::new())).advice(), [""; 0]);
}

#[test]
fn a_missing_server_and_a_cold_cache() {
    let place = Place::new();
    let report = Report::of(&mut automatic(MIDDLING, &place));
    assert_eq!(report.advice(), ["start_server", "warm_cache"]);
    assert!(report.0["advice"][0]["text"].as_str().unwrap().contains("MAGICK_ACCEL_SERVER"));
    assert!(!report.row("Blur")["reason"].as_str().unwrap().contains("expected"));

    let report = Report::of(automatic(MIDDLING, &place).envs([place.named()]));
    assert_eq!(report.advice(), ["start_server"]);
    assert!(report.0["advice"][0]["text"].as_str().unwrap().contains(place.socket().to_str().unwrap()));
}

#[test]
fn compiling_during_the_run() {
    let place = Place::new();
    let mut job = automatic("rgb.pam -contrast null:", &place);
    job.env("MAGICK_ACCEL", "always");
    assert!(Report::of(&mut job).advice().contains(&"warm_cache"));
    assert!(!Report::of(&mut job).advice().contains(&"warm_cache"));
}

#[test]
fn it_starts_the_server_as_run_does_and_says_that_it_is_getting_ready() {
    let place = Place::new();
    let report = Report::of(automatic(MIDDLING, &place).envs(place.as_the_users()));
    assert_eq!(report.advice(), ["run_again", "warm_cache"]);
    assert_eq!(place.servers().len(), 1);
}

#[test]
fn no_device() {
    let mut job = convert("--json", &hosts()[0], "rgb.pam -blur 0x2 null:");
    assert_eq!(Report::of(job.env("OCL_ICD_VENDORS", "/no/such/folder")).advice(), ["run_doctor"]);
}

#[test]
fn a_disk_cache_names_the_limit() {
    for host in [host(6), host(7)] {
        let job = |options, limits| convert(options, host, &format!("{limits} rgb.pam null:"));
        for (limits, advice) in [
            ("-limit memory 1KiB -limit map 1KiB", &["raise_memory_limit"][..]),
            ("-limit area 100 -limit map 1KiB", &["raise_area_limit"]),
            // A mapped file takes the pixels.
            ("-limit memory 1KiB", &[]),
        ] {
            assert_eq!(Report::of(&mut job("--json", limits)).advice(), advice, "{} {limits}", host.name);
        }
        let output = succeed(&mut job("", "-limit memory 1KiB -limit map 1KiB"));
        assert!(text(&output.stderr).contains("Raise ImageMagick's memory limit from 1.00 KiB to more than"));
    }
}
