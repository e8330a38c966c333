//! Running a test again in a process of its own, since settings are read once for each.

use super::hosts::{logging, succeed};
use super::ways::{
    BUILTIN, LOW_BANDS, NO_OPENCL, instruction_sets, opencl, schedules, tests_default, tests_opencl,
};
use std::process::Command;

const CHILD: &str = "TEST_CHILD";

pub fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

/// Runs `body` in a child with these variables, and gives the parent its log. The child gets `None`.
pub fn with_settings(settings: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    if is_child() {
        body();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", "--include-ignored", std::thread::current().name().unwrap()]);
    let output = succeed(logging(&mut command).env(CHILD, "1").envs(settings.iter().copied()));
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"));
    Some(String::from_utf8(output.stderr).unwrap())
}

/// [`with_settings`] on an OpenCL device.
pub fn on_opencl(settings: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    with_settings(&[&[opencl()], settings].concat(), body)
}

/// Runs `body` on an OpenCL device: on each schedule in `TEST_SCHEDULES`, or only on `preferred` if it is among them.
/// Returns the logs.
pub fn on_schedules(preferred: Option<&str>, settings: &[(&str, &str)], body: impl Fn()) -> Vec<String> {
    let mut schedules = schedules();
    if let Some(only) = preferred.filter(|preferred| schedules.contains(preferred)) {
        schedules = vec![only];
    }
    let run = |schedule: &str| {
        let log = on_opencl(&[settings, &[("MAGICK_ACCEL_SCHEDULE", schedule)]].concat(), &body)?;
        assert!(log.contains(" ran on ") && log.contains(&format!("{schedule} schedule")), "{log}");
        Some(log)
    };
    schedules.into_iter().map_while(run).collect()
}

/// Runs `body` on the built-in device with each instruction set, or as [`on_schedules`] does, or both:
/// `TEST_WAYS` chooses. Returns only the OpenCL device's logs.
///
/// Where the settings cap an OpenCL device's memory, the built-in device gets low bands instead.
pub fn everywhere(preferred: Option<&str>, settings: &[(&str, &str)], body: impl Fn()) -> Vec<String> {
    if is_child() {
        body();
        return Vec::new();
    }
    let bands = settings.iter().any(|it| it.0 == "MAGICK_ACCEL_MEMORY").then_some(LOW_BANDS);
    for set in instruction_sets().into_iter().filter(|_| tests_default()) {
        let own = [&NO_OPENCL[..], &[("MAGICK_ACCEL_TEST_INSTRUCTIONS", set)], bands.as_slice()].concat();
        let log = with_settings(&[settings, &own].concat(), &body).unwrap();
        assert!(
            log.contains(BUILTIN) && log.contains(&format!(", {set},")) && !log.contains(" schedule"),
            "{log}"
        );
    }
    if tests_opencl() { on_schedules(preferred, settings, body) } else { Vec::new() }
}
