//! The decisions of default settings. No test reads a clock: on one thread and an empty cache the model's figures are
//! fixed, and where it has learnt a time, the margins are wide.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use support::cache::apart_from_counts;
use support::hosts::{Host, built, hosts, succeed, words};
use support::ways::{BUILTIN, opencl};
use tempfile::TempDir;

const SMALL: &str = "-size 32x32 gradient: -blur 0x1 -resize 50% -equalize";
const LARGE: &str = "-size 1000x1000 xc:red -blur 0x10";

/// A machine with a cache of its own. It has PoCL, as CI does.
struct Machine {
    host: &'static Host,
    folder: TempDir,
    env: Vec<(&'static str, PathBuf)>,
}

#[derive(Debug)]
struct Outcome {
    output: String,
    log: Vec<String>,
    loaded_opencl: bool,
}

impl Outcome {
    #[track_caller]
    fn assert_builtin(&self) {
        assert!(self.log.iter().any(|line| line.contains(BUILTIN)) && !self.loaded_opencl, "{self:?}");
    }

    #[track_caller]
    fn assert_stayed_out(&self) {
        let declined = !self.log.is_empty() && self.log.iter().all(|line| line.contains(" declined: "));
        assert!(declined && !self.loaded_opencl, "{self:?}");
    }
}

impl Machine {
    fn with(host: &'static Host) -> Self {
        Self { host, folder: TempDir::new().unwrap(), env: Vec::new() }
    }

    fn new() -> Self {
        Self::with(&hosts()[0])
    }

