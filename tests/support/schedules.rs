//! Running a test again in a process of its own, since settings are read once for each.

use super::hosts::{logging, succeed};
use super::ways::schedules;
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
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output = succeed(logging(&mut command).env(CHILD, "1").envs(settings.iter().copied()));
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"));
    Some(String::from_utf8(output.stderr).unwrap())
}

/// Runs `body` on each schedule in `TEST_SCHEDULES`, or only on `preferred` if it is among them.
/// Returns the logs.
pub fn on_schedules(preferred: Option<&str>, settings: &[(&str, &str)], body: impl Fn()) -> Vec<String> {
    let mut schedules = schedules();
    if let Some(only) = preferred.filter(|preferred| schedules.contains(preferred)) {
        schedules = vec![only];
    }
    let run = |schedule: &str| {
        let log = with_settings(&[settings, &[("MAGICK_ACCEL_SCHEDULE", schedule)]].concat(), &body)?;
        assert!(log.contains(" ran on ") && log.contains(&format!("{schedule} schedule")), "{log}");
        Some(log)
    };
    schedules.into_iter().map_while(run).collect()
}

pub fn on_each_schedule(body: impl Fn()) {
    on_schedules(None, &[], body);
}
