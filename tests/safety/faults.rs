//! A driver that fails, hangs or is slow.

use crate::scenario::{OPERATIONS, SCHEDULES, SMALL_MEMORY, Scenario};
use crate::support::drivers::faulty_opencl;
use crate::support::hosts::{host, succeed, words};
use crate::support::ways::opencl;

const SHORT_TIMEOUT: (&str, &str) = ("MAGICK_ACCEL_TIMEOUT", "0.5");

/// Compiles under the usual timeout, so that a short one need not cover the linker.
fn warm(operation: &str, schedule: &str) {
    Scenario::new(&format!("runs {operation}")).schedule(schedule).passes();
}

fn at_each_call(scenario: &str, major: u32, operations: &[&str]) {
    for (operation, schedule) in operations.iter().flat_map(|operation| SCHEDULES.map(|s| (operation, s))) {
        let scenario = Scenario::on(major, &format!("{scenario} {operation}"));
        let log = scenario.schedule(schedule).env(SMALL_MEMORY).passes();
        assert!(log.contains("declined: clEnqueueNDRangeKernel failed"), "{log}");
        assert!(
            log.contains(&format!("{schedule} schedule")) && !log.contains("schedule, bands: 1,"),
            "{log}"
        );
        // A driver that does not start leaves the call to the built-in device.
        assert!(log.contains("goes to the built-in device: clCreateContext failed"), "{log}");
        assert!(!log.contains("internal error"), "{log}");
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn any_call_may_fail() {
    at_each_call("fail_each_call", 7, &OPERATIONS);
}

#[test]
#[ignore = "slow: it tests a driver"]
fn any_call_may_fail_on_imagemagick_6() {
    at_each_call("fail_each_call", 6, &["function"]);
}

#[test]
#[ignore = "slow: it tests a driver"]
fn the_device_may_be_lost_at_any_call() {
    at_each_call("lose_at_each_call", 7, &OPERATIONS);
}

#[test]
fn three_failures_in_a_row_leave_the_device_alone() {
    assert!(Scenario::new("repeated_failures blur").passes().contains("is left alone"));
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_call_that_never_returns_is_given_up_on() {
    warm("blur", "gpu");
    let start_up = ["clGetPlatformIDs", "clCreateContext", "clBuildProgram"];
    for function in start_up.into_iter().chain(["clEnqueueWriteBuffer", "clEnqueueReadBuffer"]) {
        let log = Scenario::new(&format!("hang blur {function}")).schedule("gpu").env(SHORT_TIMEOUT).passes();
        assert!(log.contains(": the driver did not answer"), "{log}");
    }
}

#[test]
fn after_terminus_no_call_waits_for_threads_that_hung() {
    warm("blur", "gpu");
    let threads = std::thread::available_parallelism().unwrap().get().min(16);
    let scenario = Scenario::new(&format!("hang_and_start_afresh blur {threads}"));
    scenario.schedule("gpu").env(("MAGICK_ACCEL_TIMEOUT", "1")).passes();
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_kernel_that_runs_late_changes_nothing() {
    for (operation, schedule) in OPERATIONS.iter().flat_map(|operation| SCHEDULES.map(|s| (operation, s))) {
        warm(operation, schedule);
        let scenario = Scenario::new(&format!("stalled_kernel {operation}"));
        let log = scenario.schedule(schedule).env(SHORT_TIMEOUT).passes();
        assert!(log.contains("declined: the driver did not answer"), "{log}");
    }
}

#[test]
fn threads_that_wait_behind_a_hang_are_let_go() {
    warm("blur", "cpu");
    // A device of two cores takes three calls at once, and the scenario makes three hang.
    let scenario = Scenario::new("hang_with_a_queue blur").env(("POCL_MAX_PTHREAD_COUNT", "2"));
    scenario.env(("MAGICK_ACCEL_TIMEOUT", "2")).passes();
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_driver_that_is_computing_gets_more_time_but_not_for_ever() {
    warm("blur", "cpu");
    for function in ["clBuildProgram", "clWaitForEvents"] {
        Scenario::new(&format!("slow blur {function} 1200")).env(SHORT_TIMEOUT).passes();
    }
    let log = Scenario::new("spinning blur").env(("MAGICK_ACCEL_TIMEOUT", "0.3")).passes();
    assert!(log.contains("declined: the driver did not answer"), "{log}");
}

#[test]
fn a_preloaded_command_falls_back_and_ends() {
    let arguments = words("rgb.pam -function Polynomial 0.5,0.1 -blur 0x1 -depth 16 pam:-");
    let expected = succeed(host(7).plain().args(&arguments)).stdout;
    assert_eq!(succeed(host(7).preloaded().envs([opencl()]).args(&arguments)).stdout, expected);
    for (fault, function, reason) in [
        ("FAULTY_FAIL", "clWaitForEvents", "function declined: clWaitForEvents failed"),
        ("FAULTY_HANG", "clGetPlatformIDs", "goes to the built-in device: the driver did not answer"),
        ("FAULTY_HANG", "clWaitForEvents", "function declined: the driver did not answer"),
    ] {
        let mut command = host(7).preloaded();
        command.env("OPENCL_DYLIB_PATH", faulty_opencl()).envs([opencl(), (fault, function), SHORT_TIMEOUT]);
        let output = succeed(command.args(&arguments));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{fault}={function}");
        assert!(output.stdout == expected, "{fault}={function}");
    }
}
