//! The executor that uses an OpenCL driver in this process.
//!
//! Each plan becomes a [`job`]. On the caller's thread, [`run`] hands it to a driver thread and watches it. There,
//! [`execute`] goes over the [`bands`] of the output, and [`replay`] enqueues the launches of each. On the CPU
//! schedule, kernels reach the pixels where they lie ([`direct`]). Otherwise the pixels are [`staged`] by the threads
//! of [`transfers`].

mod bands;
mod direct;
mod driver_check;
mod estimates;
mod execute;
mod job;
mod replay;
mod run;
mod staged;
mod transfers;

pub use driver_check::{CHECK_SIZE, check_driver, driver_fault};
pub use estimates::estimate;
pub use job::{capabilities, memory_budget, schedule_on};

use crate::interface::{Executor, Images, Monitor};
use crate::pixels::Resident;
use crate::sequence::{self, Outcome, PlanRunner};
use admission::{DeviceEstimate, Speed};
use base::error::Result;
use base::settings::{self, Schedule};
use driver::{Context, env};
use estimates::cpu_time;
use job::Allowance;
use plans::image::Shape;
use plans::{Options, Outline, Plan, Report, Sequence};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Clone)]
pub struct InProcess(pub Arc<Context>);

impl InProcess {
    /// The executor on the chosen OpenCL device, which is started if need be.
    pub fn start() -> Result<Self> {
        env::context().map(Self)
    }
}

/// Calls `run`. Returns its result, and whether it was the only plan that was running in this process all that time.
fn alone<T>(run: impl FnOnce() -> T) -> (T, bool) {
    static BEGUN: AtomicUsize = AtomicUsize::new(0);
    static ENDED: AtomicUsize = AtomicUsize::new(0);
    let (ended, earlier) = (ENDED.load(SeqCst), BEGUN.fetch_add(1, SeqCst));
    let outcome = run();
    ENDED.fetch_add(1, SeqCst);
    (outcome, ended == earlier && BEGUN.load(SeqCst) == earlier + 1)
}

/// The device, as one call wants it used.
struct Session<'a> {
    context: &'a Arc<Context>,
    options: Options,
}

impl Session<'_> {
    fn budget(&self) -> usize {
        memory_budget(&self.context.device, &self.options)
    }
}

impl PlanRunner for Session<'_> {
    fn name(&self) -> String {
        self.context.device.name.clone()
    }

    fn thread_limit(&self) -> Option<usize> {
        self.options.threads
    }

    fn schedule(&self) -> Option<Schedule> {
        Some(schedule_on(&self.context.device, &self.options))
    }

    /// Images between plans may take half of the memory budget. The other half is left for the bands.
    fn resident(&self, shape: Shape, reserved: usize) -> Result<Option<Resident>> {
        let has_room =
            self.schedule() == Some(Schedule::Gpu) && reserved + shape.bytes() <= self.budget() / 2;
        has_room.then(|| Resident::new(self.context, shape)).transpose()
    }

    fn run(
        &self,
        plan: Plan,
        images: Images,
        reserved: usize,
        proceed: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Outcome> {
        let Self { context, options } = *self;
        let device = DeviceEstimate { forced_schedule: options.schedule, ..estimate(&context.device) };
        let speed = Speed::of(&device, &device.program(&Outline::of(&*plan), options.precision)?);
        let allowance = Allowance {
            memory: self.budget() - reserved,
            slowdown: speed.cautious(),
            is_timed: speed.wants_timing(),
        };
        let used = cpu_time();
        let (outcome, was_alone) = alone(|| run::run(context, plan, images, options, allowance, proceed));
        let (outcome, timing) = outcome?;
        let most = if device.is_cpu { (cpu_time() - used) / timing.workers as f64 } else { f64::INFINITY };
        // Plans that share a CPU device slow each other, and the clock counts them all.
        if was_alone || !device.is_cpu {
            speed.observe(timing.kernel_time.min(most), timing.reference_time, options.is_check);
        }
        Ok(outcome)
    }
}

// SAFETY: the last plan writes every band of the output, and a failed run takes back all that is not lendable.
unsafe impl Executor for InProcess {
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let is_encoded = settings::get().testing.encodes_plans;
        let decoded = is_encoded.then(|| Sequence::decode(&sequence.encode())).transpose()?;
        sequence::run(
            &Session { context: &self.0, options },
            decoded.as_ref().unwrap_or(sequence),
            images,
            monitor,
        )
    }
}
