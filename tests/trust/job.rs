//! A command line on one host, with a cache of its own.

use crate::support::drivers::driver;
use crate::support::hosts::{Host, built, host, logging, succeed, words};
use crate::support::ways::opencl;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

pub struct Machine {
    pub host: &'static Host,
    pub folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
    /// Libraries that are loaded ahead of the host's, with us and without.
    pub preloads: Vec<PathBuf>,
}

impl Machine {
    pub fn new(major: u32) -> Self {
        let folder = TempDir::new().unwrap();
        let variables = vec![("MAGICK_ACCEL_CACHE", folder.path().join("cache").into())];
        Self { host: host(major), folder, variables, preloads: Vec::new() }
    }

    /// One whose settings name an OpenCL device.
    pub fn on_opencl(major: u32) -> Self {
        let mut machine = Self::new(major);
        machine.set(opencl().0, opencl().1);
        machine
    }

    /// One whose driver has these oddities of `c-tests/drivers/odd.c`.
    pub fn odd(major: u32, oddities: &str) -> Self {
        let mut machine = Self::on_opencl(major);
        machine.set("OPENCL_DYLIB_PATH", driver("odd")).set("ODD", oddities);
        machine
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        self.variables.clone()
    }

    pub fn plain(&self) -> Command {
        let mut command = self.host.plain();
        command.env("LD_PRELOAD", std::env::join_paths(&self.preloads).unwrap());
        command
    }

    pub fn preloaded(&self) -> Command {
        let libraries = [&[built("libmagick_accel_preload.so")], &self.preloads[..]].concat();
        let mut command = self.host.plain();
        logging(&mut command)
            .env("LD_PRELOAD", std::env::join_paths(libraries).unwrap())
            .envs(self.variables());
        command
    }

    /// Runs a job with and without us, checks that the results are the same, and returns what we printed.
    #[track_caller]
    pub fn log(&self, job: &str) -> String {
        let arguments = words(&format!("{job} -format '%# %[histogram:*]' info:"));
        let (ours, theirs) =
            (succeed(self.preloaded().args(&arguments)), succeed(self.plain().args(&arguments)));
        let log = String::from_utf8(ours.stderr).unwrap();
        assert!(ours.stdout == theirs.stdout && !ours.stdout.is_empty(), "{job}: {log}");
        assert!(log.lines().all(|line| line.starts_with("magick-accel: ")), "{job}: {log}");
        log
    }

    #[track_caller]
    pub fn assert_logs(&self, job: &str, part: &str) -> String {
        let log = self.log(job);
        assert!(log.lines().next().is_some_and(|line| line.contains(part)), "{job}: {log}");
        log
    }

    /// What the `magick-accel` command prints, and whether it succeeded.
    pub fn command(&self, arguments: &str) -> (String, bool) {
        let mut command = Command::new(built("magick-accel"));
        command.args(words(arguments)).arg("--host").arg(self.host.path()).envs(self.variables());
        let output = command.output().unwrap();
        (String::from_utf8(output.stdout).unwrap(), output.status.success())
    }
}
