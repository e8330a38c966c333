//! One run of a plan: the plan, its checked images, and what the caller and the driver thread share.

use crate::pixels::Pixels;
use base::error::{Error, Reason, Result, ensure};
use base::settings::Schedule;
use driver::{Context, Device, DeviceKind};
use plans::Options;
use plans::band::Capabilities;
use plans::{Outline, Plan};
use process::{cgroup, rlimits};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

/// How much memory one plan may use, and how fast it is expected to run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    /// The device memory that the bands may take, beyond images that are on the device already.
    pub memory: usize,
    /// How many times longer than its cost says the plan's kernels may take.
    pub slowdown: f64,
    /// Whether the kernels should be timed.
    pub is_timed: bool,
}

/// The schedule that a call with these options gets on a device.
pub fn schedule_on(device: &Device, options: &Options) -> Schedule {
    Schedule::for_device(device.kind == DeviceKind::Cpu, options.schedule)
}

/// The device memory that one call may use.
pub fn memory_budget(device: &Device, options: &Options) -> usize {
    let cap = options.memory.filter(|_| !options.is_check);
    (device.memory / 3).min(device.largest_buffer).min(cap.unwrap_or(usize::MAX))
}

/// What a plan is told of the device.
pub fn capabilities(device: &Device, outline: &Outline, options: &Options) -> Result<Capabilities> {
    // These limits concern only a device that runs on the host's cores.
    let thread_limit =
        options.threads.into_iter().chain(cgroup::cores()).min().filter(|_| device.kind == DeviceKind::Cpu);
    Ok(Capabilities {
        schedule: schedule_on(device, options),
        precision: outline.precision(options.precision, device.fp64)?,
        workers: device.compute_units.min(thread_limit.unwrap_or(usize::MAX)).max(1),
        largest_group: device.largest_group,
        local_memory: device.local_memory,
    })
}

pub(super) struct Job {
    pub plan: Plan,
    pub outline: Outline,
    pub inputs: Vec<Pixels>,
    pub output: Pixels,
    capabilities: Capabilities,
    /// The device's limit on a group, until a kernel turns out to have a lower one.
    largest_group: AtomicUsize,
    pub options: Options,
    pub allowance: Allowance,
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
        allowance: Allowance,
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
        let is_in_memory = device.shares_memory || matches!(output, Pixels::Host(_));
        rlimits::check_run(if is_in_memory { outline.output.bytes() } else { 0 })?;
        let capabilities = capabilities(device, &outline, &options)?;
        let (largest_group, (rows_done, revoked)) = (device.largest_group.into(), Default::default());
        Ok(Self {
            plan,
            outline,
            inputs,
            output,
            capabilities,
            largest_group,
            options,
            allowance,
            context,
            rows_done,
            revoked,
        })
    }

    pub fn is_timed(&self) -> bool {
        self.allowance.is_timed || self.context.device.kernel_times.is_enabled()
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities { largest_group: self.largest_group.load(Relaxed), ..self.capabilities }
    }

    /// Makes later launches use groups of at most `items`, rounded down to a power of two.
    pub fn limit_groups(&self, items: usize) {
        self.largest_group.fetch_min(1 << items.max(1).ilog2(), Relaxed);
    }

    /// The nanoseconds that the plan's kernels would take on the reference device of this kind.
    pub fn reference_time(&self) -> f64 {
        match self.context.device.kind {
            DeviceKind::Cpu => self.outline.cost.cpu / self.capabilities.workers as f64,
            _ => self.outline.cost.gpu,
        }
    }

    /// The nanoseconds that the plan's kernels may take on this device, for each row of the output.
    pub fn row_time(&self) -> f64 {
        self.reference_time() * self.allowance.slowdown / self.outline.output.height as f64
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
            _ => Err(Reason::Cancelled.into()),
        }
    }

    /// Waits for the copies in progress, and forbids any more.
    pub fn revoke(&self) {
        *self.revoked.write().unwrap_or_else(|poison| poison.into_inner()) = true;
    }
}
