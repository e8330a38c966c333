//! The limits that guard a server.

use crate::job::Machine;
use crate::support::drivers::driver;
use crate::support::hosts::words;
use crate::support::server::Server;
use crate::support::ways::BUILTIN;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

const FUNCTION: &str = "rgb.pam -function Polynomial 0.5,0.1";

/// Has the kernel kill the command after so many seconds of CPU time.
fn with_cpu_seconds(command: &mut Command, seconds: u64) -> &mut Command {
    let limit = libc::rlimit { rlim_cur: seconds, rlim_max: seconds };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            (libc::setrlimit(libc::RLIMIT_CPU, &limit) == 0)
                .then_some(())
                .ok_or_else(std::io::Error::last_os_error)
        })
    }
}

/// The job would take hours. A command that did not stop would be killed instead of raising the error.
fn assert_stops_at_the_deadline(majors_and_schedules: [(u32, &str); 2]) {
    const KERNEL: &str = "-morphology Convolve Disk:200";
    for (major, schedule) in majors_and_schedules {
        let mut machine = if schedule == "auto" { Machine::new(major) } else { Machine::on_opencl(major) };
        machine.set("MAGICK_ACCEL_SCHEDULE", schedule).assert_logs(
            &format!("rgb.pam -interpolate integer -interpolative-resize 4x4 {KERNEL}"),
            "convolve ran",
        );
        let job = words(&format!(
            "-limit time 3 rgb.pam -interpolate integer -interpolative-resize 2000x3000! {KERNEL} null:"
        ));
        let output = with_cpu_seconds(&mut machine.preloaded(), 120).args(job).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).to_lowercase().replace(' ', "");
        assert!(output.status.code().is_some() && errors.contains("timelimitexceeded"), "{output:?}");
    }
}

#[test]
fn a_call_stops_at_the_hosts_deadline_with_the_hosts_error() {
    assert_stops_at_the_deadline([(6, "auto"), (7, "auto")]);
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_call_on_a_driver_stops_at_the_deadline_too() {
    assert_stops_at_the_deadline([(6, "cpu"), (7, "gpu")]);
}

#[test]
fn nothing_is_compiled_when_little_cpu_time_is_left() {
    let mut machine = Machine::on_opencl(6);
    let log = |machine: &Machine, job: &str| {
        let output =
            with_cpu_seconds(&mut machine.preloaded(), 20).args(words(job)).arg("null:").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(log(&machine, FUNCTION).contains("limit on CPU time"));
    machine.assert_logs(FUNCTION, "function ran");
    assert!(log(&machine, FUNCTION).contains("cpu schedule"));
    machine.set("MAGICK_ACCEL", "auto").set("MAGICK_THREAD_LIMIT", "1");
    assert!(
        log(&machine, "-size 900x900 xc:red -blur 0x10").starts_with(&format!("magick-accel: blur{BUILTIN}"))
    );
}

/// Puts the machine in a made-up control group, and returns the file that holds its cap.
fn capped(machine: &mut Machine) -> PathBuf {
    let groups = machine.folder.path().join("groups");
    fs::create_dir_all(groups.join("service")).unwrap();
    fs::write(groups.join("own"), "0::/service\n").unwrap();
    fs::write(groups.join("service/memory.current"), "0\n").unwrap();
    machine.preloads.push(driver("surroundings"));
    machine.set("PRETEND_CGROUPS", &groups);
    groups.join("service/memory.max")
}

#[test]
fn a_control_groups_cap_on_memory_is_kept() {
    let mut machine = Machine::on_opencl(7);
    let (cap, server) = (capped(&mut machine), Server::start());
    let (large, turn) = ("-size 2000x1500 xc:orange -function Polynomial 0.5,0.1", "rgb.pam -rotate 90");
    // A driver stays after its call, so it needs far more room than it takes. A served call needs room for its copies.
    // The built-in device then does the call, for which it needs next to nothing.
    for (socket, mebibytes, job, expected) in [
        ("off".into(), 700, FUNCTION, "cap on memory"),
        ("off".into(), 900, FUNCTION, "cpu schedule"),
        (server.socket(), 150, FUNCTION, "via server"),
        (server.socket(), 150, large, "cap on memory"),
        (server.socket(), 300, large, "via server"),
        ("off".into(), 12, large, "function declined: the control group's cap on memory"),
        (server.socket(), 40, turn, "rotate ran"),
    ] {
        fs::write(&cap, format!("{}\n", mebibytes << 20)).unwrap();
        let log = machine.set("MAGICK_ACCEL_SERVER", socket).assert_logs(job, expected);
        assert!(log.contains(" ran on ") || mebibytes < 16, "{log}");
    }
}

/// Gives the machine's host a policy beside its own.
fn with_policy(major: u32, name: &str, value: &str) -> Machine {
    let mut machine = Machine::new(major);
    let (folder, policy) = (
        machine.folder.path().to_owned(),
        format!(r#"<policy domain="system" name="{name}" value="{value}"/>"#),
    );
    fs::write(folder.join("policy.xml"), format!("<policymap>\n{policy}\n</policymap>\n")).unwrap();
    machine.set("MAGICK_CONFIGURE_PATH", folder);
    machine
}

#[test]
fn we_make_no_copy_of_pixels_that_are_to_be_shredded() {
    for major in [6, 7] {
        with_policy(major, "shred", "1").assert_logs(FUNCTION, "the policy asks for pixels to be shredded");
        with_policy(major, "shred", "0").assert_logs(FUNCTION, "function ran");
        Machine::new(major).set("MAGICK_SHRED_PASSES", "2").assert_logs("rgb.pam -flop", "to be shredded");
    }
}

#[test]
fn no_copy_is_larger_than_the_policys_largest_request() {
    const LARGE: &str = "-size 2000x1500 xc:orange";
    for major in [6, 7] {
        let mut machine = with_policy(major, "max-memory-request", "16MiB");
        machine.assert_logs(
            &format!("{LARGE} -morphology Open Diamond"),
            "over the policy's max-memory-request",
        );
        machine.assert_logs(&format!("{LARGE} -function Polynomial 0.5,0.1"), BUILTIN);
        machine.set("MAGICK_ACCEL_DEVICE", "pocl");
        for call in ["-function Polynomial 0.5,0.1", "-morphology Open Diamond"] {
            machine.assert_logs(&format!("{LARGE} {call}"), "over the policy's max-memory-request");
            machine.assert_logs(&format!("rgb.pam {call}"), " ran on ");
        }
        machine.assert_logs(&format!("{LARGE} -resize 25%"), "resize ran");
    }
}

#[test]
fn a_privileged_program_takes_no_folder_and_no_driver_from_its_environment() {
    let mut machine = Machine::odd(7, "");
    machine.preloads.push(driver("surroundings"));
    machine.set("PRETEND_PRIVILEGED", "1").assert_logs(FUNCTION, "the program is privileged");
    let output =
        machine.preloaded().env("LD_DEBUG", "files").args(words(FUNCTION)).arg("null:").output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("libodd.so"));
    assert!(!machine.folder.path().join("cache").exists());
}

/// The image shares its pixels with a clone, and there is no memory for it to get its own.
#[test]
fn a_shared_image_may_move_to_disk() {
    for (major, memory) in [(6, "1000KB"), (7, "1500KB")] {
        let mut machine = Machine::new(major);
        machine
            .set("MAGICK_MEMORY_LIMIT", memory)
            .set("MAGICK_MAP_LIMIT", "0")
            .set("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        machine.assert_logs("rgb.pam ( +clone -function Polynomial 0.5,0.1 )", ", streamed: ");
    }
}
