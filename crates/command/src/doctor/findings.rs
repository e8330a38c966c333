//! What the doctor has found so far. The names of the fields and of the levels are public, as `doctor --help` lists them.

use driver::Device;
use serde::Serialize;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) const FAILING_DRIVER: &str =
    "install the library that the error names, or put the driver's own copy of it in LD_PRELOAD";

pub(super) const OTHER_DEVICE: &str =
    "choose another device with MAGICK_ACCEL_DEVICE, or set MAGICK_ACCEL=off";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Level {
    Info,
    /// A check has passed.
    Ok,
    /// Something may cost speed.
    Note,
    Problem,
}

#[derive(Serialize)]
pub(super) struct Finding {
    section: String,
    level: Level,
    /// The path of the ImageMagick that it is about.
    host: Option<String>,
    text: String,
    remedy: Option<String>,
}

#[derive(Default)]
pub(super) struct Doctor {
    /// Whether findings are printed as they are made. Some checks take seconds.
    pub prints: bool,
    pub findings: Vec<Finding>,
    section: String,
    /// The host that is being checked.
    pub host: Option<String>,
    /// The socket of the server that jobs would use.
    pub server: Option<PathBuf>,
    /// The OpenCL device that they would use.
    pub device: Option<Arc<Device>>,
}

impl Doctor {
    pub(super) fn problems(&self) -> usize {
        self.findings.iter().filter(|finding| finding.level == Level::Problem).count()
    }

    pub(super) fn section(&mut self, title: &str) {
        if self.prints {
            println!("\n{title}");
        }
        self.section = title.to_lowercase();
    }

    pub(super) fn info(&mut self, what: impl Display) {
        self.add(Level::Info, what.to_string(), None);
    }

    pub(super) fn passed(&mut self, what: impl Display) {
        self.add(Level::Ok, what.to_string(), None);
    }

    pub(super) fn note(&mut self, what: impl Display, remedy: impl Display) {
        self.add(Level::Note, what.to_string(), Some(remedy.to_string()));
    }

    pub(super) fn problem(&mut self, what: impl Display, remedy: impl Display) {
        self.add(Level::Problem, what.to_string(), Some(remedy.to_string()));
    }

    fn add(&mut self, level: Level, text: String, remedy: Option<String>) {
        if self.prints {
            let indent = if self.host.is_some() { "    " } else { "  " };
            let label = match level {
                Level::Info | Level::Ok => "",
                Level::Note => "note: ",
                Level::Problem => "PROBLEM: ",
            };
            println!("{indent}{label}{}", text.replace('\n', &format!("\n{indent}")));
            remedy.iter().for_each(|remedy| println!("{indent}  remedy: {remedy}"));
        }
        self.findings.push(Finding {
            section: self.section.clone(),
            level,
            host: self.host.clone(),
            text,
            remedy,
        });
    }
}
