//! Where a call runs: on the built-in device, through the server, or on a driver in this process.
//! `docs/internals/deciding.md` gives the rules in words.

use crate::builtin::Builtin;
use crate::interface::Executor;
use crate::opencl::{InProcess, estimate};
use crate::served::{self, Served};
use admission::{Calibration, CallKind, Check, Circumstances, DeviceEstimate, Offer, Speed};
use base::error::{Error, Kind, Reason, Result};
use base::settings::{self, DeviceChoice, Precision, ServerChoice};
use driver::env;
use plans::Outline;
use process::rlimits;

pub(crate) enum Route {
    Builtin,
    InProcess(InProcess),
    Served(Box<Served>),
}

impl Route {
    pub fn executor(&self) -> &dyn Executor {
        match self {
            Self::Builtin => &Builtin,
            Self::InProcess(executor) => executor,
            Self::Served(executor) => &**executor,
        }
    }

    fn device(&self) -> Result<DeviceEstimate> {
        match self {
            Self::Builtin => Ok(DeviceEstimate::builtin()),
            Self::InProcess(executor) => Ok(estimate(&executor.0.device)),
            Self::Served(executor) => executor.device(),
        }
    }
}

/// Fails if acceleration is off, or impossible in this process. This starts nothing.
pub use env::check_enabled;

/// Fails if no call could run. Ask this before planning, which allocates and would abort if it ran out
/// of memory.
pub fn check_available() -> Result<()> {
    check_enabled().and_then(|()| rlimits::check_call(0))
}

/// A call that has been planned, and is to be given a route.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub outlines: &'a [Outline],
    pub precision: Precision,
    /// What the cost model needs to know of the host. With `None`, the call runs whether or not that pays.
    pub circumstances: Option<Circumstances>,
    /// A rough estimate of the host's nanoseconds, for the counts of a call that has no circumstances.
    pub host_time: f64,
    /// The kind of call that must have passed a self-check, or `None` if the call needs no check.
    pub kind: Option<&'a CallKind<'a>>,
    /// Whether the caller has asked for OpenCL by the function that it calls, as `Compute*` does.
    pub wants_a_gpu: bool,
}

/// A route, and what was found out on the way to it.
pub(crate) struct Routing {
    pub route: Route,
    /// A server that should get ready for calls like this one.
    pub unready: Option<Box<Served>>,
    /// Why the call does not run where the user would expect it to.
    pub detour: Option<Error>,
    /// The best estimate of the host's nanoseconds.
    pub host_time: f64,
}

/// Whether these plans stay on the built-in device, whatever other device there is. Plans without a kernel always do.
/// Plain work, such as a flip, is done sooner there than its pixels could travel to a GPU and back. So it stays too,
/// unless the caller wants a GPU or a schedule is forced.
pub(crate) fn stays_builtin(outlines: &[Outline], wants_a_gpu: bool) -> bool {
    let is_sent = wants_a_gpu || settings::get().schedule.is_some();
    outlines.iter().any(Outline::is_kernelless)
        || (!is_sent && outlines.iter().all(|outline| outline.is_plain))
}

