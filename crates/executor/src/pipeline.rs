//! The steps that every call goes through: plan, admit, make the tables, run, and log.

use crate::interface::{self, Executor, Images, Monitor, Report};
use crate::start;
use admission::{Circumstances, Offer};
use base::error::Result;
use base::settings::Precision;
use base::{log, panics, settings};
use engine::{Gathered, Options, Pixels};
use plans::findings::Findings;
use plans::{Sequence, Work};

/// One call, from a hook, from the module or from the pixel API.
#[derive(Default)]
pub struct Pipeline {
    /// Whether the call has been found to pay. It is weighed only once.
    pays: bool,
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
    /// Decides on the call, and starts the device if it is to run. Without `circumstances` it runs
    /// whether or not that pays. Call this first if there is costly work to do before [`Self::admit`].
    pub fn decide(&mut self, work: &Work, circumstances: Option<Circumstances>) -> Result<Box<dyn Executor>> {
        let executor = match circumstances.filter(|_| !self.pays) {
            Some(circumstances) => start::start_if_it_pays(Offer::new(work.outlines(), circumstances))?,
            None => start::start()?,
        };
        let fp64 = executor.0.device.fp64;
        work.outlines().iter().try_for_each(|outline| outline.precision(Precision::Exact, fp64).map(drop))?;
        self.pays = true;
        Ok(Box::new(executor))
    }

    /// Decides, unless that has been done, and then makes the work's tables.
    pub fn admit(&mut self, work: Work, circumstances: Option<Circumstances>) -> Result<Admitted> {
        let executor = self.decide(&work, circumstances)?;
        Ok(Admitted { executor, sequence: work.finish()? })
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

    /// What the last run found out.
    pub fn findings(&self) -> &[Findings] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }
}
