//! What it means to run a sequence of plans, wherever that happens.

use base::error::{Result, ensure};
use engine::{Gathered, HostPixels, Options, Pixels, Progress, Report};
use plans::Sequence;

/// A sequence's inputs, and its output, which overlaps none of them.
pub type Images = (Vec<Pixels>, Pixels);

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
