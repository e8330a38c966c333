//! The steps that every call goes through: plan, decide, make the tables, run, and log.

use crate::estimates::estimate;
use crate::interface::{self, Executor, Images, Monitor, Report};
use crate::start;
use admission::{CallKind, Check, Circumstances, Offer};
use base::error::Result;
use base::settings::Precision;
use base::{log, panics, settings};
use engine::{Gathered, Options, Pixels};
use plans::findings::Findings;
use plans::{Sequence, Work};

/// One call, from a hook, from the module or from the pixel API.
#[derive(Default)]
pub struct Pipeline {
    report: Option<Report>,
}

/// Finished plans, and an executor that is ready for them.
pub struct Admitted {
    executor: Box<dyn Executor>,
    sequence: Sequence,
}

/// Runs one call of the operation `name`, and logs how that went. No panic escapes.
pub fn attempt<T>(name: &str, call: impl FnOnce(&mut Pipeline) -> Result<T>) -> Result<T> {
    let mut pipeline = Pipeline::default();
    let outcome = panics::catch(|| call(&mut pipeline));
    if settings::get().log {
        match (&outcome, pipeline.report) {
            (Ok(_), Some(report)) => log::line(format_args!("{name} ran {report}")),
            (Ok(_), None) => log::line(format_args!("{name} needed no device")),
            (Err(error), _) => log::line(format_args!("{name} declined: {error}")),
        }
    }
    outcome
}

impl Pipeline {
    /// Decides on the call, and starts the device if it is to run. Without `circumstances` it runs whether
    /// or not that pays. Returns the self-check of the call's `kind`, if that is still to be made.
    pub fn decide(
        &mut self,
        work: &Work,
        precision: Precision,
        circumstances: Option<Circumstances>,
        kind: Option<&CallKind>,
    ) -> Result<Option<Check>> {
        let executor = match circumstances {
            Some(circumstances) => start::start_if_it_pays(Offer::new(work.outlines(), circumstances, kind))?,
            None => start::start()?,
        };
        let device = estimate(&executor.0.device);
        let programs = device.programs(work.outlines(), precision)?;
        let Some(check) = kind.map(|kind| kind.on(&device, &programs)) else { return Ok(None) };
        Ok(check.is_due()?.then_some(check))
    }

    /// Starts the device if need be, and makes the work's tables.
    pub fn admit(&mut self, work: Work) -> Result<Admitted> {
        Ok(Admitted { executor: Box::new(start::start()?), sequence: work.finish()? })
    }

    /// As [`Executor::run`].
    pub fn run(
        &mut self,
        admitted: Admitted,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<()> {
        self.report = Some(admitted.executor.run(&admitted.sequence, images, options, monitor)?);
        Ok(())
    }

    /// As [`gather`](interface::gather).
    pub fn gather(
        &mut self,
        admitted: Admitted,
        inputs: Vec<Pixels>,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Gathered> {
        let (gathered, report) =
            interface::gather(&*admitted.executor, &admitted.sequence, inputs, options, monitor)?;
        self.report = Some(report);
        Ok(gathered)
    }

    /// The precision that the last run had.
    pub fn precision(&self) -> Option<Precision> {
        self.report.as_ref().map(|report| report.precision)
    }

    /// What the last run found out.
    pub fn findings(&self) -> &[Findings] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }
}
