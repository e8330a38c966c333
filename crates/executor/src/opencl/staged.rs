//! How the GPU schedule reaches pixels: they are copied through a little pinned memory, while the kernels of other
//! bands run.
//!
//! A [`TransferPool`] of threads moves the pixels. This thread enqueues each band's kernels as soon as
//! the band's inputs are on their way.

use super::bands::BAND_NANOSECONDS;
use super::job::Job;
use super::replay::{Phase, Placed, Replayer, SharedBuffer, Sweep};
use super::transfers::{Transfer, TransferPool};
use crate::pixels::Pixels;
use base::error::Result;
use driver::QueueSet;
use plans::argument::{Memory, Surface};
use std::ops::Range;

/// Once kernels that take this long have been enqueued, they are waited for before any more are.
const QUEUED_NANOSECONDS: f64 = 2.0 * BAND_NANOSECONDS;

pub(super) struct Staged<'a> {
    job: &'a Job,
    queues: &'a QueueSet,
    replayer: &'a Replayer<'a>,
    /// The bands of each slab.
    slabs: Vec<Vec<Range<usize>>>,
    /// The slab that a survey has left on the device. An image that is one slab is uploaded only once for both
    /// phases.
    uploaded: Option<Slab>,
}

/// The device's buffers for a run of bands whose inputs and output fit it together.
struct Slab {
    sources: Vec<Placed>,
    target: Placed,
}

fn rows_of(bands: &[Range<usize>]) -> Range<usize> {
    bands[0].start..bands[bands.len() - 1].end
}

impl<'a> Staged<'a> {
    pub fn new(job: &'a Job, queues: &'a QueueSet, replayer: &'a Replayer<'a>) -> Result<Self> {
        Ok(Self { job, queues, replayer, slabs: job.staged_slabs()?, uploaded: None })
    }

    fn place(&self, memory: Memory, pixels: &Pixels, rows: Range<usize>) -> Result<Placed> {
        let (buffer, first_row) = match pixels {
            Pixels::Device(image) => (SharedBuffer::Pooled(image.buffer().clone()), 0),
            Pixels::Host(host) => (self.replayer.allocate(rows.len() * host.shape.row_bytes())?, rows.start),
        };
        Ok(Placed { buffer, surface: Surface::packed(memory, pixels.shape(), first_row) })
    }

    fn allocate(&self, bands: &[Range<usize>]) -> Result<Slab> {
        let (job, rows) = (self.job, rows_of(bands));
        let source = |(i, input)| self.place(Memory::Input(i), input, job.source_rows(i, &rows));
        let sources = job.inputs.iter().enumerate().map(source).collect::<Result<_>>()?;
        Ok(Slab { sources, target: self.place(Memory::Output, &job.output, rows)? })
    }

    /// The slab's uploads, in order of the first band that needs each.
    fn uploads<'s>(&'s self, slab: &'s Slab, bands: &[Range<usize>]) -> Vec<Transfer<'s>> {
        let mut uploads = Vec::new();
        for (i, (input, placed)) in self.job.inputs.iter().zip(&slab.sources).enumerate() {
            let Pixels::Host(image) = input else { continue };
            let end = |rows| self.job.source_rows(i, rows).end * image.shape.row_bytes();
            let ends: Vec<usize> = bands.iter().map(end).collect();
            let band = |bytes: &Range<usize>| ends.iter().position(|&end| end > bytes.start).unwrap_or(0);
            uploads.extend(Transfer::split(image, placed, self.job.source_rows(i, &rows_of(bands)), band));
        }
        uploads.sort_by_key(|upload| upload.band);
        uploads
    }

    /// The slab's downloads in order, each with the last band that it waits for.
    fn downloads<'s>(&'s self, slab: &'s Slab, bands: &[Range<usize>]) -> Vec<Transfer<'s>> {
        let Pixels::Host(image) = &self.job.output else { return Vec::new() };
        let band = |bytes: &Range<usize>| {
            bands.partition_point(|rows| rows.end * image.shape.row_bytes() < bytes.end)
        };
        Transfer::split(image, &slab.target, rows_of(bands), band)
    }
}

impl Sweep for Staged<'_> {
    fn bands(&self) -> usize {
        self.slabs.iter().map(Vec::len).sum()
    }

    fn sweep(&mut self, phase: &Phase<'_>) -> Result<()> {
        let Self { job, queues, replayer, .. } = *self;
        for bands in &self.slabs {
            let is_uploaded = self.uploaded.is_some();
            let slab = self.uploaded.take().map_or_else(|| self.allocate(bands), Ok)?;
            slab.sources.iter().chain([&slab.target]).for_each(|placed| replayer.hold(placed.buffer.clone()));
            let uploads = if is_uploaded { Vec::new() } else { self.uploads(&slab, bands) };
            let downloads = if phase.writes_pixels() { self.downloads(&slab, bands) } else { Vec::new() };
            TransferPool::new(job, queues, replayer.watch, uploads, downloads).work_while(|transfers| {
                let mut queued_time = 0.0;
                for (i, rows) in bands.iter().enumerate() {
                    // What has been enqueued cannot be cancelled, so it is kept short.
                    if queued_time > QUEUED_NANOSECONDS {
                        replayer.await_launches()?;
                        queued_time = 0.0;
                    }
                    queued_time += job.row_time() * rows.len() as f64;
                    transfers.await_inputs(i)?;
                    replayer.replay(phase, rows.clone(), &slab.sources, &slab.target)?;
                    transfers.band_enqueued()?;
                    replayer.watch.beat()?;
                }
                Ok(())
            })?;
            replayer.complete()?;
            self.uploaded = (self.slabs.len() == 1 && !phase.writes_pixels()).then_some(slab);
        }
        Ok(())
    }
}
