//! The steps that every call goes through: plan, decide, make the tables, run, and log.

use crate::interface::{self, Images, Monitor};
use crate::route::Route;
use crate::start;
use crate::threads::{self, Threads};
use crate::tracing;
use admission::{CallKind, Check, Circumstances, Offer};
use base::error::{Error, Kind, Result};
use base::settings::{Precision, Schedule};
use base::{log, panics, settings};
use engine::{Gathered, Options, Pixels, Report};
use plans::findings::Findings;
use plans::{Part, Plain, Sequence, Work};
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

/// One call, from a hook, from the module or from the pixel API.
#[derive(Default)]
pub struct Pipeline {
    /// This is known once the call has been decided on.
    route: Option<Rc<Route>>,
    report: Option<Report>,
    counts_as_fast: bool,
    has_begun_changing: bool,
}

/// Finished plans, and an executor that is ready for them.
pub struct Admitted {
    route: Rc<Route>,
    sequence: Sequence,
    options: Options,
}

impl Admitted {
    /// As [`Sequence::excerpt`].
    pub fn excerpt(&self, rows: Range<usize>, may_cut_columns: bool) -> Result<(Self, Vec<Part>)> {
        let (sequence, parts) = self.sequence.excerpt(rows, may_cut_columns)?;
        Ok((Self { route: self.route.clone(), sequence, options: self.options }, parts))
    }

    /// The bytes of the images that it takes, and of those that it makes.
    pub fn image_bytes(&self) -> [usize; 2] {
        let given = self.sequence.inputs().iter().map(|shape| shape.bytes()).sum();
        [given, self.sequence.plans().map(|plan| plan.output().bytes()).sum()]
    }

    pub fn is_on_threads(&self) -> bool {
        matches!(*self.route, Route::Threads)
    }
}

/// Runs one call of the operation `name`, and logs how that went. No panic escapes.
pub fn attempt<T>(name: &str, call: impl FnOnce(&mut Pipeline) -> Result<T>) -> Result<T> {
    let mut pipeline = Pipeline::default();
    tracing::begin(name);
    let outcome = panics::catch(|| call(&mut pipeline)).map_err(|error| match pipeline.has_begun_changing {
        true => Error::new(Kind::Unfinished, error.to_string()),
        false => error,
    });
    tracing::end(outcome.as_ref().map(|_| pipeline.report.as_ref()));
    if settings::get().log {
        let report = pipeline
            .precision()
            .zip(pipeline.report)
            .map(|(precision, report)| Report { precision, ..report });
        match (&outcome, report) {
            (Ok(_), Some(report)) => log::line(format_args!("{name} ran {report}")),
            (Ok(_), None) => log::line(format_args!("{name} needed no device")),
            (Err(error), _) if error.kind == Kind::Unfinished => {
                log::line(format_args!("{name} failed: {error}"))
            }
            (Err(error), _) => log::line(format_args!("{name} declined: {error}")),
        }
    }
    outcome
}

impl Pipeline {
    /// Decides on the call, and gets an executor if it is to run. Without `circumstances` it runs whether
    /// or not that pays. Returns the record of the self-check for the call's `kind`.
    pub fn decide(
        &mut self,
        work: &Work,
        precision: Precision,
        circumstances: Option<Circumstances>,
        kind: Option<&CallKind<'_>>,
    ) -> Result<Option<Check>> {
        let route = match circumstances {
            Some(circumstances) => Route::if_it_pays(Offer::new(work.outlines(), circumstances, kind))?,
            None => Route::at_any_price(work.outlines())?,
        };
        let device = route.device()?;
        let programs = device.programs(work.outlines(), precision)?;
        if let Route::Served(server) = &route {
            server.needs(&programs);
        }
        self.route = Some(Rc::new(route));
        Ok(kind.map(|kind| kind.on(&device, &programs)))
    }

    /// A pipeline for this call's self-check, which must run on the same device.
    pub fn for_check(&self) -> Self {
        Self { route: self.route.clone(), ..Self::default() }
    }

