//! Which calls go to the server.

use crate::job::{FUNCTION, Job};
use crate::support::drivers::faulty_opencl;
use crate::support::hosts::succeed;
use crate::support::server::Server;

/// On one thread the cost model's figures are fixed, and this is well worth serving.
const BLUR: &str = "rgb.pam -interpolate integer -interpolative-resize 700x700! -blur 0x10";

fn automatic(arguments: &str, server: &Server) -> Job {
    let job = Job::new(arguments)
        .envs(server.as_the_users())
        .env(("MAGICK_ACCEL_CACHE", server.folder().join("cache")));
    job.envs([("MAGICK_ACCEL", "auto"), ("MAGICK_THREAD_LIMIT", "1"), ("MAGICK_ACCEL_TEST_UNCHECKED", "0")])
}

#[test]
fn the_first_worthwhile_call_readies_the_server_and_the_second_is_served() {
    let server = Server::start();
    automatic("-size 64x64 gradient: -blur 0x2 -resize 50%", &server).assert_logs("too small");
    assert!(server.status().contains("devices: none started"), "{}", server.status());

    automatic(BLUR, &server).assert_logs("declined: the server is getting ready");
    server.await_status("0 being prepared for");
    automatic(BLUR, &server).assert_served();
}

#[test]
fn under_auto_no_client_waits_for_a_start_up_or_a_compilation() {
    for function in ["clCreateContext", "clBuildProgram"] {
        let server = Server::with(|serve| {
            serve.env("OPENCL_DYLIB_PATH", faulty_opencl()).env("MAGICK_ACCEL_CACHE", "/dev/null/none");
            serve.envs([("FAULTY_HANG", function), ("MAGICK_ACCEL_TIMEOUT", "10min")])
        });
        for _ in 0..2 {
            automatic(BLUR, &server).assert_logs("declined: the server is getting ready");
        }
    }
}

#[test]
fn a_very_long_call_does_not_go_to_the_host_while_the_server_gets_ready() {
    let server = Server::start();
    // The plain host would take half a minute, so only the log is checked.
    let mut job =
        automatic("rgb.pam -interpolate integer -interpolative-resize 2000x2000! -blur 0x60", &server);
    let log = String::from_utf8(succeed(&mut job.command).stderr).unwrap();
    assert!(log.contains("blur ran on") && !log.contains("via server"), "{log}");
    server.await_status("programs: ");
}

#[test]
fn the_setting_chooses_as_people_type_it() {
    let server = Server::start();
    let with =
        |value: &str| Job::new(FUNCTION).envs(server.as_the_users()).env(("MAGICK_ACCEL_SERVER", value));
    for value in [" Auto ", "1", &format!(" {} ", server.socket().display())] {
        with(value).assert_served();
    }
    with("~/magick-accel/socket").env(("HOME", server.folder())).assert_served();
    with("OFF").assert_runs_in_its_process();
    with("/no/such/socket").assert_logs("there is no server at /no/such/socket");
    with("auto").env(("MAGICK_ACCEL", "off")).assert_logs("switched off");
}

#[test]
fn a_client_that_asks_for_other_devices_keeps_them() {
    let server = Server::start();
    let mut job = Job::new(FUNCTION).envs(server.as_the_users()).env(("POCL_DEVICES", "basic"));
    job.assert_runs_in_its_process();
    let job = Job::new(FUNCTION).env(server.named());
    job.env(("MAGICK_ACCEL_DEVICE", "no such thing")).assert_logs("no device of the kind asked for");
}
