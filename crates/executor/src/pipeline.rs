//! The stages that every call goes through: plan, decide, make the tables, run, log, and count.

use crate::builtin::Builtin;
use crate::counting::{Clock, HostTime};
use crate::interface::{self, Images, Monitor};
use crate::opencl::{InProcess, schedule_on};
use crate::pixels::{Gathered, Pixels};
use crate::route::{Proposal, Route, Routing, check_enabled, stays_builtin};
use crate::served::Served;
use crate::tracing;
use admission::{CallKind, Check, DeviceEstimate};
use base::error::{Error, Kind, Result};
use base::settings::{self, Precision, Schedule};
use base::{log, panics};
use plans::findings::Findings;
use plans::{Options, Outline, Part, Report, Sequence, Work};
use process::cancelling;
use process::forwarding::keeping_errno;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

/// One call, from a hook, from the module or from the pixel API.
#[derive(Default)]
pub struct Pipeline {
    /// Where the call runs. It is `None` until the call has been decided on.
    route: Option<Rc<Route>>,
    /// A server that was not ready for this call. It is sent the plans, so that it can get ready for the next one.
    unready: Option<Box<Served>>,
    /// Why the call is on the built-in device, if the user would expect another.
    detour: Option<Error>,
    /// Whether another device has just failed this call.
    is_builtin_only: bool,
    /// As [`Proposal::wants_a_gpu`].
    wants_a_gpu: bool,
    /// The report of the last run that succeeded.
    report: Option<Report>,
    host_time: HostTime,
    counts_as_fast: bool,
    has_begun_changing: bool,
    is_stopped: bool,
}

/// Finished plans, and an executor that is ready for them.
#[derive(Clone)]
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

    /// The bytes of the images that the sequence is given, and the bytes of the results of all its plans.
    pub fn image_bytes(&self) -> [usize; 2] {
        let given = self.sequence.inputs().iter().map(|shape| shape.bytes()).sum();
        [given, self.sequence.plans().map(|plan| plan.output().bytes()).sum()]
    }

    pub fn is_builtin(&self) -> bool {
        matches!(*self.route, Route::Builtin)
    }
}

/// Runs one call of the operation `name`, and logs how that went. No panic escapes. A call that has declined has changed
/// nothing, so if the server was the cause, it is made once more on the built-in device.
pub fn attempt<T>(name: &str, call: impl FnMut(&mut Pipeline) -> Result<T>) -> Result<T> {
    // The host adds the text of `errno` to many messages, whether or not it has anything to do with them.
    cancelling::put_off(|| keeping_errno(|| attempt_and_log(name, call)))
}

fn attempt_and_log<T>(name: &str, mut call: impl FnMut(&mut Pipeline) -> Result<T>) -> Result<T> {
    let (mut pipeline, clock) = (Pipeline::default(), Clock::start());
    tracing::begin(name);
    let mut outcome = pipeline.catching(&mut call);
    if let Err(error) = &outcome
        && pipeline.may_turn_to_builtin(error)
    {
        pipeline = Pipeline { is_builtin_only: true, detour: Some(error.clone()), ..Pipeline::default() };
        outcome = pipeline.catching(&mut call);
    }
    conclude(name, pipeline, clock, &outcome);
    outcome
}

/// A call of a codec whose work is spread over many of the host's calls.
pub struct Span {
    name: &'static str,
    clock: Clock,
}

impl Span {
    pub fn begin(name: &'static str) -> Self {
        tracing::begin(name);
        Self { name, clock: Clock::start() }
    }

    /// Logs how it went with an image of this size. `outcome` has the number of pieces in which it was worked on, and
    /// the estimate that admission has made.
    pub fn end(self, size: (usize, usize), outcome: &Result<(usize, HostTime)>) {
        let mut pipeline = Pipeline::default();
        if let &Ok((bands, host_time)) = outcome {
            pipeline.report_codec(size, bands, self.clock.began);
            pipeline.host_time = host_time;
        }
        conclude(self.name, pipeline, self.clock, outcome);
    }

