//! Running a sequence's plans in turn in this process, and keeping what lies between them.

use crate::interface::{Images, Monitor};
use crate::pixels::{HostBuffer, Pixels, Resident};
use base::error::{Kind, Result, ensure};
use base::settings::{Precision, Schedule};
use plans::findings::Findings;
use plans::image::Shape;
use plans::ops::AnyPlan;
use plans::ops::moving::copy::Duplicate;
use plans::{Link, Origin, Plan, Progress, Repeats, Report, Sequence};
use std::time::Instant;

/// How a plan ran.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub precision: Precision,
    pub bands: usize,
    pub findings: Option<Findings>,
}

/// A device that runs one plan at a time. In each method, `reserved` is the bytes of the device's memory that are
/// taken by images which later plans will read.
pub(crate) trait PlanRunner {
    fn name(&self) -> String;

    /// The OpenCL device's schedule, or `None` for the built-in device.
    fn schedule(&self) -> Option<Schedule>;

    fn thread_limit(&self) -> Option<usize>;

    /// Makes an image on the device. Returns `None` if the device has no room for it, or works in ordinary memory
    /// anyway.
    fn resident(&self, shape: Shape, reserved: usize) -> Result<Option<Resident>>;

    /// Runs `plan` from its inputs into its output. `proceed` is told the rows done and the rows in all, on this thread,
    /// and returns false to cancel. An error leaves the images as it does in [`Executor::run`](crate::Executor::run).
    fn run(
        &self,
        plan: Plan,
        images: Images,
        reserved: usize,
        proceed: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Outcome>;
}

/// An image of our own that a later plan will read.
struct Kept {
    origin: Origin,
    pixels: Pixels,
    /// The buffer that `pixels` points into, or `None` if they are on the device.
    _memory: Option<HostBuffer>,
}

/// The state of a sequence while it runs.
struct Run<'a> {
    device: &'a dyn PlanRunner,
    monitor: Monitor<'a>,
    report: Report,
    /// The position of the link that is running.
    link: usize,
    kept: Vec<Kept>,
}