    fn set(mut self, (name, value): (&'static str, &str)) -> Self {
        self.env.push((name, value.into()));
        self
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut command = self.host.preloaded();
        command.env_remove("MAGICK_ACCEL").env("MAGICK_ACCEL_CACHE", self.cache());
        command.env("MAGICK_THREAD_LIMIT", "1").env("LD_DEBUG", "files");
        let printed = succeed(command.envs(self.env.clone()).args(words(arguments)).arg("null:"));
        let errors = String::from_utf8_lossy(&printed.stderr);
        Outcome {
            output: String::from_utf8(printed.stdout).unwrap(),
            log: errors.lines().filter(|line| line.starts_with("magick-accel: ")).map(String::from).collect(),
            loaded_opencl: errors.contains("libOpenCL"),
        }
    }
}

#[test]
fn a_small_job_touches_no_driver_and_caches_only_its_counts() {
    for host in hosts() {
        for machine in [Machine::with(host), Machine::with(host).set(opencl())] {
            machine.run(SMALL).assert_stayed_out();
            assert!(apart_from_counts(&machine.cache()).is_empty());
        }
    }
}

#[test]
fn the_first_command_runs_with_no_driver_and_even_with_no_cache() {
    for host in hosts() {
        Machine::with(host).run(LARGE).assert_builtin();
        Machine::with(host).set(("MAGICK_ACCEL_CACHE", "/dev/null/none")).run(LARGE).assert_builtin();
    }
}

#[test]
fn only_a_setting_that_names_an_opencl_device_loads_a_driver() {
    for setting in [
        ("MAGICK_ACCEL", "always"),
        ("MAGICK_ACCEL_DEVICE", "builtin"),
        ("MAGICK_ACCEL_DEVICE", " CPU"),
        ("MAGICK_ACCEL_SCHEDULE", "gpu"),
        ("MAGICK_ACCEL_SERVER", "/no/such/socket"),
        ("MAGICK_OCL_DEVICE", "CPU"),
    ] {
        Machine::new().set(setting).run(LARGE).assert_builtin();
    }
    for setting in
        [("MAGICK_ACCEL_DEVICE", "pocl"), ("MAGICK_ACCEL_DEVICE", "0"), ("MAGICK_OCL_DEVICE", "true")]
    {
        let outcome = Machine::new().set(setting).run(LARGE);
        assert!(outcome.loaded_opencl && outcome.log[0].contains("cpu schedule"), "{outcome:?}");
    }
}

#[test]
fn a_named_device_that_is_missing_leaves_the_call_to_the_builtin_one_and_says_why() {
    for (settings, cause) in [
        ([("MAGICK_ACCEL_DEVICE", "gpu"), ("OCL_ICD_VENDORS", "pocl.icd")], "no OpenCL device of the kind"),
        ([("MAGICK_OCL_DEVICE", "true"), ("OCL_ICD_VENDORS", "/none")], "no OpenCL device"),
    ] {
        let log = settings.into_iter().fold(Machine::new(), Machine::set).run(LARGE).log;
        assert!(
            log[0].contains(&format!("blur goes to the built-in device: {cause}"))
                && log[1].contains(BUILTIN),
            "{log:?}"
        );
    }
}

#[test]
fn no_driver_is_started_under_a_time_limit() {
    Machine::new().set(opencl()).run(&format!("-limit time 600 {LARGE}")).assert_builtin();
}

#[test]
fn without_a_cache_a_long_process_makes_the_check_once_its_savings_would_have_paid() {
    let many = format!("-size 100x100 xc:red {}", "-blur 0x4 ".repeat(60));
    let log = Machine::new().set(("MAGICK_ACCEL_CACHE", "/dev/null/none")).run(&many).log;
    let declines = log.iter().take_while(|line| line.contains(" declined: ")).count();
    assert!(
        (1..60).contains(&declines) && log[declines..].iter().all(|line| line.contains(BUILTIN)),
        "{log:?}"
    );
    assert!(log[declines - 1].contains("whose verdict the cache folder cannot keep"), "{log:?}");
    assert!(!log.concat().contains("warm"), "{log:?}");
}

#[test]
fn tight_limits_on_a_cold_cache_work_as_without_us() {
    for host in hosts() {
        for limits in ["-limit time 20", "-limit memory 64MiB -limit map 0 -limit disk 0"] {
            let job = format!("{limits} rgb.pam -blur 0x3 -resize 50% -format %# -write info:");
            let outcome = Machine::with(host).run(&job);
            outcome.assert_builtin();
            let plain = succeed(host.plain().args(words(&job)).arg("null:"));
            assert_eq!(outcome.output.as_bytes(), plain.stdout);
        }
    }
}

fn library(path: PathBuf, text: &str) -> PathBuf {
    let source = path.with_extension("c");
    fs::write(&source, text).unwrap();
    succeed(Command::new("cc").args(words("-Wall -Wextra -Werror -shared -fPIC -o")).args([&path, &source]));
    path
}

#[test]
fn the_estimate_follows_a_host_that_computes_for_long_but_not_one_that_waits() {
    let runs_next_time = |body: &str| {
        let mut machine = Machine::new().set(support::ways::baseline());
        // The host's own ContrastImage calls this for each pixel.
        let text = format!(
            "#include <time.h>\n#include <unistd.h>\nstatic int calls;\n\
             void ConvertRGBToHSB(void) {{ if (!__sync_fetch_and_add(&calls, 1)) {{ {body}; }} }}\n"
        );
        let slow = library(machine.folder.path().join("slow.so"), &text);
        let both = std::env::join_paths([built("libmagick_accel_preload.so"), slow]).unwrap();
        machine.env.extend([("LD_PRELOAD", both.into()), ("MAGICK_ACCEL_TEST_UNCHECKED", "1".into())]);
        // On the baseline, our kernel is expected to be about as fast as the host, so the first call stays there.
        let [first, second] = [(); 2].map(|()| machine.run("rgb.pam -contrast").log.remove(0));
        assert!(first.contains("contrast declined: "), "{first}");
        second.contains(BUILTIN)
    };
    assert!(runs_next_time("for (clock_t t = clock(); clock() - t < CLOCKS_PER_SEC / 4;) {}"));
    assert!(!runs_next_time("usleep(250000)"));
}
