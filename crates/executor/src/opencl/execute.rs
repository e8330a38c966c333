//! The driver thread's side of a run.

use super::direct::Direct;
use super::job::Job;
use super::replay::{Phase, Replayer, Sweep};
use super::staged::Staged;
use crate::pixels::Pixels;
use crate::sequence::Outcome;
use base::error::{Kind, Result};
use base::settings::Schedule;
use base::{Source, panics};
use driver::Permit;
use plans::findings::Findings;
use process::watchdog::Watch;

/// How fast a plan ran on an OpenCL device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The nanoseconds that the kernels took, or 0 if they were not timed.
    pub kernel_time: f64,
    /// The nanoseconds that they would take on the reference device, according to the plan's cost.
    pub reference_time: f64,
    /// The compute units that the plan kept busy.
    pub workers: usize,
}

/// Does the whole job. Unless the error is `Abandoned`, the device has stopped working on it by the
/// time this returns.
pub(super) fn execute(job: &Job, permit: &Permit, watch: &Watch) -> Result<(Outcome, Timing)> {
    loop {
        let largest_group = job.capabilities().largest_group;
        match attempt(job, permit, watch) {
            // A kernel has refused its groups. The inputs are as they were, so start again with smaller ones.
            Err(error)
                if error.kind == Kind::Unsupported && job.capabilities().largest_group < largest_group => {}
            outcome => return outcome,
        }
    }
}

fn attempt(job: &Job, permit: &Permit, watch: &Watch) -> Result<(Outcome, Timing)> {
    let queues = permit.queue_set(job.is_timed())?;
    let replayer = Replayer::new(job, &queues.compute, watch);
    let done = panics::catch(|| {
        match (&job.output, job.options.clears_buffers) {
            (Pixels::Host(output), false) => job.borrowing(|| output.prefer_huge_pages())?,
            (Pixels::Host(output), true) => job.borrowing(|| output.clear(job.options.threads))?,
            (Pixels::Device(_), false) => {}
            (Pixels::Device(output), true) => {
                queues.compute.zero(output.buffer(), output.buffer().bytes())?.wait()?
            }
        }
        match job.capabilities().schedule == Schedule::Cpu && Direct::suits(job) {
            true => phases(job, &replayer, Direct::new(job, &replayer)?),
            false => phases(job, &replayer, Staged::new(job, &queues, &replayer)?),
        }
    });
    if let Err(error) = &done
        && !queues.settle()
    {
        std::mem::forget(replayer);
        std::mem::forget(queues);
        return Err(error.clone().with_kind(Kind::Abandoned));
    }
    let kernel_time = replayer.kernel_time();
    drop(replayer);
    permit.keep(queues);
    let (outcome, programs) = done?;
    if watch.beat().is_ok() {
        programs.iter().for_each(|source| job.context.programs.save(source));
    }
    Ok((
        outcome,
        Timing { kernel_time, reference_time: job.reference_time(), workers: job.capabilities().workers },
    ))
}

/// Goes over the image once, or twice if the plan has a survey. Also returns the programs that ran.
fn phases(job: &Job, replayer: &Replayer<'_>, mut sweep: impl Sweep) -> Result<(Outcome, Vec<Source>)> {
    let mut outcome =
        Outcome { precision: job.capabilities().precision, bands: sweep.bands(), findings: None };
    let first = Phase::new(&*job.plan, &job.capabilities());
    let Some(survey) = job.plan.survey() else {
        if job.plan.counts_events() {
            let counts = replayer.counting(Findings::COUNTERS, || sweep.sweep(&first))?;
            outcome.findings = Some(Findings::Events(counts.into_iter().map(u64::from).sum()));
        } else {
            sweep.sweep(&first)?;
        }
        return Ok((outcome, vec![first.source]));
    };
    let counts = replayer.counting(survey.counters(), || sweep.sweep(&first))?;
    let conclusion = survey.conclude(&counts)?;
    let second = Phase::new(&*conclusion.pixels, &job.capabilities());
    sweep.sweep(&second)?;
    outcome.findings = Some(conclusion.findings);
    Ok((outcome, vec![first.source, second.source]))
}
