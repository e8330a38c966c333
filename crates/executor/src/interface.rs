//! What it means to run a sequence of plans, wherever that happens.

use crate::pixels::{Gathered, HostPixels, Pixels};
use base::error::{Result, ensure};
use plans::{Options, Progress, Report, Sequence};

/// A sequence's inputs and its output. The output overlaps none of the inputs.
pub type Images = (Vec<Pixels>, Pixels);

/// This is called on the caller's thread, at least once for each plan. It returns false to cancel.
pub type Monitor<'a> = &'a dyn Fn(Progress) -> bool;

/// The monitor of a caller that never cancels.
pub const UNWATCHED: Monitor<'static> = &|_| true;

/// # Safety
/// An implementation must only read the inputs, and must keep every promise of [`Self::run`]. [`gather`] relies on
/// those when it treats the output as initialised memory, and callers do when they free their images.
pub unsafe trait Executor {
    /// Runs the plans in order. The caller gets only the last result, and none of the images between two plans.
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
    // SAFETY: the trait demands that an executor fills its output, and keeps it only after `Abandoned`.
    unsafe { Gathered::filled_by(sequence.output(), options.threads, run) }
}

/// Runs a sequence on images that are plain slices of packed rows. The slices are copied first, because
/// [`HostPixels`] allow writing.
pub fn run_on_bytes(
    executor: &dyn Executor,
    sequence: &Sequence,
    inputs: &[&[u8]],
    options: Options,
) -> Result<(Gathered, Report)> {
    let shapes = sequence.inputs();
    let sizes = shapes.iter().map(|shape| shape.bytes());
    ensure(sizes.eq(inputs.iter().map(|bytes| bytes.len())), "the inputs are not the ones planned")?;
    let mut copies: Vec<Vec<u8>> = inputs.iter().map(|bytes| bytes.to_vec()).collect();
    let pixels = shapes.into_iter().zip(&mut copies).map(|(shape, bytes)| {
        // SAFETY: the copy holds this shape, and outlives the run. It is not lendable, so no executor keeps it.
        Pixels::Host(unsafe { HostPixels::new(bytes.as_mut_ptr(), shape.row_bytes() as isize, shape) })
    });
    gather(executor, sequence, pixels.collect(), options, UNWATCHED)
}
