//! Which calls go to the server.

use crate::job::{FUNCTION, Job};
use crate::support::drivers::{driver, faulty_opencl};
use crate::support::server::Server;
use crate::support::ways::{baseline, opencl};

/// On one thread the cost model's figures are fixed, and this is well worth a GPU.
const BLUR: &str = "rgb.pam -interpolate integer -interpolative-resize 700x700! -blur 0x10";

const UNCHECKED: (&str, &str) = ("MAGICK_ACCEL_TEST_UNCHECKED", "1");

const GETTING_READY: &str = "the server is getting ready";

fn automatic(arguments: &str, server: &Server) -> Job {
    let job = Job::new(arguments)
        .envs(server.as_the_users())
        .env(("MAGICK_ACCEL_CACHE", server.folder().join("cache")));
    job.envs([("MAGICK_ACCEL", "auto"), ("MAGICK_THREAD_LIMIT", "1"), ("MAGICK_ACCEL_TEST_UNCHECKED", "0")])
}

/// A server with default settings, whose driver has these oddities of `c-tests/drivers/odd.c`.
fn by_default(oddities: &str) -> Server {
    Server::with(|serve| {
        serve.env_remove(opencl().0).env("OPENCL_DYLIB_PATH", driver("odd")).env("ODD", oddities);
        serve.env("MAGICK_ACCEL_CACHE", "/dev/null/none")
    })
}

#[test]
fn the_builtin_device_does_the_call_until_a_faster_gpu_is_ready() {
    let server = by_default("fast-gpu");
    automatic("-size 64x64 gradient: -blur 0x1 -resize 50%", &server).assert_logs(" declined: ");
    automatic("rgb.pam -sample 900% -flop", &server).assert_builtin();
    assert!(server.status().contains("0 in all"), "{}", server.status());

    automatic(BLUR, &server).assert_detours(GETTING_READY);
    server.await_status("0 being prepared for");
    automatic(BLUR, &server).env(UNCHECKED).assert_served();
    // What the GPU would save on so small an image does not pay for a self-check of its own.
    let small = || automatic(&BLUR.replace("700x700", "300x300"), &server).env(baseline());
    small().assert_builtin();
    small().env(UNCHECKED).assert_served();
    // Through the server, this would take a second image.
    let in_place = BLUR.replace("-blur 0x10", "-colorspace Lab");
    let log = automatic(&in_place, &server).env(UNCHECKED).log();
    assert!(log.starts_with("magick-accel: colorspace ran on the built-in"), "{log}");
    automatic(BLUR, &server).env(UNCHECKED).env(("MAGICK_ACCEL_DEVICE", "cpu")).assert_builtin();
}

#[test]
fn a_slower_gpu_gets_only_calls_that_name_it() {
    let server = by_default("plain-gpu");
    automatic(BLUR, &server).assert_detours(GETTING_READY);
    server.await_status("0 being prepared for");
    let log = automatic(BLUR, &server).env(UNCHECKED).log();
    assert!(log.starts_with("magick-accel: blur ran on the built-in device"), "{log}");
    Job::new(BLUR).envs(server.as_the_users()).env(("MAGICK_ACCEL_DEVICE", "gpu")).assert_served();
}

#[test]
fn a_server_offers_an_opencl_device_that_is_no_gpu_only_by_name() {
    let server =
        Server::with(|serve| serve.env_remove(opencl().0).env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"));
    Job::new(FUNCTION).envs(server.as_the_users()).assert_builtin();
    Job::new(FUNCTION).env(server.named()).assert_detours("the server has no GPU");
    Job::new(FUNCTION).envs(server.as_the_users()).env(("MAGICK_ACCEL_DEVICE", "pocl")).assert_served();
}

#[test]
fn under_auto_no_client_waits_for_a_start_up_or_a_compilation() {
    for function in ["clCreateContext", "clBuildProgram"] {
        let server = Server::with(|serve| {
            serve.env("OPENCL_DYLIB_PATH", faulty_opencl()).env("MAGICK_ACCEL_CACHE", "/dev/null/none");
            serve.envs([("FAULTY_HANG", function), ("MAGICK_ACCEL_TIMEOUT", "10min")])
        });
        for _ in 0..2 {
            automatic(BLUR, &server).env(opencl()).assert_detours(GETTING_READY);
        }
    }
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
    with("OFF").assert_builtin();
    with("/no/such/socket").assert_detours("there is no server at /no/such/socket");
    with("auto").env(("MAGICK_ACCEL", "off")).assert_logs("switched off");
}

#[test]
fn a_client_that_asks_for_other_devices_keeps_them() {
    let server = Server::start();
    let mut job = Job::new(FUNCTION).envs(server.as_the_users()).env(("POCL_DEVICES", "basic"));
    job.assert_starts_its_own_driver();
    let job = Job::new(FUNCTION).env(server.named());
    job.env(("MAGICK_ACCEL_DEVICE", "no such thing")).assert_detours("no device of the kind asked for");
}
