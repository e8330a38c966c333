//! Each piece of advice, with its cause and without.

use crate::job::{Report, convert, text};
use crate::support::drivers::faulty_opencl;
use crate::support::hosts::{host, hosts, succeed};
use crate::support::server::{A_GPU, Place};
use crate::support::ways::{NO_OPENCL, opencl};
use std::process::Command;

/// On one thread the cost model's figures are fixed. This is worth a driver that has been named.
const LARGE: &str = "-size 1000x1000 xc:red -blur 0x10 null:";

const NO_GPU: [(&str, &str); 1] = [("OCL_ICD_VENDORS", "pocl.icd")];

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
fn the_builtin_device_needs_no_server_no_driver_and_no_warming() {
    let place = Place::new();
    let report = Report::of(automatic(LARGE, &place).envs(place.as_the_users()).envs(NO_OPENCL));
    assert_eq!((report.advice(), &report.row("Blur")["device"]), (vec![], &"the built-in device".into()));
    assert!(place.servers().is_empty());
    let report = Report::of(&mut automatic("-size 32x32 gradient: -blur 0x1 null:", &place));
    assert!(!report.row("Blur")["reason"].as_str().unwrap().contains("expected"));
}

#[test]
fn a_driver_in_the_process_wants_a_server_and_once_a_warm_cache() {
    let place = Place::new();
    let report = Report::of(automatic(LARGE, &place).envs([opencl()]));
    assert_eq!(report.advice(), ["start_server", "warm_cache"]);
    assert!(report.0["advice"][0]["text"].as_str().unwrap().contains("MAGICK_ACCEL_SERVER"));

    let report =
        Report::of(automatic(LARGE, &place).envs([opencl()]).envs(place.as_the_users()).envs(NO_GPU));
    assert_eq!(report.advice(), ["start_server"]);
    assert!(report.0["advice"][0]["text"].as_str().unwrap().contains(place.socket().to_str().unwrap()));
}

#[test]
fn it_starts_the_server_as_run_does() {
    let place = Place::new();
    Report::of(automatic("rgb.pam null:", &place).envs(place.as_the_users()).envs([A_GPU]));
    assert_eq!(place.servers().len(), 1);
}

#[test]
fn a_failing_driver() {
    let mut job = convert("--json", &hosts()[0], "rgb.pam -blur 0x2 null:");
    job.env("OPENCL_DYLIB_PATH", faulty_opencl()).envs([opencl(), ("FAULTY_FAIL", "clEnqueueNDRangeKernel")]);
    assert!(Report::of(&mut job).advice().contains(&"run_doctor"));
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
