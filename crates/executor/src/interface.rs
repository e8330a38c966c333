//! What it means to run a sequence of plans, wherever that happens.

use base::error::{Result, ensure};
use base::settings::{Precision, Schedule};
use engine::{Gathered, HostPixels, Options, Pixels};
use plans::Sequence;
use plans::findings::Findings;
use std::fmt;
use std::time::Duration;

/// A sequence's inputs, and its output, which overlaps none of them.
pub type Images = (Vec<Pixels>, Pixels);

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The position of the running plan in its sequence.
    pub step: usize,
    pub rows_done: usize,
    pub rows: usize,
}

/// This is called on the caller's thread, at least once for each plan. It returns false to cancel.
pub type Monitor<'a> = &'a dyn Fn(Progress) -> bool;

/// The monitor of a caller that never cancels.
pub const UNWATCHED: Monitor<'static> = &|_| true;

pub trait Executor {
    /// Runs the plans in order. What lies between two of them does not come back to the caller.
    ///
    /// On success every pixel of the output has been written, and after an error it holds anything.
    /// After `Abandoned` the device may still use whatever was [lendable](HostPixels::lendable), so
    /// the caller must never free that. The executor keeps nothing else.
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report>;
}

/// How a sequence ran.
#[derive(Clone, Debug)]
pub struct Report {
    pub device: String,
    pub schedule: Schedule,
    /// This is `Fast` if any plan ran in fast precision.
    pub precision: Precision,
    /// The result's width and height.
    pub size: (usize, usize),
    /// The most bands that any plan was cut into.
    pub bands: usize,
    /// The results between plans that did not fit on the device, and went through our own memory.
    pub spilled: usize,
    pub elapsed: Duration,
    /// One entry for each plan that finds something, in order.
    pub findings: Vec<Findings>,
}

/// The end of the call's line in the log.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, size: (width, height), bands, spilled, .. } = self;
        let precision = if self.precision == Precision::Exact { "exact" } else { "fast" };
        let schedule = if self.schedule == Schedule::Cpu { "cpu" } else { "gpu" };
        write!(f, "on {device} ({width}x{height}, {precision}, {schedule} schedule, bands: {bands}, ")?;
        if *spilled > 0 {
            write!(f, "spilled: {spilled}, ")?;
        }
        write!(f, "{:.2} ms)", self.elapsed.as_secs_f64() * 1e3)
    }
}

/// Runs a sequence into memory of our own, for a caller whose image must not be left half done.
pub fn gather(
    executor: &dyn Executor,
    sequence: &Sequence,
    inputs: Vec<Pixels>,
    options: Options,
    monitor: Monitor<'_>,
) -> Result<(Gathered, Report)> {
    let run = |output| executor.run(sequence, (inputs, output), options, monitor);
    // SAFETY: an executor fills its output, and keeps it only after `Abandoned`.
    unsafe { Gathered::filled_by(sequence.output(), options.threads, run) }
}

/// Runs a sequence on images that are plain slices of packed rows.
pub fn run_on_bytes(
    executor: &dyn Executor,
    sequence: &Sequence,
    inputs: &[&[u8]],
    options: Options,
) -> Result<(Gathered, Report)> {
    let shapes = sequence.inputs();
    let sizes = shapes.iter().map(|shape| shape.bytes());
    ensure(sizes.eq(inputs.iter().map(|bytes| bytes.len())), "the inputs are not the ones planned")?;
    let pixels = shapes.into_iter().zip(inputs).map(|(shape, bytes)| {
        // SAFETY: the slice holds this shape, and outlives the run. It is only read, and is not lent.
        Pixels::Host(unsafe { HostPixels::new(bytes.as_ptr().cast_mut(), shape.row_bytes() as isize, shape) })
    });
    gather(executor, sequence, pixels.collect(), options, UNWATCHED)
}
