//! The environment variables, each with an effect that shows from outside.

use crate::support::hosts::{hosts, succeed, words};
use crate::support::ways::opencl;
use std::path::Path;

/// What a small blur prints under `always` and with the log on, once these variables are applied.
/// An empty value removes its variable.
fn log_with(variables: &[(&str, &str)]) -> String {
    let mut command = hosts()[0].preloaded();
    for &(name, value) in variables {
        match value {
            "" => command.env_remove(name),
            _ => command.env(name, value),
        };
    }
    String::from_utf8(
        succeed(command.args(words("rgb.pam -blur 0x1 -size 8x8 gradient: -delete 0 -edge 1 null:"))).stderr,
    )
    .unwrap()
}

#[track_caller]
fn assert_logs(variables: &[(&str, &str)], expected: &str) {
    let log = log_with(variables);
    assert!(log.contains(expected) && !log.contains("makes no sense"), "{variables:?}: {log}");
}

#[test]
fn the_mode_and_the_log() {
    assert_logs(&[("MAGICK_ACCEL", " Always ")], "blur ran");
    for value in ["auto", "1", "on", "yes", "true", ""] {
        assert_logs(&[("MAGICK_ACCEL", value)], "expected: ");
    }
    for value in ["off", "0", "no", "false"] {
        assert_logs(&[("MAGICK_ACCEL", value)], "switched off");
        assert_eq!(log_with(&[("MAGICK_ACCEL_LOG", value)]), "");
    }
    assert_logs(&[("MAGICK_ACCEL", ""), ("MAGICK_OCL_DEVICE", "OFF")], "switched off");
    assert_eq!(log_with(&[("MAGICK_ACCEL_LOG", "")]), "");
}

#[test]
fn the_device() {
    // PoCL then offers two devices, whose names start with these words.
    let two = ("POCL_DEVICES", "basic pthread");
    assert_logs(&[two, ("MAGICK_ACCEL_DEVICE", "0")], "ran on basic");
    assert_logs(&[two, ("MAGICK_ACCEL_DEVICE", "PThread")], "ran on pthread");
    let only_pocl = ("OCL_ICD_VENDORS", "pocl.icd");
    for name in ["MAGICK_ACCEL_DEVICE", "MAGICK_OCL_DEVICE"] {
        assert_logs(&[only_pocl, (name, "CPU")], "blur ran");
        assert_logs(&[only_pocl, (name, "GPU")], "no OpenCL device of the kind");
    }
}

#[test]
fn how_a_call_runs() {
    // These settings are about an OpenCL device, which has to be named unless it is a GPU.
    let assert_logs = |variables: &[_], expected| assert_logs(&[&[opencl()], variables].concat(), expected);
    assert_logs(&[("MAGICK_ACCEL_PRECISION", "exact")], ", exact,");
    assert_logs(&[("MAGICK_ACCEL_PRECISION", "fast")], ", fast,");
    assert_logs(&[("MAGICK_ACCEL_SCHEDULE", "auto")], " schedule,");
    assert_logs(&[("MAGICK_ACCEL_SCHEDULE", "cpu")], "cpu schedule");
    assert_logs(&[("MAGICK_ACCEL_SCHEDULE", "gpu")], "gpu schedule");
    assert_logs(&[("MAGICK_ACCEL_MEMORY", "512M")], "bands: 1,");
    assert_logs(&[("MAGICK_ACCEL_MEMORY", "1k")], "more memory");
    assert_logs(&[("MAGICK_ACCEL_TIMEOUT", "20.5")], "blur ran");
    assert!(log_with(&[("MAGICK_ACCEL_TIMEOUT", "soon")]).contains("MAGICK_ACCEL_TIMEOUT="));
}

#[test]
fn the_cache_folder() {
    let names = ["MAGICK_ACCEL_CACHE", "MAGICK_OPENCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"];
    let below = ["", "magick-accel", "magick-accel", ".cache/magick-accel"];
    let drivers = tempfile::tempdir().unwrap();
    for (first, below) in below.into_iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        let mut variables: Vec<_> = names[..first].iter().map(|&name| (name, "")).collect();
        variables.push((names[first], folder.path().to_str().unwrap()));
        variables.push(("POCL_CACHE_DIR", drivers.path().to_str().unwrap()));
        variables.push(opencl());
        assert_logs(&variables, "blur ran");
        let is_program = |path: &Path| path.extension().is_some_and(|extension| extension == "bin");
        let mut entries = folder.path().join(below).read_dir().unwrap();
        assert!(entries.any(|entry| is_program(&entry.unwrap().path())), "{}", names[first]);
    }
}
