//! The pixel API on a driver that fails or hangs, and the kernels that only it has on Oclgrind.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a call of a C function under its contract")]
#![allow(dead_code, reason = "this binary uses a part of the pixel tests' modules")]

#[path = "pixels/images.rs"]
mod images;
mod support;
#[path = "pixels/sweeps.rs"]
mod sweeps;

use fastrand::Rng;
use images::{Buffer, Place, Samples, defaults, message, ok};
use magick_accel::pixels::*;
use std::ffi::{CString, c_char, c_int, c_long};
use std::process::Command;
use std::ptr::null;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use support::hosts::{succeed, words};
use support::oclgrind;
use support::schedules::{is_child, on_opencl, on_schedules};

/// The start of `struct faulty`, and its faults, in `c-tests/safety/faulty_opencl.h`.
#[repr(C)]
struct Faulty {
    arm: extern "C" fn(c_int, *const c_char, c_long),
    resume: extern "C" fn(),
    struck: AtomicPtr<c_char>,
}
const NONE: c_int = 0;
const FAIL: c_int = 1;
const HANG: c_int = 3;

/// Runs `body` in a child whose OpenCL library is the faulty one.
fn with_faults(settings: &[(&str, &str)], body: impl FnOnce(&Faulty)) {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libfaulty.so");
    if !is_child() {
        let flags = words("-D_GNU_SOURCE -shared -fPIC -pthread c-tests/safety/faulty_opencl.c -ldl -o");
        succeed(Command::new("cc").args(flags).arg(&library));
    }
    // The faults are meant for the test's own calls, and not for the self-check's.
    let own = [("OPENCL_DYLIB_PATH", library.to_str().unwrap()), ("MAGICK_ACCEL_TEST_UNCHECKED", "1")];
    on_opencl(&[settings, &own].concat(), || {
        let path = CString::new(std::env::var("OPENCL_DYLIB_PATH").unwrap()).unwrap();
        let controls =
            unsafe { libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), c"faulty".as_ptr()) };
        body(unsafe { controls.cast::<Faulty>().as_ref() }.unwrap());
    });
}

fn gray(seed: u64) -> Samples {
    Samples::random(&mut Rng::with_seed(seed), 64, 48, MACCEL_U8 | MACCEL_GRAY)
}

fn smooth(from: &Buffer, to: &Buffer) -> maccel_status {
    unsafe { maccel_convolve_rectangle(from.image.0, to.image.0, [1; 9].as_ptr(), 3, 3, 0, null()) }
}

#[test]
fn whichever_call_fails_the_destination_is_untouched() {
    with_faults(&[("MAGICK_ACCEL_MEMORY", "3k")], |faulty| {
        for place in [Place::Strided, Place::Device] {
            let (from, done) = (Buffer::new(&gray(1), Place::Packed), Buffer::new(&gray(2), place));
            ok(smooth(&from, &done));
            let mut failures = 0;
            for nth in 1.. {
                let to = Buffer::new(&gray(2), place);
                (faulty.arm)(FAIL, null(), nth);
                let status = smooth(&from, &to);
                let struck = !faulty.struck.load(SeqCst).is_null();
                (faulty.arm)(NONE, null(), 0);
                assert!([MACCEL_OK, MACCEL_DEVICE_FAILED].contains(&status), "call {nth}: {}", message());
                assert_eq!(to.read(), if status == MACCEL_OK { done.read() } else { gray(2) }, "call {nth}");
                failures += usize::from(status != MACCEL_OK);
                // A success keeps the device in use.
                ok(smooth(&from, &to));
                if !struck {
                    break;
                }
            }
            assert!(failures > 10, "{failures}");
        }
    });
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_download_that_comes_late_writes_nothing() {
    with_faults(&[("MAGICK_ACCEL_TIMEOUT", "3"), ("MAGICK_ACCEL_MEMORY", "3k")], |faulty| {
        let [from, to, resident] =
            [Place::Packed, Place::Packed, Place::Device].map(|place| Buffer::new(&gray(1), place));
        ok(smooth(&from, &resident));
        // By the second band, the first has been computed.
        (faulty.arm)(HANG, c"clEnqueueReadBuffer".as_ptr(), 2);
        assert_eq!(smooth(&from, &to), MACCEL_DEVICE_FAILED);
        assert!(message().contains("did not answer"));
        (faulty.resume)();
        std::thread::sleep(std::time::Duration::from_millis(500));
        assert_eq!((from.read(), to.read()), (gray(1), gray(1)));
        assert_eq!(smooth(&resident, &to), MACCEL_NO_DEVICE);
        // The built-in device takes over, for images that it can reach.
        ok(smooth(&from, &to));
    });
}

#[test]
#[ignore = "slow: it runs on Oclgrind"]
fn the_integer_convolution_keeps_within_its_buffers() {
    let logs = on_schedules(None, &oclgrind::settings(), || {
        let mut random = Rng::with_seed(1);
        let low = [1, 19, 20, 21, 27, 28, 32, 35, 36, 41].map(|width| (width, 5, 3));
        // Each with its matrix's rows. The first is larger than a work-group's tile both ways.
        let others = [(275, 43, 9), (1, 1, 7), (40, 9, 9), (23, 13, 7), (33, 6, 5)];
        for (i, (width, height, rows)) in low.into_iter().chain(others).enumerate() {
            let outputs = [MACCEL_U8, [MACCEL_U8, MACCEL_S16][i % 2]];
            let [from, to] =
                outputs.map(|sample| Samples::random(&mut random, width, height, sample | MACCEL_GRAY));
            let (from, to) = (Buffer::new(&from, Place::Packed), Buffer::new(&to, Place::Packed));
            let k: Vec<i16> = (0..9 * rows).map(|_| if i % 3 == 0 { 1 } else { random.i16(..) }).collect();
            let options = maccel_options { border: i as u32 % 5, ..defaults() };
            ok(unsafe {
                maccel_convolve_rectangle(from.image.0, to.image.0, k.as_ptr(), 9, rows, 0, &options)
            });
        }
    });
    assert_no_complaints(&logs, &["convolve-rectangle"]);
}

/// Each slab's buffers hold only the rows that its plan asks for, so a kernel that reads another is reported.
#[test]
#[ignore = "slow: it runs on Oclgrind"]
fn moving_and_converting_keep_within_their_buffers() {
    let settings = [oclgrind::settings(), vec![("MAGICK_ACCEL_TEST_SLAB_ROWS", "5")]].concat();
    let logs = on_schedules(None, &settings, || {
        sweeps::geometry(20, 7);
        sweeps::conversions(7, 3);
    });
    assert_no_complaints(&logs, &["copy", "orient", "crop", "pad", "convert"]);
}

/// Checks that these operations ran on Oclgrind, and that it had nothing to say.
fn assert_no_complaints(logs: &[String], names: &[&str]) {
    let ran = |text: &str, name: &str| text.contains(&format!("magick-accel: {name} ran on Oclgrind"));
    for log in logs {
        let mut lines = oclgrind::lines(log).filter(|line| !line.starts_with("magick-accel: compiling "));
        assert!(lines.all(|line| names.iter().any(|name| ran(line, name))), "{log}");
        assert!(names.iter().all(|name| ran(log, name)), "{log}");
    }
}
