//! Drivers that are damaged, slow, strict or not what they seem.

use crate::job::Machine;
use crate::support::hosts::{built, logging, succeed, words};
use crate::support::parity::bands;
use crate::support::ways::{BUILTIN, opencl};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FUNCTION: &str = "rgb.pam -function Polynomial 0.5,0.1";

fn files(folder: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| if path.is_dir() { files(&path) } else { vec![path] };
    fs::read_dir(folder).unwrap().flat_map(|entry| below(entry.unwrap().path())).collect()
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_file_that_was_cut_short_in_pocls_cache_heals() {
    let mut machine = Machine::on_opencl(7);
    let (pocl, ours) = (machine.folder.path().join("pocl"), machine.folder.path().join("cache"));
    machine.set("POCL_CACHE_DIR", &pocl).assert_logs(FUNCTION, "function ran");
    for (extension, share, keeps_ours) in
        [("so", 0.5, true), ("bc", 0.5, true), ("so", 0.0, false), ("bc", 0.99, false)]
    {
        let damaged: Vec<_> = files(&pocl)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == extension))
            .collect();
        assert!(!damaged.is_empty());
        for file in damaged.iter().map(|path| fs::File::options().write(true).open(path).unwrap()) {
            file.set_len((file.metadata().unwrap().len() as f64 * share) as u64).unwrap();
        }
        if !keeps_ours {
            fs::remove_dir_all(&ours).unwrap();
        }
        machine.assert_logs(FUNCTION, "function ran");
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_compilation_that_was_given_up_on_waits_for_warm() {
    let mut machine = Machine::odd(7, "stuck");
    machine.set("MAGICK_ACCEL_TIMEOUT", "1s").assert_logs(FUNCTION, "did not answer");
    machine.assert_logs(FUNCTION, "was given up on");
    machine.set("MAGICK_ACCEL_TIMEOUT", "1.5s").assert_logs(FUNCTION, "did not answer");
    assert!(machine.set("ODD", "").command("warm function").1);
    machine.assert_logs(FUNCTION, "function ran");
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_driver_that_is_busy_on_its_own_threads_is_not_hung() {
    let mut machine = Machine::odd(7, "");
    machine.assert_logs(FUNCTION, "function ran");
    machine.set("ODD", "threaded").set("MAGICK_ACCEL_TIMEOUT", "1").assert_logs(FUNCTION, "function ran");
}

#[test]
#[ignore = "slow: it tests a driver"]
fn auto_never_uses_a_software_renderer() {
    let mut machine = Machine::odd(7, "llvmpipe");
    machine.assert_logs(FUNCTION, "function ran on llvmpipe");
    machine.set("MAGICK_ACCEL", "auto").set("MAGICK_THREAD_LIMIT", "1");
    assert!(machine.assert_logs("-size 900x900 xc:red -blur 0x10", "software renderer").contains(BUILTIN));
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_child_whose_parent_used_opencl_itself_gets_the_builtin_device_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("forked");
    let flags = "-Wall -Wextra -Werror -Iinclude c-tests/trust/forked.c -l:libOpenCL.so.1 -ldl -o";
    succeed(Command::new("cc").args(words(flags)).arg(&program));
    for when in ["before", "after"] {
        let mut command = Command::new(&program);
        let output = succeed(logging(command.arg(built("libmagick_accel.so")).arg(when).envs([opencl()])));
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(
            log.contains("before this process was forked")
                && log.contains(BUILTIN)
                && output.stdout.is_empty(),
            "{log}"
        );
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn each_kernels_own_limit_on_groups_is_kept() {
    let mut machine = Machine::odd(7, "narrow");
    let log = machine.set("MAGICK_ACCEL_SCHEDULE", "gpu").log("rgb.pam -blur 0x2 -equalize -despeckle");
    assert_eq!(log.matches(" ran on ").count(), 3, "{log}");
}

#[test]
#[ignore = "slow: it tests a driver"]
fn no_host_memory_is_wrapped_twice() {
    let machine = Machine::odd(7, "strict");
    for offset in ["+0+0", "+7+9", "-7+0"] {
        let job = format!("rgba.pam ( +clone ) -geometry {offset} -compose Multiply -composite");
        machine.assert_logs(&job, "composite ran");
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn an_unknown_driver_gets_one_queue() {
    let mut machine = Machine::odd(7, "stranger");
    let log = machine.set("MAGICK_ACCEL_SCHEDULE", "gpu").set("MAGICK_ACCEL_MEMORY", "600k").log(FUNCTION);
    assert!(bands(&log) > 1, "{log}");
}

#[test]
#[ignore = "slow: it tests a driver"]
fn launches_follow_the_measured_speed() {
    const JOB: &str = "rgb.pam -interpolate integer -interpolative-resize 300% -function Polynomial 0.5,0.1";
    let mut machine = Machine::odd(7, "slow-gpu");
    machine.set("MAGICK_ACCEL_TEST_UNCHECKED", "1");
    // The kernels take milliseconds, and seem to take seconds.
    let (unmeasured, measured) = (bands(&machine.log(JOB)), bands(&machine.log(JOB)));
    assert!(measured > 3 * unmeasured, "{unmeasured} {measured}");
    machine.set("MAGICK_ACCEL", "auto").assert_logs(JOB, BUILTIN);
}
