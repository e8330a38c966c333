//! A command line that is compared with the plain host's, whatever becomes of its server.

use crate::support::hosts::{host, succeed, words};
use crate::support::ways::{BUILTIN, opencl};
use std::ffi::OsStr;
use std::process::Command;

/// It works in place, applying it twice would show, and its image takes several of a ring's slots.
pub const FUNCTION: &str =
    "rgb.pam -interpolate integer -interpolative-resize 900x700! -function Polynomial 0.5,0.1";

pub struct Job {
    arguments: Vec<String>,
    pub command: Command,
}

impl Job {
    /// Under `MAGICK_ACCEL=always`, with no self-check, so that there is one run for each call.
    pub fn new(arguments: &str) -> Self {
        let arguments = words(&format!("{arguments} -format %# info:"));
        let mut command = host(7).preloaded();
        command.args(&arguments).env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        Self { arguments, command }
    }

    pub fn env(self, variable: (&str, impl AsRef<OsStr>)) -> Self {
        self.envs([variable])
    }

    pub fn envs<'a>(mut self, variables: impl IntoIterator<Item = (&'a str, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    /// Runs it, checks its result, and returns our lines. One more says whether OpenCL was loaded.
    #[track_caller]
    pub fn log(&mut self) -> String {
        let ours = succeed(self.command.env("LD_DEBUG", "files"));
        let printed = String::from_utf8_lossy(&ours.stderr);
        let log: Vec<_> = printed.lines().filter(|line| line.starts_with("magick-accel: ")).collect();
        assert!(ours.stdout == succeed(host(7).plain().args(&self.arguments)).stdout, "{log:?}");
        format!("{}\n{}", log.join("\n"), if printed.contains("libOpenCL") { "with OpenCL" } else { "" })
    }

    /// The log contains `part`, and the process has loaded no driver.
    #[track_caller]
    pub fn assert_logs(&mut self, part: &str) {
        let log = self.log();
        assert!(log.contains(part) && !log.contains("with OpenCL"), "{log}");
    }

    #[track_caller]
    pub fn assert_served(&mut self) {
        self.assert_logs(" via server (");
    }

    #[track_caller]
    pub fn assert_builtin(&mut self) {
        self.assert_logs(BUILTIN);
    }

    /// The built-in device has done the call, because of `cause`.
    #[track_caller]
    pub fn assert_detours(&mut self, cause: &str) {
        let log = self.log();
        let is_told =
            log.lines().any(|line| line.contains(" goes to the built-in device: ") && line.contains(cause));
        assert!(is_told && log.contains(BUILTIN) && !log.contains("with OpenCL"), "{log}");
    }

    /// With a setting that names an OpenCL device.
    #[track_caller]
    pub fn assert_starts_its_own_driver(&mut self) {
        self.command.envs([opencl()]);
        let log = self.log();
        assert!(
            log.contains(" schedule, ") && !log.contains("via server") && log.contains("with OpenCL"),
            "{log}"
        );
    }
}
