//! Where a call runs: on a driver in this process, through the server, on plain threads, or nowhere.

use crate::estimates::estimate;
use crate::in_process::InProcess;
use crate::interface::Executor;
use crate::served::Served;
use crate::start::{start, start_if_it_pays};
use crate::threads::Threads;
use admission::{Calibration, DeviceEstimate, Driver, Ledger, Offer};
use base::error::{Error, Kind, Result};
use base::settings::{self, ServerChoice};
use driver::env;
use plans::Outline;
use process::rlimits;

pub(crate) enum Route {
    InProcess(InProcess),
    Served(Box<Served>),
    /// This call stays in the process, while the server gets ready for the next.
    Meanwhile(InProcess, Box<Served>),
    Threads,
}

/// Fails if acceleration is off, or impossible in this process. This starts nothing.
pub fn check_enabled() -> Result<()> {
    env::check_enabled()?;
    env::check_process().or_else(|error| match settings::get().server {
        ServerChoice::Only(_) => Ok(()),
        ServerChoice::Auto if wire::address::socket().exists() => Ok(()),
        _ => Err(error),
    })
}

/// Fails if no call could run. Ask this before planning, which allocates and would abort if it ran out
/// of memory.
pub fn check_available() -> Result<()> {
    check_enabled().and_then(|()| rlimits::check_call(0))
}

/// The same for a call that needs no driver.
pub fn check_threads() -> Result<()> {
    env::check_enabled().and_then(|()| rlimits::check_call(0))
}

impl Route {
    pub fn executor(&self) -> &dyn Executor {
        match self {
            Self::InProcess(executor) | Self::Meanwhile(executor, _) => executor,
            Self::Served(executor) => &**executor,
            Self::Threads => &Threads,
        }
    }

    pub fn device(&self) -> Result<DeviceEstimate> {
        match self {
            Self::InProcess(executor) | Self::Meanwhile(executor, _) => Ok(estimate(&executor.0.device)),
            Self::Served(executor) => executor.device(),
            Self::Threads => Ok(DeviceEstimate::of_threads()),
        }
    }

    /// The route of a call that is to run whether or not that pays.
    pub fn at_any_price(outlines: &[Outline]) -> Result<Self> {
        if Threads::take(outlines) {
            return Ok(Self::Threads);
        }
        let server = if is_kept_here(None)? { None } else { server(outlines, None)? };
        server.map_or_else(|| start().map(Self::InProcess), |server| Ok(Self::Served(server)))
    }

    /// The best route. Fails with `NotWorthIt` if the host should do the call.
    pub fn if_it_pays(offer: Offer<'_>) -> Result<Self> {
        let calibration = Calibration::of(&offer);
        Self::weigh(&Offer { host_time: calibration.host_time(), ..offer }).inspect_err(|error| {
            if error.kind == Kind::NotWorthIt {
                calibration.note_declined();
            }
        })
    }

    fn weigh(offer: &Offer<'_>) -> Result<Self> {
        if Threads::take(offer.outlines) {
            let ledger = Ledger { device: DeviceEstimate::of_threads(), driver: Driver::Unneeded };
            return ledger.weigh(offer).map(|_| Self::Threads);
        }
        let here = || start_if_it_pays(offer).map(Self::InProcess);
        if is_kept_here(Some(offer))? {
            return here();
        }
        let may_start = settings::get().server == ServerChoice::Auto && env::check_process().is_ok();
        if offer.is_too_short_to_serve() {
            // Many short calls may pay for a driver of this process's own, but a GPU is left to the server.
            let is_free = || {
                DeviceEstimate::expected().is_ok_and(|device| device.is_cpu)
                    || !wire::address::socket().exists()
            };
            let too_small = || Error::new(Kind::NotWorthIt, "the job is too small to send to the server");
            return if may_start && is_free() { here() } else { Err(too_small()) };
        }
        let Some(server) = server(offer.outlines, Some(offer.host_time))? else { return here() };
        let device = server.device()?;
        if may_start
            && device.is_cpu
            && let Ok(own) = DeviceEstimate::expected()
            && own.is_cpu
            && let Ok(true) = (Ledger { device: own, driver: Driver::NotStarted }).beats_the_server(offer)
            && let Ok(route) = here()
        {
            return Ok(route);
        }
        Ledger { device, driver: Driver::Served(&|program| server.slowdown(program)) }.weigh(offer)?;
        if may_start
            && offer.is_too_long_to_leave()
            && server.lacks(&device.programs(offer.outlines, offer.circumstances.precision)?)
            && let Ok(executor) = start_if_it_pays(offer)
        {
            return Ok(Self::Meanwhile(executor, server));
        }
        Ok(Self::Served(server))
    }
}

/// Whether the call stays in this process, whatever server there is. A driver that runs here already is
/// the shortest way, unless the call would wait for its compiler.
fn is_kept_here(offer: Option<&Offer<'_>>) -> Result<bool> {
    if settings::get().server == ServerChoice::Off || env::is_customised() {
        return Ok(true);
    }
    let Some(context) = env::started() else { return Ok(false) };
    let driver = Driver::Started(&|program| context.programs.has_built(program));
    let needs_compiling = |offer| Ledger { device: estimate(&context.device), driver }.needs_compiling(offer);
    Ok(!offer.filter(|offer| !offer.is_too_short_to_serve()).map_or(Ok(false), needs_compiling)?)
}

/// Returns `None` if no server suits, and this process may turn to a driver of its own.
fn server(outlines: &[Outline], host_time: Option<f64>) -> Result<Option<Box<Served>>> {
    let is_optional = settings::get().server == ServerChoice::Auto;
    match Served::open(host_time) {
        Ok(server) if is_optional && !server.suits(outlines) => Ok(None),
        Err(error) if is_optional && error.kind == Kind::NoDevice => Ok(None),
        opened => opened.map(Box::new).map(Some),
    }
}
