//! Runs an [`Operation`]: bands, transfers, waiting and clean-up.

mod argument;
mod band;
mod block;
mod copy;
pub mod cost;
mod crew;
mod direct;
mod gathered;
mod job;
mod memory;
mod operation;
mod plan;
mod staged;
mod stream;

pub use argument::{Arg, Arguments, Local, Memory, Plain, Real, Surface};
pub use band::{Band, Grid};
pub use gathered::Gathered;
pub use memory::{HostPixels, Pixels, Resident, Track};
pub use operation::{Cost, Operation, Program};

use crate::error::{Error, Kind, Result};
use crate::opencl::{Context, Device, env, watchdog};
use crate::settings::{self, Precision, Schedule};
use job::Job;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Told the rows done and the rows in all, on the calling thread. Returns false to cancel.
pub type Monitor<'a> = &'a dyn Fn(usize, usize) -> bool;

/// How the caller wants an operation run.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// `Fast` applies only to operations that tolerate it.
    pub precision: Precision,
    /// The most CPU threads to keep busy.
    pub threads: Option<usize>,
    pub monitor: Option<Monitor<'a>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { precision: settings::get().precision, threads: None, monitor: None }
    }
}

/// How an operation ran.
#[derive(Clone, Debug)]
pub struct Report {
    pub device: Arc<Device>,
    pub precision: Precision,
    pub size: (usize, usize),
    pub bands: usize,
    pub elapsed: Duration,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, size: (width, height), bands, .. } = self;
        let precision = if self.precision == Precision::Exact { "exact" } else { "fast" };
        let schedule = if device.schedule() == Schedule::Cpu { "cpu" } else { "gpu" };
        let ms = self.elapsed.as_secs_f64() * 1e3;
        write!(f, "on {} ({width}x{height}, {precision}, {schedule} schedule, ", device.name)?;
        write!(f, "bands: {bands}, {ms:.2} ms)")
    }
}

/// Runs `operation` from `inputs` into `output`, which overlaps none of them.
///
/// After an error `output` holds anything. After `Abandoned` the device may still use whatever
/// was [lendable](HostPixels::lendable), so the caller must never free that.
pub fn run(
    context: &Arc<Context>,
    operation: Arc<dyn Operation>,
    inputs: Vec<Pixels>,
    output: Pixels,
    options: Options<'_>,
) -> Result<Report> {
    let start = Instant::now();
    let shape = operation.output();
    let precision = precision(&*operation, context.device.fp64, options.precision)?;
    let job = Arc::new(Job::new(context.clone(), operation, inputs, output, precision, options.threads)?);
    let proceed = |rows| options.monitor.is_none_or(|monitor| monitor(rows, shape.height));
    let permit = context.permit()?;
    let shared = job.clone();
    let mut cancelled = false;
    let outcome = watchdog::supervise(
        move |watch| shared.execute(&permit, watch),
        |watch| {
            if !cancelled && !proceed(job.rows_done().min(shape.height - 1)) {
                cancelled = true;
                watch.stop();
            }
        },
    );
    env::report(outcome.as_ref().err());
    if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
        job.revoke();
        context.close();
        crew::dismiss();
        // Releasing the context would call the driver.
        std::mem::forget(job);
    }
    let bands = outcome?;
    if cancelled || !proceed(shape.height - 1) {
        return Err(Error::new(Kind::Cancelled, "cancelled"));
    }
    let (device, size) = (context.device.clone(), (shape.width, shape.height));
    Ok(Report { device, precision, size, bands, elapsed: start.elapsed() })
}

/// Runs `operation` into memory of our own, for a caller whose image must not be left half done.
pub fn gather(
    context: &Arc<Context>,
    operation: Arc<dyn Operation>,
    inputs: Vec<Pixels>,
    options: Options<'_>,
) -> Result<(Gathered, Report)> {
    let mut gathered = Gathered::new(operation.output(), options.threads)?;
    // SAFETY: nothing else uses the memory until `run` returns, and it leaks if that is abandoned.
    let output = Pixels::Host(unsafe { gathered.pixels().lendable() });
    match run(context, operation, inputs, output, options) {
        Ok(report) => Ok((gathered, report)),
        Err(error) => {
            if error.kind == Kind::Abandoned {
                std::mem::forget(gathered);
            }
            Err(error)
        }
    }
}

fn precision(operation: &dyn Operation, fp64: bool, wanted: Precision) -> Result<Precision> {
    if operation.tolerates_fast() && (wanted == Precision::Fast || !fp64) {
        Ok(Precision::Fast)
    } else if fp64 {
        Ok(Precision::Exact)
    } else {
        Err(Error::unsupported("this needs double precision, which the device lacks"))
    }
}
