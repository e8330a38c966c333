//! The decisions of `MAGICK_ACCEL=auto`. No test reads a clock: on one thread and an empty cache the
//! model's figures are fixed, and where it has learnt a time, the margins are wide.

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use support::hosts::{Host, built, hosts, succeed, words};
use tempfile::TempDir;

const SMALL: &str = "-size 64x64 gradient: -blur 0x2 -resize 50% -equalize";
/// Worth a start-up, but not a compilation.
const MIDDLING: &str = "-size 1000x1000 xc:red -blur 0x10";
/// Worth both.
const LARGE: &str = "-size 2400x2400 xc:red -blur 0x10";

const TOO_SMALL: &str = "too small to start the device for";

/// A machine with a cache of its own.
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
    fn ran(&self) -> bool {
        self.log.iter().any(|line| line.contains(" ran "))
    }

    #[track_caller]
    fn assert_stayed_out(&self, reason: &str) {
        assert!(!reason.is_empty());
        let declined = !self.log.is_empty() && self.log.iter().all(|line| line.contains(" declined: "));
        assert!(declined && self.log[0].contains(reason) && !self.loaded_opencl, "{self:?}");
    }
}

impl Machine {
    fn with(host: &'static Host) -> Self {
        Self { host, folder: TempDir::new().unwrap(), env: Vec::new() }
    }

    fn new() -> Self {
        Self::with(&hosts()[0])
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn programs(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.cache()).into_iter().flatten().map(|entry| entry.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|extension| extension == "bin")).collect()
    }

    fn run_as(&self, mode: &str, arguments: &str) -> Outcome {
        let mut command = self.host.preloaded();
        command.env("MAGICK_ACCEL", mode).env("MAGICK_ACCEL_CACHE", self.cache());
        command.env("MAGICK_ACCEL_DEVICE", "cpu").env("MAGICK_THREAD_LIMIT", "1").env("LD_DEBUG", "files");
        let printed = succeed(command.envs(self.env.clone()).args(words(arguments)).arg("null:"));
        let errors = String::from_utf8_lossy(&printed.stderr);
        Outcome {
            output: String::from_utf8(printed.stdout).unwrap(),
            log: errors.lines().filter(|line| line.starts_with("magick-accel: ")).map(String::from).collect(),
            loaded_opencl: errors.contains("libOpenCL"),
        }
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.run_as("auto", arguments)
    }

    fn warm(&self) {
        let outcome = self.run_as("always", "-size 64x64 xc:red -blur 0x10");
        assert!(outcome.ran() && outcome.loaded_opencl, "{outcome:?}");
    }
}

#[test]
fn a_small_job_does_not_load_opencl() {
    for host in hosts() {
        let mut machine = Machine::with(host);
        machine.run(SMALL).assert_stayed_out(TOO_SMALL);
        assert!(!machine.cache().exists());
        machine.warm();
        machine.run(SMALL).assert_stayed_out(TOO_SMALL);
        machine.env.push(("MAGICK_ACCEL_DEVICE", "gpu".into()));
        machine.run(SMALL).assert_stayed_out(TOO_SMALL);
    }
}

#[test]
fn a_large_job_pays_for_its_own_compilation_except_under_a_time_limit() {
    let limited = format!("-limit time 600 {LARGE}");
    let machine = Machine::new();
    machine.run(&limited).assert_stayed_out("time limit");

    let machine = Machine::new();
    assert!(machine.run(LARGE).ran());
    assert!(machine.run(&limited).ran(), "the program is in the cache now");
}

#[test]
fn a_long_process_starts_the_device_once_the_savings_would_have_paid() {
    let many = format!("-size 200x200 xc:red {}", "-blur 0x10 ".repeat(600));
    let machine = Machine::new();
    let declines_before_running = || {
        let log = machine.run(&many).log;
        let declines = log.iter().take_while(|line| line.contains("too small")).count();
        assert!(log[declines..].iter().all(|line| line.contains("blur ran")), "{log:?}");
        assert!((1..600).contains(&declines), "{declines}");
        declines
    };
    let (cold, warm) = (declines_before_running(), declines_before_running());
    assert!(warm < cold, "{warm} {cold}");
}

#[test]
fn short_processes_warm_the_cache_and_only_one_pays() {
    let machine = Machine::new();
    machine.run(MIDDLING).assert_stayed_out("too small to compile");
    assert!((0..20).any(|_| machine.run(MIDDLING).ran()));
    assert_eq!(machine.programs().len(), 1);

    // As if that process had been killed while it compiled.
    fs::remove_file(&machine.programs()[0]).unwrap();
    let enough_again = (0..6).map(|_| machine.run(MIDDLING));
    enough_again.for_each(|outcome| outcome.assert_stayed_out("too small"));
}

#[test]
fn no_short_process_compiles_for_a_cache_that_would_not_keep_it() {
    let machine = Machine::new();
    fs::create_dir(machine.cache()).unwrap();
    fs::set_permissions(machine.cache(), fs::Permissions::from_mode(0o777)).unwrap();
    (0..6).for_each(|_| machine.run(MIDDLING).assert_stayed_out("too small to compile"));
}

#[test]
fn tight_limits_on_a_cold_cache_work_as_without_us() {
    for host in hosts() {
        for limits in ["-limit time 2", "-limit memory 64MiB -limit map 0 -limit disk 0"] {
            let job = format!("{limits} rgb.pam -blur 0x3 -resize 50% -format %# -write info:");
            let outcome = Machine::with(host).run(&job);
            outcome.assert_stayed_out(TOO_SMALL);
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
    let estimates_with = |body: &str| {
        let mut machine = Machine::new();
        // The host's own ContrastImage calls this for each pixel.
        let text = format!(
            "#include <time.h>\n#include <unistd.h>\nstatic int calls;\n\
             void ConvertRGBToHSB(void) {{ if (!__sync_fetch_and_add(&calls, 1)) {{ {body}; }} }}\n"
        );
        let slow = library(machine.folder.path().join("slow.so"), &text);
        let both = std::env::join_paths([built("libmagick_accel_preload.so"), slow]).unwrap();
        machine.env.push(("LD_PRELOAD", both.into()));
        [(); 2].map(|()| {
            let line = machine
                .run("rgb.pam -interpolate integer -interpolative-resize 200% -contrast")
                .log
                .remove(0);
            line.split("expected: ").nth(1).unwrap().split(' ').next().unwrap().parse::<f64>().unwrap()
        })
    };
    let [before, after] = estimates_with("for (clock_t t = clock(); clock() - t < CLOCKS_PER_SEC / 4;) {}");
    assert!(after > 3.0 * before, "{before} {after}");
    let [before, after] = estimates_with("usleep(250000)");
    assert!(after <= before, "{before} {after}");
}

#[test]
fn a_slow_failure_to_start_is_not_repeated() {
    let mut machine = Machine::new();
    let text = "#include <unistd.h>\nint clGetPlatformIDs(void) { usleep(100000); return -1001; }\n";
    machine.env.push(("OPENCL_DYLIB_PATH", library(machine.folder.path().join("libOpenCL-slow.so"), text)));
    let first = machine.run(LARGE);
    assert!(first.loaded_opencl && first.log[0].contains("no OpenCL device"), "{first:?}");
    machine.run(SMALL).assert_stayed_out("failed to start");
}
