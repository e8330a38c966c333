//! The caller's side of a run: it hands the job to a driver thread, and watches it.

use super::execute::{self, Timing};
use super::job::{Allowance, Job};
use super::transfers;
use crate::pixels::Pixels;
use crate::sequence::Outcome;
use base::error::{Kind, Reason, Result};
use driver::{Context, env};
use plans::{Options, Plan};
use process::watchdog;
use std::sync::Arc;

/// Runs `plan` from its inputs into its output, which overlaps none of them. `proceed` is told the
/// rows done and the rows in all, on this thread, and returns false to cancel.
///
/// After an error the output holds anything. After `Abandoned` the device may still use whatever was
/// [lendable](crate::HostPixels::lendable), so the caller must never free that.
pub(super) fn run(
    context: &Arc<Context>,
    plan: Plan,
    images: (Vec<Pixels>, Pixels),
    options: Options,
    allowance: Allowance,
    proceed: &dyn Fn(usize, usize) -> bool,
) -> Result<(Outcome, Timing)> {
    let job = Arc::new(Job::new(context.clone(), plan, images, options, allowance)?);
    let height = job.outline.output.height;
    let permit = context.queues.permit()?;
    let shared = job.clone();
    let mut cancelled = false;
    let outcome = watchdog::supervise(
        move |watch| execute::execute(&shared, &permit, watch),
        |watch| {
            if !cancelled && !proceed(job.rows_done().min(height - 1), height) {
                cancelled = true;
                watch.stop();
            }
        },
    );
    env::report(outcome.as_ref().err());
    if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
        job.revoke();
        let device = job.capabilities();
        context
            .device
            .compiler()
            .give_up(&job.outline.program.clone().source(device.precision, device.schedule));
        context.queues.close();
        transfers::abandon_threads();
        // Releasing the context would call the driver.
        std::mem::forget(job);
    }
    let outcome = outcome?;
    if cancelled || !proceed(height - 1, height) {
        return Err(Reason::Cancelled.into());
    }
    Ok(outcome)
}
