//! One run of an operation, as a driver thread sees it.

use super::band::Resources;
use super::{Band, Memory, Operation, Pixels, copy, direct, staged};
use crate::error::{Error, Kind, Result};
use crate::opencl::watchdog::Watch;
use crate::opencl::{Context, Permit, Queue, Source, room};
use crate::panics;
use crate::settings::{Precision, Schedule};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

pub(super) struct Job {
    pub context: Arc<Context>,
    pub operation: Arc<dyn Operation>,
    pub inputs: Vec<Pixels>,
    pub output: Pixels,
    pub source: Source,
    pub precision: Precision,
    pub threads: Option<usize>,
    rows_done: AtomicUsize,
    /// Whether the caller has stopped waiting, and taken its memory back.
    revoked: RwLock<bool>,
}

impl Job {
    pub fn new(
        context: Arc<Context>,
        operation: Arc<dyn Operation>,
        inputs: Vec<Pixels>,
        output: Pixels,
        precision: Precision,
        threads: Option<usize>,
    ) -> Result<Self> {
        let (planned, given) = (operation.output(), output.shape());
        if (planned.row_bytes(), planned.height) != (given.row_bytes(), given.height) {
            return Err(Error::unsupported("the result's layout is not the one planned"));
        }
        for pixels in inputs.iter().chain([&output]) {
            if matches!(pixels, Pixels::Device(image) if !Arc::ptr_eq(image.buffer.context(), &context)) {
                return Err(Error::invalid("an image lives on a device that is no longer in use"));
            }
        }
        room::to_work(0)?;
        let source = operation.program().source(precision, context.device.schedule());
        let (rows_done, revoked) = Default::default();
        Ok(Self { context, operation, inputs, output, source, precision, threads, rows_done, revoked })
    }

    pub fn rows_done(&self) -> usize {
        self.rows_done.load(Relaxed)
    }

    pub fn finished_up_to(&self, row: usize) {
        self.rows_done.store(row, Relaxed);
    }

    /// Runs `copy`, which touches the host's memory, unless the caller has taken that back.
    pub fn borrowing(&self, copy: impl FnOnce()) -> Result<()> {
        match self.revoked.read().as_deref() {
            Ok(false) => {
                copy();
                Ok(())
            }
            _ => Err(Error::new(Kind::Cancelled, "cancelled")),
        }
    }

    /// Waits for the copies in progress, and forbids any more.
    pub fn revoke(&self) {
        *self.revoked.write().unwrap_or_else(|poison| poison.into_inner()) = true;
    }

    /// Does the whole job, and returns the number of bands. Unless the error is `Abandoned`, the
    /// device has stopped working on it by then.
    pub fn execute(&self, permit: &Permit, watch: &Watch) -> Result<usize> {
        let lane = permit.lane()?;
        let resources = Resources::default();
        let wrappable = |pixels: &Pixels| matches!(pixels, Pixels::Host(host) if host.can_be_wrapped());
        let direct = self.context.device.schedule() == Schedule::Cpu
            && self.inputs.iter().chain([&self.output]).all(wrappable);
        let work = || {
            if let Pixels::Host(output) = &self.output {
                self.borrowing(|| copy::prefer_huge_pages(output))?;
            }
            match direct {
                true => direct::run(self, &lane.compute, &resources, watch),
                false => staged::run(self, &lane, &resources, watch),
            }
        };
        let outcome = panics::catch(work);
        if let Err(error) = &outcome
            && !lane.settle()
        {
            std::mem::forget((lane, resources));
            return Err(Error::new(Kind::Abandoned, error.to_string()));
        }
        permit.keep(lane);
        if outcome.is_ok() && watch.beat().is_ok() {
            self.context.save(&self.source);
        }
        outcome
    }

    /// Runs the operation's survey, if it has one. `bands` calls its argument for every band.
    pub fn survey(
        &self,
        queue: &Queue,
        bands: impl FnOnce(&dyn for<'a> Fn(&'a Job, &Band<'a>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = vec![0; self.operation.survey_counters() * 4];
        if bytes.is_empty() {
            return Ok(());
        }
        let counters = Memory::from(Arc::new(self.context.buffer(bytes.len())?));
        let surveyed = queue.zero(&counters, bytes.len()).and_then(|zeroed| {
            bands(&|job, band| job.operation.survey(band, &counters))?;
            zeroed.wait()?;
            queue.read_now(&counters, &mut bytes)
        });
        // The counters go back to the pool here, so the device must be done with them.
        if surveyed.is_err() && queue.finish().is_err() {
            std::mem::forget(counters);
        }
        surveyed?;
        let counts: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        self.operation.conclude(&counts)
    }
}
