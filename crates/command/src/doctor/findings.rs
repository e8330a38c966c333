//! What the doctor has found so far, and how it prints a problem or a note.

use driver::Device;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) const FAILING_DRIVER: &str =
    "install the library that the error names, or put the driver's own copy of it in LD_PRELOAD";

pub(super) const OTHER_DEVICE: &str =
    "choose another device with MAGICK_ACCEL_DEVICE, or set MAGICK_ACCEL=off";

#[derive(Default)]
pub(super) struct Doctor {
    pub problems: usize,
    /// The socket of the server that jobs would use.
    pub server: Option<PathBuf>,
    /// The OpenCL device that they would use.
    pub device: Option<Arc<Device>>,
}

impl Doctor {
    pub(super) fn problem(&mut self, what: impl Display, remedy: impl Display) {
        self.problems += 1;
        println!("  PROBLEM: {what}\n    remedy: {remedy}");
    }
}

/// Prints something that may cost speed, but does not count as a problem.
pub(super) fn note(what: impl Display, remedy: impl Display) {
    println!("  note: {what}\n    remedy: {remedy}");
}
