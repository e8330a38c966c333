//! The executor that uses a driver in this process.

use crate::estimates::{cpu_time, estimate};
use crate::interface::{Executor, Images, Monitor};
use admission::{DeviceEstimate, Speed};
use base::error::{Kind, Result, ensure};
use base::settings::{self, Precision, Schedule};
use driver::Context;
use engine::{Allowance, HostBuffer, Options, Pixels, Progress, Report, Resident};
use plans::image::Shape;
use plans::ops::AnyPlan;
use plans::ops::copy::Duplicate;
use plans::{Origin, Outline, Plan, Repeats, Sequence, Step};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

pub struct InProcess(pub Arc<Context>);

/// An image of our own that a later plan will read.
struct Kept {
    origin: Origin,
    pixels: Pixels,
    /// What holds the pixels, unless they are on the device.
    _memory: Option<HostBuffer>,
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
    kept: Vec<Kept>,
}

impl Run<'_> {
    fn steps(&mut self, steps: &[Step], (given, output): Images) -> Result<()> {
        for (i, Step { plan, origins }) in steps.iter().enumerate() {
            self.step = i;
            let is_read_later =
                |origin: &Origin| steps[i + 1..].iter().any(|step| step.origins.contains(origin));
            let mut inputs = Vec::new();
            for origin in origins {
                let kept = self.kept.iter().rfind(|kept| kept.origin == *origin);
                inputs.push(match (kept, *origin) {
                    (Some(kept), _) => kept.pixels.clone(),
                    (None, Origin::Given(number)) if is_read_later(origin) => {
                        self.upload(&given[number], *origin)?
                    }
                    (None, Origin::Given(number)) => given[number].clone(),
                    (None, Origin::Made(_)) => unreachable!("a result is kept until its last reader"),
                });
            }
            let output = (i + 1 == steps.len()).then(|| output.clone());
            match (plan.repeats(), output) {
                (Some(repeats), output) => self.repeat(plan, repeats, inputs.remove(0), output)?,
                (None, Some(output)) => self.plan(plan.clone(), (inputs, output))?,
                (None, None) => {
                    let result = self.keep(Origin::Made(i), plan.output())?;
                    self.plan(plan.clone(), (inputs, result))?;
                }
            }
            self.kept.retain(|kept| is_read_later(&kept.origin));
        }
        Ok(())
    }

    /// Runs a plan on its own result, until that settles.
    fn repeat(
        &mut self,
        plan: &Plan,
        repeats: Repeats,
        mut image: Pixels,
        output: Option<Pixels>,
    ) -> Result<()> {
        let (origin, mut spare) = (Origin::Made(self.step), None);
        for round in 1..=repeats.times {
            if let Some(output) = output.clone().filter(|_| round == repeats.times) {
                return self.plan(plan.clone(), (vec![image], output));
            }
            let result = spare.take().map_or_else(|| self.keep(origin, plan.output()), Ok)?;
            self.plan(plan.clone(), (vec![image.clone()], result.clone()))?;
            // Two images take turns, and the later of them in `kept` is the result.
            if round > 2 {
                let last = self.kept.len() - 1;
                self.kept.swap(last - 1, last);
            }
            spare = Some(std::mem::replace(&mut image, result)).filter(|_| round > 1);
            let changes = self.report.findings.pop().map_or(0, |findings| findings.events());
            if changes < repeats.least_changes {
                self.report.has_settled |= round < repeats.times;
                break;
            }
        }
        if spare.is_some() {
            self.kept.remove(self.kept.len() - 2);
        }
        output.map_or(Ok(()), |output| self.copy(image, output))
    }

    /// Puts an image that several plans read on the device, if it would otherwise cross the bus for each.
    fn upload(&mut self, image: &Pixels, origin: Origin) -> Result<Pixels> {
        if matches!(image, Pixels::Device(_)) || !self.has_room_for(image.shape()) {
            return Ok(image.clone());
        }
        let copy = self.keep(origin, *image.shape())?;
        self.copy(image.clone(), copy.clone()).map(|()| copy)
    }

    fn copy(&mut self, from: Pixels, to: Pixels) -> Result<()> {
        self.plan(Plan::try_from(AnyPlan::from(Duplicate(*from.shape())))?, (vec![from], to))
    }

    /// On the CPU schedule the kernels work in ordinary memory, so ours is as near as the device's.
    fn is_staged(&self) -> bool {
        self.options.schedule_on(&self.context.device) == Schedule::Gpu
    }

    /// The bytes of the device's memory that hold images between plans.
    fn reserved(&self) -> usize {
        let on_device = self.kept.iter().filter(|kept| matches!(kept.pixels, Pixels::Device(_)));
        on_device.map(|kept| kept.pixels.shape().bytes()).sum()
    }

    /// Half of the budget is left for the bands.
    fn has_room_for(&self, shape: &Shape) -> bool {
        let budget = engine::memory_budget(&self.context.device, &self.options);
        self.is_staged() && self.reserved() + shape.bytes() <= budget / 2
    }

    /// Makes room for an image that a plan is about to fill.
    fn keep(&mut self, origin: Origin, shape: Shape) -> Result<Pixels> {
        let (pixels, _memory) = if self.has_room_for(&shape) {
            (Pixels::Device(Resident::new(self.context, shape)?), None)
        } else {
            self.report.spilled += usize::from(self.is_staged());
            let memory = HostBuffer::new(shape)?;
            // SAFETY: plans use it one after another while it is kept, and it leaks after `Abandoned`.
            (Pixels::Host(unsafe { memory.pixels() }), Some(memory))
        };
        self.kept.push(Kept { origin, pixels: pixels.clone(), _memory });
        Ok(pixels)
    }

    fn plan(&mut self, plan: Plan, images: Images) -> Result<()> {
        let (step, monitor) = (self.step, self.monitor);
        let proceed = |rows_done, rows| monitor(Progress { step, rows_done, rows });
        let device =
            DeviceEstimate { forced_schedule: self.options.schedule, ..estimate(&self.context.device) };
        let speed = Speed::of(&device, &device.program(&Outline::of(&*plan), self.options.precision)?);
        let memory = engine::memory_budget(&self.context.device, &self.options) - self.reserved();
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
        self.report.pinned += outcome.pinned;
        self.report.findings.extend(outcome.findings);
        Ok(())
    }
}

// SAFETY: the last plan writes every band of the output, and the engine takes back all that is not lendable.
unsafe impl Executor for InProcess {
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let (began, device, output) = (Instant::now(), &self.0.device, images.1.shape());
        ensure(images.0.len() == sequence.inputs().len(), "the number of inputs is not the one planned")?;
        let is_encoded = settings::get().testing.encodes_plans;
        let decoded = is_encoded.then(|| Sequence::decode(&sequence.encode())).transpose()?;
        let report = Report {
            device: device.name.clone(),
            is_served: false,
            schedule: Some(options.schedule_on(device)),
            precision: Precision::Exact,
            size: (output.width, output.height),
            bands: 0,
            spilled: 0,
            pinned: 0,
            excerpts: 0,
            has_settled: false,
            elapsed: Default::default(),
            findings: Vec::new(),
        };
        let mut run = Run { context: &self.0, options, monitor, report, step: 0, kept: Vec::new() };
        let outcome = run.steps(decoded.as_ref().unwrap_or(sequence).steps(), images);
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
            std::mem::forget(run.kept);
        }
        outcome.map(|()| Report { elapsed: began.elapsed(), ..run.report })
    }
}
