//! `serve`, `status`, `stop`, and what `doctor` says of the server.

use crate::job::{FUNCTION, Job};
use crate::support::hosts::{built, host, succeed};
use crate::support::server::{Place, Server};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[track_caller]
fn assert_refuses(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
        "{output:?}"
    );
}

#[test]
fn status_counts_and_stop_ends_it() {
    let mut server = Server::start();
    assert!(server.status().contains("devices: none started"), "{}", server.status());
    Job::new(FUNCTION).env(server.named()).assert_served();
    server.await_status("clients: 0 now, 1 in all\ncalls: 1 done, 0 declined");
    assert!(server.status().contains(" MiB resident\ndevice "), "{}", server.status());

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(server.socket().parent().unwrap()), mode(&server.socket())], [0o700, 0o600]);
    assert_refuses(&mut server.accel("serve"), "a server is there already");

    let elsewhere = Place::new();
    succeed(elsewhere.accel("stop --socket magick-accel/socket").current_dir(server.folder()));
    assert!(!server.socket().exists() && server.ending().success());
    assert_refuses(&mut server.accel("status"), "there is no server at");
    assert!(succeed(&mut server.accel("stop")).stdout.starts_with(b"Nothing to stop"));
}

#[test]
fn status_gives_json_with_and_without_a_server_and_stats_has_the_served_call() {
    let json = |command: &mut Command| {
        let output = command.output().unwrap();
        (output.status.code(), serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap())
    };
    let server = Server::start();
    let cache = ("MAGICK_ACCEL_CACHE", server.folder().join("cache"));
    Job::new(FUNCTION).env(server.named()).env(cache.clone()).assert_served();
    server.await_status("calls: 1 done");
    let (code, status) = json(&mut server.accel("status --json"));
    assert_eq!((code, &status["running"], &status["same_build"]), (Some(0), &true.into(), &true.into()));
    assert!(status["build"] == wire::BUILD && status["calls_done"] == 1, "{status}");
    assert!(status["devices"][0]["calls_done"] == 1 && status["process"] == server.servers()[0], "{status}");
    let (_, stats) = json(server.accel("stats --json").envs([cache]));
    assert_eq!(stats["operations"]["function"]["ran_on"]["server"], 1, "{stats}");

    let (code, status) = json(&mut Place::new().accel("status --json"));
    assert_eq!((code, &status["running"]), (Some(1), &false.into()));
    assert!(status["error"].as_str().unwrap().contains("there is no server at"), "{status}");
}

#[test]
fn it_ends_cleanly_when_idle_on_a_signal_and_without_its_socket() {
    let place = Place::new();
    for idle in ["0.2", "200ms", "' 0.2S '"] {
        succeed(&mut place.accel(&format!("serve --idle {idle}")));
        assert!(!place.socket().exists());
    }
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let mut server = Server::start();
        server.status();
        server.signal(signal);
        assert!(server.ending().success() && !server.socket().exists());
    }
    let mut server = Server::start();
    server.status();
    fs::remove_file(server.socket()).unwrap();
    assert!(server.ending().success());
}

#[test]
fn a_wrong_argument_or_an_unsafe_place_is_named() {
    let place = Place::new();
    let (open, file) = (place.folder().join("open"), place.folder().join("file"));
    fs::create_dir(&open).and_then(|()| fs::set_permissions(&open, Permissions::from_mode(0o777))).unwrap();
    fs::write(&file, "precious").unwrap();
    for (arguments, cause) in [
        ("--idle soon", "it takes a time"),
        ("--idle 1 --memory 12", "it takes a size"),
        ("--idle 1 --socket open/socket", "others can write to it"),
        ("--idle 1 --socket file", "not a socket"),
        (&format!("--idle 1 --socket {}", "long".repeat(30)), "107 bytes"),
    ] {
        assert_refuses(place.accel(&format!("serve {arguments}")).current_dir(place.folder()), cause);
    }
    assert_eq!(fs::read(file).unwrap(), b"precious");
    assert_refuses(place.accel("serve --idle 1").env("MAGICK_ACCEL", "off"), "switched off");
}

/// A server that systemd starts at the first connection, as the package's units have it.
pub fn activated() -> Server {
    let (place, mut activate) = (Place::new(), Command::new("systemd-socket-activate"));
    activate.arg("--listen").arg(place.socket()).envs(place.as_the_users());
    activate
        .args(["-E", "XDG_RUNTIME_DIR", "-E", "MAGICK_ACCEL_DEVICE=opencl", "-E", "MAGICK_ACCEL_LOG=1"])
        .arg(built("magick-accel"));
    activate.args(["serve", "--idle", "10min"]);
    Server::spawn(place, activate)
}

#[test]
fn it_takes_its_socket_from_systemd_and_leaves_that_in_place() {
    let mut server = activated();
    Job::new(FUNCTION).envs(server.as_the_users()).assert_served();
    succeed(&mut server.accel("stop"));
    assert!(server.ending().success() && server.socket().exists());
}

#[test]
fn doctor_reports_the_server_and_checks_pixels_through_it() {
    let doctor = |place: &Place, is_named: bool| {
        let mut doctor = place.accel("doctor --host");
        let output = doctor.arg(host(7).path()).envs(is_named.then(|| place.named())).output().unwrap();
        (String::from_utf8(output.stdout).unwrap(), output.status.success())
    };
    let (server, nowhere) = (Server::start(), Place::new());
    let (report, is_well) = doctor(&server, false);
    assert!(is_well && report.contains("  process: ") && report.contains("the same pixels"), "{report}");
    assert!(!server.status().contains("calls: 0 done"), "{}", server.status());

    let (report, is_well) = doctor(&nowhere, false);
    assert!(
        is_well && report.contains("`magick-accel run` starts one") && nowhere.servers().is_empty(),
        "{report}"
    );
    let (report, is_well) = doctor(&nowhere, true);
    assert!(!is_well && report.contains("start `magick-accel serve`"), "{report}");
}
