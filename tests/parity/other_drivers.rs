//! Each descriptor's samples. `make test-drivers` runs these on drivers that CI does not have.

use crate::support::drivers::driver;
use crate::support::hosts::common_operations;
use crate::support::parity::Suite;

fn samples(input: &str) -> Suite {
    let samples =
        common_operations().filter(|operation| !operation.is_random).flat_map(|operation| operation.samples);
    Suite::mixed(samples.map(|sample| format!("{input} {}", sample.options)))
}

#[test]
fn with_doubles_every_sample_runs() {
    samples("rgba.pam").assert_same_and_all_ran();
}

fn without_doubles(suite: Suite) -> Suite {
    // The driver that the environment has chosen may lack doubles by itself.
    let is_chosen = std::env::var_os("OCL_ICD_VENDORS").is_some();
    if is_chosen { suite } else { suite.env("OPENCL_DYLIB_PATH", driver("no_doubles")) }
}

#[test]
fn without_doubles_each_sample_is_within_a_step_or_declines() {
    without_doubles(samples("rgb.pam").only(|host| !host.hdri).env("MAGICK_ACCEL_PRECISION", "fast"))
        .assert_close_or_declined();
}

#[test]
fn without_doubles_floats_are_used_only_on_request() {
    without_doubles(Suite::new("blur", ["rgb.pam -blur 0x30"]))
        .assert_declines("fast precision was not asked for");
}
