//! What a caller is told of a sequence of plans, while it runs and afterwards.

use crate::findings::Findings;
use base::settings::{Precision, Schedule};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

/// How far a running sequence has come.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The position of the running plan in its sequence.
    pub link: usize,
    pub rows_done: usize,
    pub rows: usize,
}

/// How a sequence ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub device: String,
    /// Whether the device was the server's.
    pub is_served: bool,
    /// The schedule of the OpenCL device. This is `None` on the built-in device.
    pub schedule: Option<Schedule>,
    /// This is `Fast` if any plan ran in fast precision.
    pub precision: Precision,
    /// The result's width and height.
    pub size: (usize, usize),
    /// The most bands that any plan was cut into.
    pub bands: usize,
    /// The number of results between plans that did not fit on the device, and went through our own memory.
    pub spilled: usize,
    /// The number of excerpts into which an image on disk was cut.
    pub excerpts: usize,
    /// Whether a plan that repeats has stopped early, since nothing changed any more.
    pub has_settled: bool,
    pub elapsed: Duration,
    /// One entry for each plan that finds something, in order.
    pub findings: Vec<Findings>,
}

/// The end of the call's line in the log.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, size: (width, height), bands, spilled, excerpts, .. } = self;
        let precision = if self.precision == Precision::Exact { "exact" } else { "fast" };
        let schedule = match self.schedule {
            Some(Schedule::Cpu) => "cpu schedule",
            Some(Schedule::Gpu) => "gpu schedule",
            None => base::instruction_set().name(),
        };
        let via = if self.is_served { " via server" } else { "" };
        write!(f, "on {device}{via} ({width}x{height}, {precision}, {schedule}, bands: {bands}, ")?;
        for (name, count) in
            [("spilled", spilled), ("streamed", excerpts)].into_iter().filter(|(_, count)| **count > 0)
        {
            write!(f, "{name}: {count}, ")?;
        }
        write!(f, "{:.2} ms)", self.elapsed.as_secs_f64() * 1e3)
    }
}