    /// Does `work` ahead of such a call. The calls that it makes of the host do not count as the program's.
    pub fn prepare<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        tracing::begin(name);
        let outcome = panics::catch(work);
        tracing::end_preparing();
        outcome
    }
}

fn conclude<T>(name: &str, pipeline: Pipeline, clock: Clock, outcome: &Result<T>) {
    let ending = outcome.as_ref().map(|_| pipeline.report.as_ref());
    clock.stop(name, ending, pipeline.host_time);
    tracing::end(ending);
    if settings::get().log {
        if let (Some(detour), Ok(_)) = (&pipeline.detour, outcome) {
            log::line(format_args!("{name} goes to {}: {detour}", Builtin::NAME));
        }
        let report = pipeline
            .precision()
            .zip(pipeline.report)
            .map(|(precision, report)| Report { precision, ..report });
        match (outcome, report) {
            (Ok(_), Some(report)) => log::line(format_args!("{name} ran {report}")),
            (Ok(_), None) => log::line(format_args!("{name} needed no device")),
            (Err(error), _) if error.kind == Kind::Unfinished => {
                log::line(format_args!("{name} failed: {error}"))
            }
            (Err(error), _) => log::line(format_args!("{name} declined: {error}")),
        }
    }
}

impl Pipeline {
    /// Runs `call`, and turns a panic into an error. Any error is `Unfinished` once the caller's image has begun to
    /// change.
    fn catching<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        panics::catch(|| call(self)).map_err(|error| match self.has_begun_changing {
            true => error.with_kind(Kind::Unfinished),
            false => error,
        })
    }

    /// Whether a call that has ended in `error` should be made again on the built-in device. A served call is, unless
    /// it has changed the image. A driver in this process was asked for by the user, so its failure stands, unless
    /// the driver could not begin the call.
    fn may_turn_to_builtin(&self, error: &Error) -> bool {
        match self.route.as_deref() {
            _ if self.report.is_some() || self.is_stopped => false,
            Some(Route::Served(_)) => error.kind != Kind::Unfinished,
            Some(Route::InProcess(_)) => error.kind == Kind::NoDevice,
            _ => false,
        }
    }

    /// Decides on a host's call, and gets an executor if it is to run. Returns the record of its self-check.
    pub fn decide(&mut self, proposal: &Proposal<'_>) -> Result<Option<Check>> {
        let Routing { route, unready, detour, host_time } = proposal.route(self.is_builtin_only)?;
        self.host_time = HostTime::Absolute(host_time);
        (self.unready, self.wants_a_gpu) = (unready, proposal.wants_a_gpu);
        self.detour = self.detour.take().or(detour);
        proposal.check_on(self.route.insert(Rc::new(route)))
    }

    /// Decides on a codec's call, which has no plans and runs on the caller's cores. The times are ours and the host's.
    /// A call that is not weighed runs whether or not it pays. Returns the record of its self-check.
    pub fn decide_on_codec(
        &mut self,
        (ours, theirs): (f64, f64),
        is_weighed: bool,
        kind: Option<&CallKind<'_>>,
    ) -> Result<Option<Check>> {
        driver::env::check_not_all_off()?;
        let check = || Ok(kind.map(|kind| kind.on(&DeviceEstimate::builtin(), &[])));
        if is_weighed {
            admission::weigh(ours, theirs, check)?;
        }
        self.host_time = HostTime::Relative(theirs / ours);
        self.turn_to_builtin();
        check()
    }

    /// The estimate that the call has been decided on with.
    pub fn host_time(&self) -> HostTime {
        self.host_time
    }

    /// Runs a codec on an image of this size. `work` returns the number of its strips.
    pub fn run_codec(&mut self, size: (usize, usize), work: impl FnOnce() -> Result<usize>) -> Result<()> {
        let began = Instant::now();
        work().map(|bands| self.report_codec(size, bands, began))
    }

    fn report_codec(&mut self, size: (usize, usize), bands: usize, began: Instant) {
        self.report = Some(Report {
            device: Builtin::NAME.into(),
            is_served: false,
            schedule: None,
            precision: Precision::Exact,
            size,
            bands,
            spilled: 0,
            excerpts: 0,
            has_settled: false,
            elapsed: began.elapsed(),
            findings: Vec::new(),
        });
    }

    /// Decides on a call of the pixel API, which always runs, and in this process. Returns the executor if that is a
    /// driver.
    pub fn decide_in_process(&mut self, work: &Work, precision: Precision) -> Result<Option<InProcess>> {
        check_enabled().and_then(|()| driver::env::check_not_all_off())?;
        let usable = || {
            let Some(context) = driver::env::context_if_any()? else { return Ok(None) };
            let fp64 = context.device.fp64;
            work.outlines().iter().try_for_each(|outline| outline.precision(precision, fp64).map(drop))?;
            Ok(Some(InProcess(context)))
        };
        let found = if self.is_builtin_only { Ok(None) } else { usable() };
        let executor = found.unwrap_or_else(|error| self.detour.replace(error).and(None));
        (self.route, self.wants_a_gpu) =
            (Some(Rc::new(executor.clone().map_or(Route::Builtin, Route::InProcess))), true);
        Ok(executor)
    }

    /// Sends the call to the built-in device, whatever has been decided.
    pub fn turn_to_builtin(&mut self) {
        self.route = Some(Rc::new(Route::Builtin));
    }

    /// A pipeline for this call's self-check, which must run on the same device.
    pub fn for_check(&self) -> Self {
        Self { route: self.route.clone(), wants_a_gpu: self.wants_a_gpu, ..Self::default() }
    }

    /// The route of some of the call's plans. A first plan that only moves pixels need not go where the rest does.
    fn route_of(&self, outlines: &[Outline]) -> Rc<Route> {
        let decided = self.route.clone().filter(|_| !stays_builtin(outlines, self.wants_a_gpu));
        decided.unwrap_or_else(|| Rc::new(Route::Builtin))
    }

    /// Whether the call as a whole has gone to the built-in device.
    pub fn is_all_builtin(&self) -> bool {
        matches!(self.route.as_deref(), Some(Route::Builtin))
    }

    /// Whether these plans would run on the built-in device. The call has been decided on.
    pub fn is_builtin(&self, outlines: &[Outline]) -> bool {
        matches!(*self.route_of(outlines), Route::Builtin)
    }

    /// Whether these plans would work on copies of the images, as on a GPU or in the server, rather than in the
    /// caller's memory.
    pub fn copies_images(&self, outlines: &[Outline]) -> bool {
        match &*self.route_of(outlines) {
            Route::Builtin => false,
            Route::InProcess(executor) => {
                schedule_on(&executor.0.device, &Options::default()) == Schedule::Gpu
            }
            Route::Served(_) => true,
        }
    }

    /// Call this before the first change to the caller's image. From then on an error is no decline, but `Unfinished`.
    pub fn begin_changing(&mut self) {
        self.has_begun_changing = true;
    }

    /// Notes that the call is to end on every device, as when the host's time limit has passed.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Makes the work's tables. The call has been decided on.
    pub fn admit(&mut self, work: Work, options: Options) -> Result<Admitted> {
        let (route, is_for_the_server) =
            (self.route_of(work.outlines()), !stays_builtin(work.outlines(), false));
        let sequence = work.finish()?;
        if let Some(server) = self.unready.take_if(|_| is_for_the_server) {
            server.prepare(sequence.clone(), options);
        }
        Ok(Admitted { route, sequence, options })
    }

    /// As [`Executor::run`](crate::Executor::run).
    pub fn run(&mut self, admitted: Admitted, images: Images, monitor: Monitor<'_>) -> Result<()> {
        self.report =
            Some(admitted.route.executor().run(&admitted.sequence, images, admitted.options, monitor)?);
        Ok(())
    }

    /// Calls `run` for each of these ranges of rows, which runs that excerpt. Their reports are added up into one for
    /// the call.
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

    /// Reports the call as fast precision. This is for a call that may be a step from the host's result even if it
    /// runs in doubles.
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

    /// What the last run found out besides pixels, such as a histogram's levels.
    pub fn findings(&self) -> &[Findings] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }
}
