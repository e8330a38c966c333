//! One run of a plan: the plan, its checked images, and what the caller and the driver thread share.

use crate::pixels::Pixels;
use base::error::{Error, Result, ensure};
use base::settings::{self, Precision};
use driver::{Context, Device, DeviceKind};
use plans::band::Capabilities;
use plans::{Outline, Plan};
use process::rlimits;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

/// How the caller wants a plan run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// `Fast` applies only to plans that tolerate it.
    pub precision: Precision,
    /// The most CPU threads to keep busy.
    pub threads: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self { precision: settings::get().precision, threads: None }
    }
}

/// The device memory that one call may use.
pub fn memory_budget(device: &Device) -> usize {
    (device.memory / 3).min(device.largest_buffer).min(settings::get().memory.unwrap_or(usize::MAX))
}

pub(crate) struct Job {
    pub plan: Plan,
    pub outline: Outline,
    pub inputs: Vec<Pixels>,
    pub output: Pixels,
    pub capabilities: Capabilities,
    pub threads: Option<usize>,
    /// The device memory that the bands may take, beyond images that are on the device already.
    pub budget: usize,
    pub context: Arc<Context>,
    rows_done: AtomicUsize,
    /// Whether the caller has stopped waiting, and has taken its memory back.
    revoked: RwLock<bool>,
}

impl Job {
    /// Refuses images that are not what the plan declares. Its kernels would run past their ends.
    pub fn new(
        context: Arc<Context>,
        plan: Plan,
        (inputs, output): (Vec<Pixels>, Pixels),
        options: Options,
        budget: usize,
    ) -> Result<Self> {
        let (outline, device) = (Outline::of(&*plan), &context.device);
        ensure(inputs.len() == outline.inputs.len(), "the number of inputs is not the one planned")?;
        let as_planned =
            inputs.iter().zip(&outline.inputs).all(|(given, planned)| given.shape().has_layout_of(planned));
        ensure(as_planned, "an input's layout is not the one planned")?;
        ensure(output.shape().has_layout_of(&outline.output), "the result's layout is not the one planned")?;
        for pixels in inputs.iter().chain([&output]) {
            if matches!(pixels, Pixels::Device(image) if !image.is_on(&context)) {
                return Err(Error::invalid("an image lives on a device that is no longer in use"));
            }
        }
        rlimits::check_call(0)?;
        // The host's thread limit concerns only a device that runs on the host's cores.
        let thread_limit = options.threads.filter(|_| device.kind == DeviceKind::Cpu);
        let capabilities = Capabilities {
            schedule: device.schedule(),
            precision: outline.precision(options.precision, device.fp64)?,
            workers: device.compute_units.min(thread_limit.unwrap_or(usize::MAX)).max(1),
            largest_group: device.largest_group,
            local_memory: device.local_memory,
        };
        let (threads, (rows_done, revoked)) = (options.threads, Default::default());
        Ok(Self { plan, outline, inputs, output, capabilities, threads, budget, context, rows_done, revoked })
    }

    /// The rows of input number `input` that these output rows read.
    pub fn source_rows(&self, input: usize, rows: &Range<usize>) -> Range<usize> {
        let read = self.plan.source_rows(input, rows.clone());
        // These rows are about to be reached through raw pointers.
        assert!(!read.is_empty() && read.end <= self.outline.inputs[input].height, "rows outside an input");
        read
    }

    pub fn rows_done(&self) -> usize {
        self.rows_done.load(Relaxed)
    }

    pub fn finished_up_to(&self, row: usize) {
        self.rows_done.store(row, Relaxed);
    }

    /// Runs `copy`, which touches the host's memory, unless the caller has taken that memory back.
    pub fn borrowing(&self, copy: impl FnOnce()) -> Result<()> {
        match self.revoked.read().as_deref() {
            Ok(false) => {
                copy();
                Ok(())
            }
            _ => Err(Error::cancelled()),
        }
    }

    /// Waits for the copies in progress, and forbids any more.
    pub fn revoke(&self) {
        *self.revoked.write().unwrap_or_else(|poison| poison.into_inner()) = true;
    }
}