impl Proposal<'_> {
    /// Where the verdict of the self-check on this route is kept.
    pub(crate) fn check_on(&self, route: &Route) -> Result<Option<Check>> {
        let device = route.device()?;
        self.kind
            .map(|kind| Ok(kind.on(&device, &device.programs(self.outlines, self.precision)?)))
            .transpose()
    }

    /// The best route. Fails with `NotWorthIt` if the host should do the call.
    pub(crate) fn route(&self, is_builtin_only: bool) -> Result<Routing> {
        env::check_not_all_off()?;
        let offer = self.circumstances.map(|circumstances| Offer::new(self.outlines, circumstances));
        let calibration = offer.as_ref().map(Calibration::of);
        let offer = offer.zip(calibration).map(|(offer, it)| Offer { host_time: it.host_time(), ..offer });

        let host_time = offer.map_or(self.host_time, |offer| offer.host_time);
        let mut routing = Routing { route: Route::Builtin, unready: None, detour: None, host_time };
        if !is_builtin_only && !stays_builtin(self.outlines, self.wants_a_gpu) {
            match self.on_opencl(offer.as_ref(), &mut routing.unready) {
                Ok(Some(route)) => return Ok(Routing { route, ..routing }),
                Ok(None) => {}
                Err(error) => routing.detour = Some(error),
            }
        }
        crate::builtin::check_programs(self.outlines)?;
        if let Some((offer, calibration)) = offer.zip(calibration) {
            let weighed =
                admission::weigh(offer.builtin_time(), offer.host_time, || self.check_on(&Route::Builtin));
            weighed.inspect_err(|error| {
                _ = (error.kind == Kind::NotWorthIt).then(|| calibration.note_declined())
            })?;
        }
        Ok(routing)
    }

    /// A route to an OpenCL device, if one should have the call. An error means that the user would expect such a
    /// device and does not get it, so the log gives it as the reason for the detour.
    fn on_opencl(
        &self,
        offer: Option<&Offer<'_>>,
        unready: &mut Option<Box<Served>>,
    ) -> Result<Option<Route>> {
        let (is_named, is_customised) = (settings::get().device.names_opencl(), env::is_customised());
        let may_start = is_named || is_customised || self.wants_a_gpu;
        // A driver that runs here already is the shortest way.
        let is_kept_here = is_customised || (may_start && env::started().is_some());
        let server = &settings::get().server;
        if !is_kept_here && *server != ServerChoice::Off && settings::get().device != DeviceChoice::Builtin {
            // A device that has been named must only beat the host.
            let rival = |it: &Offer<'_>| {
                if is_named { it.host_time } else { it.host_time.min(it.builtin_time_now()) }
            };
            let raced =
                offer.filter(|offer| !offer.is_too_short_to_serve()).map(|offer| (offer, rival(offer)));
            if offer.is_some()
                && raced.is_none_or(|(offer, rival)| {
                    !is_named && (offer.is_written_through() || offer.least_served_time() >= rival)
                })
            {
                return Ok(None);
            }
            match Served::open(raced.map(|(_, rival)| rival)) {
                Ok(served) if *server != ServerChoice::Auto || served.suits(self.outlines) => {
                    return self.through(Box::new(served), raced, unready);
                }
                Err(error) if *server != ServerChoice::Auto || error.kind != Kind::NoDevice => {
                    return Err(error);
                }
                _ => {}
            }
        }
        if may_start { self.in_process(offer) } else { Ok(None) }
    }

    /// The route through this server, if it should have the call. `raced` is the call's offer and the time to beat,
    /// or `None` for a call that runs whether or not that pays. A raced call does not wait for the server to get
    /// ready: the server is put in `unready` instead.
    fn through(
        &self,
        server: Box<Served>,
        raced: Option<(&Offer<'_>, f64)>,
        unready: &mut Option<Box<Served>>,
    ) -> Result<Option<Route>> {
        let device = server.device().ok();
        let programs = device.map(|device| device.programs(self.outlines, self.precision)).transpose()?;
        let Some((offer, rival)) = raced else { return Ok(Some(Route::Served(server))) };
        if device.is_some_and(|it| {
            it.is_software_renderer || (it.is_cpu && !settings::get().device.names_opencl())
        }) {
            return Ok(None);
        }
        let slowdowns =
            programs.and_then(|all| all.iter().map(|it| server.slowdown(it)).collect::<Option<Vec<_>>>());
        let Some((device, slowdowns)) = device.zip(slowdowns) else {
            *unready = Some(server);
            return Err(served::not_ready());
        };
        self.if_it_beats(Route::Served(server), offer.device_time(&device, &slowdowns, true), rival)
    }

    /// The route to a driver in this process, if it should have the call. This is only for a caller who has asked for
    /// a driver.
    fn in_process(&self, offer: Option<&Offer<'_>>) -> Result<Option<Route>> {
        let may_compile = offer.is_none_or(Offer::is_worth_compiling_for);
        let started = if may_compile { env::context_if_any()? } else { env::started() };
        let Some(context) = started else { return Ok(None) };
        let device = estimate(&context.device);
        let programs = device.programs(self.outlines, self.precision)?;
        let is_built = programs.iter().all(|program| context.programs.has_built(program));
        let route = Route::InProcess(InProcess(context));
        let Some(offer) = offer else { return Ok(Some(route)) };
        if device.is_software_renderer {
            return Err(Reason::SoftwareRenderer.into());
        }
        if !(is_built || may_compile) {
            return Ok(None);
        }
        let slowdowns: Vec<_> =
            programs.iter().map(|program| Speed::of(&device, program).expected()).collect();
        self.if_it_beats(route, offer.device_time(&device, &slowdowns, false), offer.host_time)
    }

    fn if_it_beats(&self, route: Route, time: f64, rival: f64) -> Result<Option<Route>> {
        match admission::weigh(time, rival, || self.check_on(&route)) {
            Err(error) if error.kind == Kind::NotWorthIt => Ok(None),
            weighed => weighed.map(|()| Some(route)),
        }
    }
}