    /// Whether the call has been routed to plain threads.
    pub fn is_on_threads(&self) -> bool {
        matches!(self.route.as_deref(), Some(Route::Threads))
    }

    /// Whether the call's route works on copies of the images, rather than where they lie.
    pub fn copies_images(&self) -> bool {
        match self.route.as_deref() {
            Some(Route::InProcess(executor) | Route::Meanwhile(executor, _)) => {
                Options::default().schedule_on(&executor.0.device) == Schedule::Gpu
            }
            route => matches!(route, Some(Route::Served(_))),
        }
    }

    /// Call this before the first change to the caller's image. From then on an error is no decline, but `Unfinished`.
    pub fn begin_changing(&mut self) {
        self.has_begun_changing = true;
    }

    /// Whether the server is still getting ready, so that [`Self::admit`] will decline.
    pub fn is_preparing(&self) -> bool {
        matches!(self.route.as_deref(), Some(Route::Served(server)) if server.is_preparing())
    }

    /// Makes the work's tables. Work that has not been decided on is the pixel API's, and stays in the process.
    pub fn admit(&mut self, work: Work, options: Options) -> Result<Admitted> {
        let route = match &self.route {
            // This may be the first step of a call that goes on to the device.
            Some(_) if Threads::take(work.outlines()) => Rc::new(Route::Threads),
            Some(route) => route.clone(),
            None => Rc::new(Route::InProcess(start::start()?)),
        };
        let sequence = work.finish()?;
        match &*route {
            Route::Served(server) if server.is_preparing() => return Err(server.prepare(sequence, options)),
            Route::Meanwhile(_, server) => _ = server.prepare(sequence.clone(), options),
            _ => {}
        }
        Ok(Admitted { route, sequence, options })
    }

    /// As [`Executor::run`](crate::Executor::run).
    pub fn run(&mut self, admitted: Admitted, images: Images, monitor: Monitor<'_>) -> Result<()> {
        self.report =
            Some(admitted.route.executor().run(&admitted.sequence, images, admitted.options, monitor)?);
        Ok(())
    }

    /// Runs work on plain threads, wherever the call has been routed. Pointwise work may be given one image twice.
    pub fn run_plain(
        &mut self,
        work: &dyn Plain,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<()> {
        self.report = Some(threads::run(work, images, options.threads, monitor)?);
        Ok(())
    }

    /// Has `run` run an excerpt for each of these runs of rows, and reports them as one call.
    pub fn in_excerpts(
        &mut self,
        excerpts: Vec<Range<usize>>,
        mut run: impl FnMut(&mut Self, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (began, mut bands, mut findings) = (Instant::now(), 0, Vec::new());
        for (i, rows) in excerpts.into_iter().enumerate() {
            run(self, rows.clone())?;
            let report = self.report.as_mut().expect("a run leaves a report");
            bands += report.bands;
            findings.append(&mut report.findings);
            (report.size.1, report.bands, report.excerpts) = (rows.end, bands, i + 1);
        }
        self.report = self.report.take().map(|last| Report { elapsed: began.elapsed(), findings, ..last });
        Ok(())
    }

    /// As [`gather`](interface::gather).
    pub fn gather(
        &mut self,
        admitted: Admitted,
        inputs: Vec<Pixels>,
        monitor: Monitor<'_>,
    ) -> Result<Gathered> {
        let (gathered, report) = interface::gather(
            admitted.route.executor(),
            &admitted.sequence,
            inputs,
            admitted.options,
            monitor,
        )?;
        self.report = Some(report);
        Ok(gathered)
    }

    /// For a call that may be a step from the host's result even if it runs in doubles.
    pub fn count_as_fast(&mut self) {
        self.counts_as_fast = true;
    }

    /// The precision that the last run had.
    pub fn precision(&self) -> Option<Precision> {
        self.report
            .as_ref()
            .map(|report| if self.counts_as_fast { Precision::Fast } else { report.precision })
    }

    /// As [`Report::has_settled`], for the last run.
    pub fn has_settled(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.has_settled)
    }

    /// What the last run found out.
    pub fn findings(&self) -> &[Findings] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }
}
