//! Builds the programs of `c-tests/safety/`, and runs them.

use crate::support::drivers::faulty_opencl;
use crate::support::hosts::{built, host, logging, root, succeed, words};
use crate::support::ways::opencl;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use tempfile::TempDir;

/// One that makes a new image, one that works in place, and one that needs a histogram first.
pub const OPERATIONS: [&str; 3] = ["blur", "function", "equalize"];

pub const SCHEDULES: [&str; 2] = ["cpu", "gpu"];

/// Cuts a scenario's image into a few bands.
pub const SMALL_MEMORY: (&str, &str) = ("MAGICK_ACCEL_MEMORY", "40k");

/// Compiles files of `c-tests/safety/` into `build/safety/NAME`.
pub fn compile(name: &str, files: &[&str], flags: &[String]) -> PathBuf {
    let folder = root().join("build/safety");
    std::fs::create_dir_all(&folder).unwrap();
    let mut command = Command::new("cc");
    command.args(words("-Wall -Wextra -Werror -D_GNU_SOURCE -pthread -Iinclude -o")).arg(folder.join(name));
    succeed(command.args(files.iter().map(|file| format!("c-tests/safety/{file}"))).args(flags).arg("-ldl"));
    folder.join(name)
}

fn program(major: u32) -> &'static Path {
    static PROGRAMS: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
    PROGRAMS[major as usize - 6].get_or_init(|| {
        let library = built("libmagick_accel.so");
        let folder = library.parent().unwrap().display();
        let ours = [
            "-fopenmp".into(),
            "-Wl,--export-dynamic-symbol=scenario_*".into(),
            format!("-Wl,-rpath,{folder}"),
            library.display().to_string(),
        ];
        let flags = [&ours[..], &host(major).flags("cflags"), &host(major).flags("libs")].concat();
        let files = ["scenario.c", "builtin.c", "faults.c", "host.c", "pages.c", "processes.c", "served.c"];
        compile(&format!("scenario{major}"), &files, &flags)
    })
}

/// A command that is killed if it hangs.
pub fn bounded(program: &Path) -> Command {
    let mut command = Command::new("/usr/bin/timeout");
    logging(command.args(["--signal=KILL", "300"]).arg(program));
    command
}

pub struct Scenario {
    pub command: Command,
    caches: Option<TempDir>,
}

impl Scenario {
    /// `arguments` are the scenario's name, the operation, and what else the scenario takes.
    pub fn new(arguments: &str) -> Self {
        Self::on(7, arguments)
    }

    pub fn on(major: u32, arguments: &str) -> Self {
        let mut command = bounded(program(major));
        command.args(words(arguments)).env("OPENCL_DYLIB_PATH", faulty_opencl()).envs([opencl()]);
        // Scenarios count the driver's calls.
        command.env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        // OpenMP's own threads do not survive a fork.
        command.env("OMP_NUM_THREADS", "1");
        Self { command, caches: None }
    }

    pub fn env(mut self, (name, value): (&str, impl AsRef<OsStr>)) -> Self {
        self.command.env(name, value);
        self
    }

    /// Names no OpenCL device, as by default.
    pub fn builtin(mut self) -> Self {
        self.command.env_remove(opencl().0);
        self
    }

    pub fn schedule(self, schedule: &str) -> Self {
        self.env(("MAGICK_ACCEL_SCHEDULE", schedule))
    }

    /// Keeps our cache and PoCL's in `folder`.
    pub fn caches_in(self, folder: &Path) -> Self {
        self.env(("MAGICK_ACCEL_CACHE", folder.join("ours"))).env(("POCL_CACHE_DIR", folder.join("pocl")))
    }

    /// Starts with nothing compiled, which costs seconds.
    pub fn cold(self) -> Self {
        let caches = tempfile::tempdir().unwrap();
        let scenario = self.caches_in(caches.path());
        Self { caches: Some(caches), ..scenario }
    }

    /// Runs it, and returns the log. Nothing else may be printed.
    pub fn passes(self) -> String {
        self.prints("")
    }

    pub fn prints(mut self, expected: &str) -> String {
        let output = self.command.output().unwrap();
        drop(self.caches);
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        let quiet = log.lines().all(|line| line.starts_with("magick-accel: "));
        let last: Vec<_> = log.lines().rev().take(5).collect();
        assert!(output.status.success() && quiet, "{:?}: {}\n{last:#?}", self.command, output.status);
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
        log
    }
}
