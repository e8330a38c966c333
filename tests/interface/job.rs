//! A user with a home and a temporary folder of their own, who runs small jobs.

use crate::support::hosts::{built, host, succeed, words};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub struct User(TempDir);

impl User {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn home(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.home().join(name)
    }

    /// The command, in the user's home. `$CONVERT` is a host, and `$IMAGE` an input that is too small for `auto`.
    pub fn accel(&self, arguments: &str) -> Command {
        let mut command = Command::new(built("magick-accel"));
        command.args(words(arguments)).current_dir(self.home()).env_clear().env("PATH", "/usr/bin:/bin");
        command.env("HOME", self.home()).env("TMPDIR", self.home()).env("MAGICK_ACCEL", "always");
        command.env("MAGICK_ACCEL_SERVER", "off").env("OMP_WAIT_POLICY", "passive");
        command.env("CONVERT", host(6).path()).env("IMAGE", host(6).inputs().join("rgb.pam"));
        command
    }

    /// A shell script under `run`.
    pub fn script(&self, lines: &str) -> Command {
        let mut command = self.accel("run sh -ec");
        command.arg(lines);
        command
    }

    /// `convert` with these options after the input.
    pub fn convert(&self, options: &str) -> Command {
        self.script(&format!("exec \"$CONVERT\" \"$IMAGE\" {options}"))
    }

    pub fn stats(&self) -> Value {
        serde_json::from_slice(&succeed(&mut self.accel("stats --json")).stdout).unwrap()
    }
}

pub fn errors(output: &Output) -> &str {
    std::str::from_utf8(&output.stderr).unwrap()
}
