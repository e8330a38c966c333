//! What a caller asks of a run, apart from the plans and the images.

use base::settings::{self, Precision, Schedule, Settings};
use serde::{Deserialize, Serialize};

/// How the caller wants a plan run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Options {
    /// `Fast` applies only to plans that tolerate it.
    pub precision: Precision,
    /// The most CPU threads to keep busy.
    pub threads: Option<usize>,
    /// Whether this is a self-check. Its small image is exempt from the cap on memory, and its kernels are left out of
    /// the times that `magick-accel profile` shows.
    pub is_check: bool,
    /// Overrides the schedule that suits an OpenCL device.
    pub schedule: Option<Schedule>,
    /// Caps the bytes of device memory.
    pub memory: Option<usize>,
    /// Whether to clear each buffer first, since it may hold another client's pixels.
    pub clears_buffers: bool,
}

impl Default for Options {
    fn default() -> Self {
        let Settings { precision, schedule, memory, .. } = *settings::get();
        Self { precision, threads: None, is_check: false, schedule, memory, clears_buffers: false }
    }
}