impl Run<'_> {
    fn links(&mut self, links: &[Link], (given, output): Images) -> Result<()> {
        for (i, Link { plan, origins }) in links.iter().enumerate() {
            self.link = i;
            let is_read_later =
                |origin: &Origin| links[i + 1..].iter().any(|link| link.origins.contains(origin));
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
            let output = (i + 1 == links.len()).then(|| output.clone());
            match (plan.repeats(), output) {
                (Some(repeats), Some(output)) if self.device.schedule().is_none() => {
                    self.repeat_through(plan, repeats, inputs.remove(0), output)?
                }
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

    /// Runs a plan again and again on its own result, as an iterated erosion does, until it has run `repeats.times`
    /// or the image has settled. Without an `output`, the result stays in `kept`.
    fn repeat(
        &mut self,
        plan: &Plan,
        repeats: Repeats,
        mut image: Pixels,
        output: Option<Pixels>,
    ) -> Result<()> {
        let (origin, mut spare) = (Origin::Made(self.link), None);
        for round in 1..=repeats.times {
            if let Some(output) = output.clone().filter(|_| round == repeats.times) {
                return self.plan(plan.clone(), (vec![image], output));
            }
            let result = spare.take().map_or_else(|| self.keep(origin, plan.output()), Ok)?;
            self.plan(plan.clone(), (vec![image.clone()], result.clone()))?;
            // Two images alternate as the source and the result. The one that comes later in `kept` must be the
            // result.
            if round > 2 {
                let last = self.kept.len() - 1;
                self.kept.swap(last - 1, last);
            }
            spare = Some(std::mem::replace(&mut image, result)).filter(|_| round > 1);
            if self.has_settled(repeats, round) {
                break;
            }
        }
        if spare.is_some() {
            self.kept.remove(self.kept.len() - 2);
        }
        output.map_or(Ok(()), |output| self.copy(image, output))
    }

    /// [`Self::repeat`] for the built-in device, which needs only one image of our own because it can read `output`
    /// too. The rounds write to the two alternately, in such an order that the last one writes `output`: for three
    /// rounds, that is `output`, ours, `output`.
    fn repeat_through(
        &mut self,
        plan: &Plan,
        repeats: Repeats,
        mut image: Pixels,
        output: Pixels,
    ) -> Result<()> {
        let own =
            (repeats.times > 1).then(|| self.keep(Origin::Made(self.link), plan.output())).transpose()?;
        for round in 1..=repeats.times {
            let own = own.clone().filter(|_| (repeats.times - round) % 2 == 1);
            let result = own.clone().unwrap_or_else(|| output.clone());
            self.plan(plan.clone(), (vec![std::mem::replace(&mut image, result.clone())], result))?;
            if round < repeats.times && self.has_settled(repeats, round) {
                return own.map_or(Ok(()), |own| self.copy(own, output));
            }
        }
        Ok(())
    }

    /// Whether the round that has just run changed so little that it is the last.
    fn has_settled(&mut self, repeats: Repeats, round: usize) -> bool {
        let changes = self.report.findings.pop().map_or(0, |findings| findings.events());
        self.report.has_settled |= changes < repeats.least_changes && round < repeats.times;
        changes < repeats.least_changes
    }

    /// Puts an image that several plans read on the device, if it would otherwise cross the bus for each.
    fn upload(&mut self, image: &Pixels, origin: Origin) -> Result<Pixels> {
        let Pixels::Host(host) = image else { return Ok(image.clone()) };
        let Some(copy) = self.device.resident(*host.shape(), self.reserved())?.map(Pixels::Device) else {
            return Ok(image.clone());
        };
        self.kept.push(Kept { origin, pixels: copy.clone(), _memory: None });
        self.copy(image.clone(), copy.clone()).map(|()| copy)
    }

    fn copy(&mut self, from: Pixels, to: Pixels) -> Result<()> {
        self.plan(Plan::try_from(AnyPlan::from(Duplicate(*from.shape())))?, (vec![from], to))
    }

    fn reserved(&self) -> usize {
        let on_device = self.kept.iter().filter(|kept| matches!(kept.pixels, Pixels::Device(_)));
        on_device.map(|kept| kept.pixels.shape().bytes()).sum()
    }

    /// Makes room for an image that a plan is about to fill.
    fn keep(&mut self, origin: Origin, shape: Shape) -> Result<Pixels> {
        let (pixels, _memory) = if let Some(image) = self.device.resident(shape, self.reserved())? {
            (Pixels::Device(image), None)
        } else {
            self.report.spilled += usize::from(self.report.schedule == Some(Schedule::Gpu));
            let memory = HostBuffer::new(shape, self.device.thread_limit())?;
            // SAFETY: plans use it one after another while it is kept, and it leaks after `Abandoned`.
            (Pixels::Host(unsafe { memory.pixels() }), Some(memory))
        };
        self.kept.push(Kept { origin, pixels: pixels.clone(), _memory });
        Ok(pixels)
    }

    fn plan(&mut self, plan: Plan, images: Images) -> Result<()> {
        let (link, monitor) = (self.link, self.monitor);
        let proceed = |rows_done, rows| monitor(Progress { link, rows_done, rows });
        let outcome = self.device.run(plan, images, self.reserved(), &proceed)?;
        if outcome.precision == Precision::Fast {
            self.report.precision = Precision::Fast;
        }
        self.report.bands = self.report.bands.max(outcome.bands);
        self.report.findings.extend(outcome.findings);
        Ok(())
    }
}

/// As [`Executor::run`](crate::Executor::run).
pub(crate) fn run(
    device: &dyn PlanRunner,
    sequence: &Sequence,
    images: Images,
    monitor: Monitor<'_>,
) -> Result<Report> {
    let (began, output) = (Instant::now(), images.1.shape());
    ensure(images.0.len() == sequence.inputs().len(), "the number of inputs is not the one planned")?;
    let report = Report {
        device: device.name(),
        is_served: false,
        schedule: device.schedule(),
        precision: Precision::Exact,
        size: (output.width, output.height),
        bands: 0,
        spilled: 0,
        excerpts: 0,
        has_settled: false,
        elapsed: Default::default(),
        findings: Vec::new(),
    };
    let mut run = Run { device, monitor, report, link: 0, kept: Vec::new() };
    let outcome = run.links(sequence.links(), images);
    if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
        std::mem::forget(run.kept);
    }
    outcome.map(|()| Report { elapsed: began.elapsed(), ..run.report })
}
