//! Each descriptor's samples. `make test-drivers` runs these on drivers that CI does not have.

use crate::support::drivers::driver;
use crate::support::hosts::{common_operations, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::ways::{BUILTIN, opencl};
use std::path::PathBuf;

fn samples(input: &str) -> Suite {
    let samples =
        common_operations().filter(|operation| !operation.is_random).flat_map(|operation| operation.samples);
    Suite::mixed(samples.map(|sample| format!("{input} {}", sample.options)))
}

#[test]
#[ignore = "slow: it tests a driver"]
fn with_doubles_every_sample_runs() {
    samples("rgba.pam").in_full_on_opencl().assert_same_and_all_ran();
}

/// The driver that the environment has chosen may lack doubles by itself.
fn without_doubles() -> Option<(&'static str, PathBuf)> {
    std::env::var_os("OCL_ICD_VENDORS").is_none().then(|| ("OPENCL_DYLIB_PATH", driver("no_doubles")))
}

#[test]
#[ignore = "slow: it tests a driver"]
fn without_doubles_each_sample_is_within_a_step_or_declines() {
    let suite =
        samples("rgb.pam").only(|host| !host.hdri).opencl_only().env("MAGICK_ACCEL_PRECISION", "fast");
    without_doubles()
        .into_iter()
        .fold(suite, |suite, (name, value)| suite.env(name, value))
        .assert_close_or_declined();
}

#[test]
fn without_doubles_floats_are_used_only_on_request() {
    let mut command = hosts()[0].preloaded();
    command.envs([opencl()]).envs(without_doubles());
    let log = String::from_utf8(succeed(command.args(words("rgb.pam -blur 0x30 null:"))).stderr).unwrap();
    assert!(log.contains("fast precision was not asked for") && log.contains(BUILTIN), "{log}");
}
