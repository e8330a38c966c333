//! Running `profile`, and reading its JSON.

use crate::support::hosts::{Host, built, succeed, words};
use serde_json::Value;
use std::process::{Command, Output};

pub fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

/// `magick-accel profile`, with calls on the device wherever that is possible.
pub fn profile(arguments: &str) -> Command {
    let mut command = Command::new(built("magick-accel"));
    command.arg("profile").args(words(arguments));
    command.env("MAGICK_ACCEL", "always").env("OMP_WAIT_POLICY", "passive");
    command
}

/// The same for a host's command, among the input images.
pub fn convert(options: &str, host: &Host, arguments: &str) -> Command {
    let mut command = profile(options);
    command.arg(host.path()).args(words(arguments)).current_dir(host.inputs());
    command
}

pub struct Report(pub Value);

impl Report {
    /// Runs a `profile --json` that must succeed.
    pub fn of(command: &mut Command) -> Self {
        Self::at_end_of(&succeed(command))
    }

    pub fn at_end_of(output: &Output) -> Self {
        let last = text(&output.stderr).lines().last().unwrap_or_default();
        Self(serde_json::from_str(last).unwrap_or_else(|error| panic!("{error}: {output:?}")))
    }

    pub fn rows(&self) -> &[Value] {
        self.0["rows"].as_array().unwrap()
    }

    /// The only row whose function's name begins so. ImageMagick 6 adds `Channel` to many.
    #[track_caller]
    pub fn row(&self, function: &str) -> &Value {
        let is_it = |row: &&Value| row["function"].as_str().is_some_and(|name| name.starts_with(function));
        let found: Vec<_> = self.rows().iter().filter(is_it).collect();
        assert_eq!(found.len(), 1, "{function} in {:#}", self.0);
        found[0]
    }

    /// The sorted names of the functions, without their endings from `Image` on.
    pub fn functions(&self) -> Vec<&str> {
        let names = self.rows().iter().filter_map(|row| row["function"].as_str()?.split("Image").next());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn advice(&self) -> Vec<&str> {
        self.0["advice"].as_array().unwrap().iter().map(|advice| advice["id"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_adds_up(&self) {
        let sum: f64 = self.rows().iter().map(|row| row["seconds"].as_f64().unwrap()).sum();
        assert!((sum - self.0["seconds"].as_f64().unwrap()).abs() < 1e-6, "{:#}", self.0);
    }
}
