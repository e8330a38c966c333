//! The executor that uses a driver in this process.

use crate::estimates::{cpu_time, estimate};
use crate::interface::{Executor, Images, Monitor};
use admission::{DeviceEstimate, Speed};
use base::error::{Result, ensure};
use base::settings::{self, Precision, Schedule};
use driver::Context;
use engine::{Allowance, Gathered, Options, Pixels, Progress, Report, Resident};
use plans::{Outline, Plan, Sequence};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

pub struct InProcess(pub Arc<Context>);

/// A result that the next plan will read.
enum Between {
    Device(Resident),
    Memory(Gathered),
}

impl Between {
    /// Lets `run` read the pixels, and then frees them.
    fn read<T>(self, run: impl FnOnce(Pixels) -> Result<T>) -> Result<T> {
        match self {
            Self::Device(image) => run(Pixels::Device(image)),
            // SAFETY: the engine keeps its images only after `Abandoned`.
            Self::Memory(gathered) => Ok(unsafe { gathered.lend(run) }?.1),
        }
    }
}

/// Also says whether no other plan ran in this process meanwhile.
fn alone<T>(run: impl FnOnce() -> T) -> (T, bool) {
    static BEGUN: AtomicUsize = AtomicUsize::new(0);
    static ENDED: AtomicUsize = AtomicUsize::new(0);
    let (ended, earlier) = (ENDED.load(SeqCst), BEGUN.fetch_add(1, SeqCst));
    let outcome = run();
    ENDED.fetch_add(1, SeqCst);
    (outcome, ended == earlier && BEGUN.load(SeqCst) == earlier + 1)
}

/// One sequence on its way.
struct Run<'a> {
    context: &'a Arc<Context>,
    options: Options,
    monitor: Monitor<'a>,
    report: Report,
    step: usize,
    /// The bytes of device memory that the last plan's result takes.
    kept_bytes: usize,
}

impl Run<'_> {
    /// Runs the next plan. `reserved` bytes of the device's memory hold images that lie between plans.
    fn plan(&mut self, plan: Plan, images: Images, reserved: usize) -> Result<()> {
        let (step, monitor) = (self.step, self.monitor);
        let proceed = |rows_done, rows| monitor(Progress { step, rows_done, rows });
        let device =
            DeviceEstimate { forced_schedule: self.options.schedule, ..estimate(&self.context.device) };
        let speed = Speed::of(&device, &device.program(&Outline::of(&*plan), self.options.precision)?);
        let memory = engine::memory_budget(&self.context.device, &self.options) - reserved;
        let (allowance, used) =
            (Allowance { memory, slowdown: speed.cautious(), is_timed: speed.wants_timing() }, cpu_time());
        let (outcome, was_alone) =
            alone(|| engine::run(self.context, plan, images, self.options, allowance, &proceed));
        let outcome = outcome?;
        let most = if device.is_cpu { (cpu_time() - used) / outcome.workers as f64 } else { f64::INFINITY };
        // Plans that share a CPU device slow each other, and the clock counts them all.
        if was_alone || !device.is_cpu {
            speed.observe(outcome.kernel_time.min(most), outcome.reference_time, self.options.is_check);
        }
        if outcome.precision == Precision::Fast {
            self.report.precision = Precision::Fast;
        }
        self.report.bands = self.report.bands.max(outcome.bands);
        self.report.findings.extend(outcome.findings);
        self.step += 1;
        Ok(())
    }

    /// Runs a plan that is not the last.
    fn keeping(&mut self, plan: Plan, inputs: Vec<Pixels>) -> Result<Between> {
        let (device, shape) = (&self.context.device, plan.output());
        let input_bytes = std::mem::take(&mut self.kept_bytes);
        // On the CPU schedule the kernels work in ordinary memory, so ours is as near as the device's.
        let is_staged = self.options.schedule_on(device) == Schedule::Gpu;
        // Half of the budget is left for the bands.
        if is_staged && input_bytes + shape.bytes() <= engine::memory_budget(device, &self.options) / 2 {
            let image = Resident::new(self.context, shape)?;
            self.kept_bytes = shape.bytes();
            self.plan(plan, (inputs, Pixels::Device(image.clone())), input_bytes + shape.bytes())?;
            return Ok(Between::Device(image));
        }
        self.report.spilled += usize::from(is_staged);
        let threads = self.options.threads;
        let run = |output| self.plan(plan, (inputs, output), input_bytes);
        // SAFETY: the engine fills its output, and keeps it only after `Abandoned`.
        Ok(Between::Memory(unsafe { Gathered::filled_by(shape, threads, run) }?.0))
    }
}

impl Executor for InProcess {
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let (began, device, (inputs, output)) = (Instant::now(), &self.0.device, images);
        ensure(inputs.len() == sequence.inputs().len(), "the number of inputs is not the one planned")?;
        let mut plans = match settings::get().testing.encodes_plans {
            true => Sequence::decode(&sequence.encode())?.into_plans(),
            false => sequence.plans().to_vec(),
        };
        let report = Report {
            device: device.name.clone(),
            is_served: false,
            schedule: options.schedule_on(device),
            precision: Precision::Exact,
            size: (output.shape().width, output.shape().height),
            bands: 0,
            spilled: 0,
            elapsed: Default::default(),
            findings: Vec::new(),
        };
        let mut run = Run { context: &self.0, options, monitor, report, step: 0, kept_bytes: 0 };
        let (mut given, mut between) = (inputs.into_iter(), None);
        let last = plans.pop().expect("a sequence has a plan");
        for plan in plans {
            let count = plan.inputs().len();
            between = Some(with_inputs(between, &mut given, count, |inputs| run.keeping(plan, inputs))?);
        }
        let (count, reserved) = (last.inputs().len(), run.kept_bytes);
        with_inputs(between, &mut given, count, |inputs| run.plan(last, (inputs, output), reserved))?;
        Ok(Report { elapsed: began.elapsed(), ..run.report })
    }
}

/// Gives `run` a plan's `count` inputs: the result before it if there is one, and then the caller's next.
fn with_inputs<T>(
    between: Option<Between>,
    given: &mut impl Iterator<Item = Pixels>,
    count: usize,
    run: impl FnOnce(Vec<Pixels>) -> Result<T>,
) -> Result<T> {
    match between {
        Some(between) => between.read(|first| run(std::iter::once(first).chain(given).take(count).collect())),
        None => run(given.take(count).collect()),
    }
}
