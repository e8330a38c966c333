//! Exit statuses, signals, and commands that end in mid-call.

use crate::job::{Report, profile, text};
use crate::support::hosts::{built, hosts, succeed};
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

#[test]
fn the_exit_status_is_the_commands() {
    for (arguments, status) in [("sh -c 'exit 42'", 42), ("/no/such/program", 127), ("/etc/passwd", 126)] {
        assert_eq!(profile(arguments).output().unwrap().status.code(), Some(status), "{arguments}");
    }
    assert_eq!(Report::at_end_of(&profile("--json sh -c 'exit 42'").output().unwrap()).0["exit_code"], 42);
    // The report is lost here.
    assert_eq!(profile("-o /dev/full sh -c 'exit 42'").output().unwrap().status.code(), Some(42));
}

#[test]
fn it_reports_and_then_dies_of_the_commands_signal() {
    let output = profile("--json sh -c 'kill -USR1 $$'").output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGUSR1));
    let report = Report::at_end_of(&output);
    assert!(report.0["signal"] == libc::SIGUSR1 && report.0["exit_code"].is_null());
}

/// Returns once the script has printed its first byte.
fn started(script: &str) -> Child {
    let mut command = profile("--json sh -c");
    command.arg(script).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

fn send(signal: i32, to: i32) {
    // SAFETY: sending a signal touches no memory.
    assert_eq!(unsafe { libc::kill(to, signal) }, 0);
}

#[test]
fn signals_reach_the_command() {
    let child = started("trap 'exit 7' TERM; echo; while :; do sleep 0.05; done");
    send(libc::SIGTERM, child.id() as i32);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(7));

    // The output ends only when the command has gone too.
    let child = started("echo; exec sleep 1000");
    send(libc::SIGKILL, child.id() as i32);
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(libc::SIGKILL));
}

#[test]
fn the_command_inherits_the_same_signal_settings_as_without_us() {
    for setup in ["", "trap '' PIPE HUP CHLD;"] {
        let settings = |prefix: &str| {
            let script = format!("{setup} exec {prefix} grep -E '^Sig(Ign|Blk)' /proc/self/status");
            succeed(Command::new("bash").arg("-c").arg(script).arg(built("magick-accel"))).stdout
        };
        assert_eq!(text(&settings("\"$0\" profile")), text(&settings("")));
    }
}

#[test]
fn a_killed_process_keeps_its_rows() {
    // Opening the pipe waits until the host has opened it too, and the image does not fit in it.
    let script =
        r#"mkfifo pipe; "$0" -size 999x999 xc:red -colors 8 pam:pipe & exec 3<pipe; kill -KILL $!; wait"#;
    let folder = TempDir::new().unwrap();
    let report = Report::of(profile("--json sh -c").arg(script).arg(hosts()[0].path()).current_dir(&folder));
    assert_eq!(report.row("Quantize")["unfinished_calls"], 0);
    assert_eq!(report.row("Write")["unfinished_calls"], 1);
    report.assert_adds_up();
}
