//! Compiling ahead of time.

use crate::arguments::{RGB, answered, buffer, refused};
use crate::images::{Buffer, Place, Samples, defaults, ok};
use crate::operations::{Ends, OPERATIONS};
use crate::support::schedules::{on_opencl, on_schedules, with_settings};
use crate::sweeps;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::collections::BTreeSet;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::ptr::null;

const WARMED: &str = "warmed\n";

fn warm(format: maccel_format, operations: &str, options: *const maccel_options) -> maccel_status {
    unsafe { maccel_warm(format, CString::new(operations).unwrap().as_ptr(), options) }
}

/// Our programs and PoCL's kernels, anywhere under a folder.
fn compiled(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| if path.is_dir() { compiled(&path) } else { [path].into() });
    found.filter(|path| path.extension().is_some_and(|ending| ending == "bin" || ending == "so")).collect()
}

#[test]
#[ignore = "slow: it tests a driver"]
fn an_empty_cache_gets_what_was_asked_for_and_later_calls_add_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let (ours, pocls) = (path("ours"), path("pocl"));
    let log = on_opencl(&[("MAGICK_ACCEL_CACHE", &ours), ("POCL_CACHE_DIR", &pocls)], || {
        let ours = PathBuf::from(std::env::var("MAGICK_ACCEL_CACHE").unwrap());
        ok(warm(RGB, "convert, crop", null()));
        let warmed = compiled(ours.parent().unwrap());
        // The third program is the self-check's.
        assert_eq!(compiled(&ours).len(), 3);
        eprint!("{WARMED}");
        sweeps::conversions(7, 20);
        let [from, to] = [(300, 200), (9, 5)].map(|(width, height)| buffer(width, height, RGB));
        ok(unsafe { maccel_crop(from.image.0, to.image.0, 3, 4, null()) });
        assert_eq!(compiled(ours.parent().unwrap()), warmed);
    });
    if let Some((before, after)) = log.as_ref().map(|log| log.split_once(WARMED).unwrap()) {
        assert!(before.contains("magick-accel: compiling the reformat program for "), "{before}");
        assert!(after.contains("crop ran on") && !after.contains("compiling"), "{after}");
    }
}

/// PoCL's first launch of a kernel in a process is in the log even if the cache is full. So the formats are
/// those that other tests compile for anyway.
fn assert_each_operation_is_covered(schedule: &str, format: maccel_format) {
    let logs = on_schedules(Some(schedule), &[], || {
        let buffer = |side, format| {
            Buffer::new(&Samples::random(&mut Rng::with_seed(1), side, 50, format), Place::Device)
        };
        let [from, to, small] = [90, 90, 33].map(|width| buffer(width, format));
        let overlays =
            [MACCEL_RGB, MACCEL_RGBA, MACCEL_GRAY].map(|layout| buffer(20, format & 0xf00 | layout));
        for operation in &OPERATIONS {
            ok(warm(format, operation.name, null()));
            eprint!("{WARMED}");
            let to = if operation.name == "resize" { &small } else { &to };
            for overlay in &overlays {
                let (from, to, overlay) = (from.image.0, to.image.0, overlay.image.0);
                ok(operation.call_as_usual(Ends { from, to, overlay, options: null() }));
            }
            eprintln!("done");
        }
        for sample in [MACCEL_U8, MACCEL_S16, MACCEL_F32] {
            ok(warm(sample | MACCEL_GRAY, "orient pad", null()));
        }
        eprint!("{WARMED}");
        sweeps::geometry(12, 20);
        eprintln!("done");
    });
    for log in logs {
        let calls: Vec<_> =
            log.split(WARMED).skip(1).map(|rest| rest.split_once("done\n").unwrap().0).collect();
        assert_eq!(calls.len(), OPERATIONS.len() + 1);
        for lines in calls {
            assert!(
                lines.lines().count() >= 3 && lines.lines().all(|line| line.contains(" ran on ")),
                "{lines}"
            );
        }
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn no_operation_on_bytes_compiles_after_it_is_warmed() {
    assert_each_operation_is_covered("cpu", RGB);
}

#[test]
#[ignore = "slow: it tests a driver"]
fn no_operation_on_floats_compiles_after_it_is_warmed() {
    assert_each_operation_is_covered("gpu", MACCEL_F32 | MACCEL_RGBA);
}

#[test]
fn null_stands_for_all_that_the_format_and_the_options_allow() {
    let log = with_settings(&[], || {
        ok(unsafe { maccel_warm(MACCEL_S16 | MACCEL_RGB, null(), null()) });
        // Of these four, only the copy takes no options.
        ok(unsafe {
            maccel_warm(MACCEL_S16 | MACCEL_RGB, null(), &maccel_options { channels: 1, ..defaults() })
        });
    });
    if let Some(log) = log {
        let ran = log.lines().filter_map(|line| line.strip_prefix("magick-accel: ")?.split_once(" ran on "));
        assert_eq!(ran.map(|parts| parts.0).collect::<Vec<_>>(), ["copy", "orient", "crop", "pad", "copy"]);
    }
}

/// With acceleration off, a sound call gets as far as looking for the device.
#[test]
fn every_operation_has_a_name_and_wrong_arguments_are_refused() {
    with_settings(&[("MAGICK_ACCEL", "off")], || {
        let header = include_str!("../../include/magick_accel.h").split("maccel_status maccel_");
        let functions = header.filter_map(|rest| Some(rest.split_once("(const maccel_image *source")?.0));
        let logged = ["unsharp", "noise", "gaussian-blur"];
        let names: Vec<_> = functions.chain(logged).collect();
        assert!(names.len() > OPERATIONS.len() + logged.len());
        for name in names {
            answered(warm(MACCEL_U8 | MACCEL_GRAY, name, null()), MACCEL_NO_DEVICE, "off");
        }
        answered(unsafe { maccel_warm(RGB, null(), null()) }, MACCEL_NO_DEVICE, "off");
        refused(warm(RGB, "blur smudge", null()), "operations has \"smudge\", which is not one of: copy ");
        refused(warm(RGB, &"é".repeat(999), null()), "blend dissolve");
        refused(warm(RGB, " , ", null()), "operations is empty");
        refused(warm(MACCEL_RGB, "blur", null()), "format");
        refused(
            warm(RGB, "convolve_rectangle", null()),
            "format is MACCEL_U8 | MACCEL_RGB, which convolve_rectangle",
        );
        refused(warm(RGB, "blur", &maccel_options { precision: 3, ..defaults() }), "options.precision");
        answered(
            warm(RGB, "crop", &maccel_options { channels: 1, ..defaults() }),
            MACCEL_UNSUPPORTED,
            "options.channels",
        );
    });
}
