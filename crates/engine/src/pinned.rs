//! Moving pixels between the device and the host's own pixel caches, with no staging copy.
//!
//! That needs the cache to be pinned. [`pages::pins`] decides when that pays.

use crate::job::Job;
use crate::pixels::Pixels;
use crate::replay::Placed;
use base::error::Result;
use base::settings::Schedule;
use driver::{Event, QueueSet};
use pages::pins::{self, Lease, Unpin};
use process::watchdog::{self, Watch};
use std::ops::Range;
use std::sync::Arc;

/// The addresses of a job's pinned images. Drop this only once the device is done with the job.
#[derive(Default)]
pub(crate) struct Pins {
    inputs: Vec<Option<(usize, Lease)>>,
    output: Option<(usize, Lease)>,
}

impl Pins {
    /// Call this on a driver thread.
    pub fn of(job: &Job) -> Self {
        // Other drivers may copy the memory that they are asked to pin.
        if job.capabilities().schedule != Schedule::Gpu || !job.context.device.overlaps_transfers() {
            return Self::default();
        }
        let pin = |block: Range<usize>| -> Option<Unpin> {
            // SAFETY: a block is not freed before its pin has ended.
            let pinned = unsafe { job.context.pin(block.start as *mut u8, block.len()) }.ok()?;
            // Holding the context keeps its address from being another driver's.
            let held = (pinned, job.context.clone());
            Some(Box::new(|| {
                // Only a driver thread may drop this, and none may wait for a driver that has hung.
                let held = std::mem::ManuallyDrop::new(held);
                if held.1.queues.is_closed() {
                    return false;
                }
                let unpin = move || {
                    drop(std::mem::ManuallyDrop::into_inner(held));
                    Ok(())
                };
                watchdog::call(unpin).is_ok()
            }))
        };
        let lease = |pixels: &Pixels| {
            let Pixels::Host(image) = pixels else { return None };
            let addresses = image.lendable_addresses()?;
            Some((addresses.start, pins::lease(addresses, Arc::as_ptr(&job.context) as usize, pin)?))
        };
        Self { inputs: job.inputs.iter().map(lease).collect(), output: lease(&job.output) }
    }

    pub fn input(&self, number: usize) -> Option<usize> {
        self.inputs.get(number)?.as_ref().map(|pin| pin.0)
    }

    pub fn output(&self) -> Option<usize> {
        self.output.as_ref().map(|pin| pin.0)
    }

    fn leases(&self) -> impl Iterator<Item = &Lease> {
        self.inputs.iter().chain([&self.output]).flatten().map(|pin| &pin.1)
    }

    pub fn count(&self) -> usize {
        self.leases().count()
    }

    pub fn are_intact(&self) -> bool {
        self.leases().all(Lease::is_intact)
    }
}

/// The transfers of one slab's pinned images. They take no thread, since there is nothing to copy.
pub(crate) struct PinnedTransfers<'a> {
    job: &'a Job,
    queues: &'a QueueSet,
    pins: &'a Pins,
    /// For each input, the rows that have been sent.
    sent: Vec<Option<Range<usize>>>,
    /// The transfers that are under way. A download has the row that it ends at.
    pending: Vec<(Event, Option<usize>)>,
}

impl<'a> PinnedTransfers<'a> {
    pub fn new(job: &'a Job, queues: &'a QueueSet, pins: &'a Pins) -> Self {
        Self { job, queues, pins, sent: vec![None; job.inputs.len()], pending: Vec::new() }
    }

    /// Sends what the slab's output `rows` read and the device still lacks, and makes later kernels wait for it.
    pub fn upload(&mut self, rows: &Range<usize>, sources: &[Placed]) -> Result<()> {
        for (i, placed) in sources.iter().enumerate() {
            let Some(start) = self.pins.input(i) else { continue };
            let (needed, row) = (self.job.source_rows(i, rows), self.job.outline.inputs[i].row_bytes());
            let sent = self.sent[i].replace(needed.clone()).unwrap_or(needed.start..needed.start);
            // The rows grow upwards too, where a plan mirrors its input.
            for part in
                [needed.start..sent.start, sent.end..needed.end].into_iter().filter(|part| !part.is_empty())
            {
                let (offset, from) =
                    ((part.start - placed.surface.first_row as usize) * row, start + part.start * row);
                // SAFETY: the rows are within the image, which is lendable and which nobody writes.
                let event =
                    unsafe { self.queues.upload.write(&placed.buffer, offset, from as _, part.len() * row)? };
                self.queues.upload.flush()?;
                self.queues.compute.after(&event)?;
                self.pending.push((event, None));
            }
        }
        Ok(())
    }

    /// Fetches `rows` of the output, once the kernels that have been enqueued are done.
    pub fn download(&mut self, rows: &Range<usize>, target: &Placed) -> Result<()> {
        let Some(start) = self.pins.output() else { return Ok(()) };
        let (QueueSet { compute, download, .. }, row) = (self.queues, self.job.outline.output.row_bytes());
        let computed = compute.marker()?;
        compute.flush()?;
        download.after(&computed)?;
        let (offset, to) = ((rows.start - target.surface.first_row as usize) * row, start + rows.start * row);
        // SAFETY: the rows are within the image, which is lendable and which nobody else uses.
        let event = unsafe { download.read(&target.buffer, offset, to as _, rows.len() * row)? };
        self.pending.push((event, Some(rows.end)));
        download.flush()
    }

    /// Waits for the transfers so far.
    pub fn finish(&mut self, watch: &Watch) -> Result<()> {
        for (event, end) in self.pending.drain(..) {
            event.wait()?;
            end.inspect(|&end| self.job.finished_up_to(end));
            watch.beat()?;
        }
        Ok(())
    }
}
