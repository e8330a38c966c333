//! Starting a driver in this process, if admission's verdict is for it.

use crate::estimates::{cpu_time, estimate};
use crate::in_process::InProcess;
use admission::{DeviceEstimate, Driver, Ledger, Offer, Verdict};
use base::error::Result;
use driver::env;
use process::lifecycle;
use std::time::Instant;

/// Starts the device if need be, and tells later processes what that took.
pub fn start() -> Result<InProcess> {
    // If the program has listed the devices, or has chosen one, this start-up is not a typical one.
    let began = lifecycle::is_untouched().then(|| (Instant::now(), cpu_time()));
    let context = env::context()?;
    if let Some((began, used)) = began {
        let (device, elapsed) = (estimate(&context.device), began.elapsed().as_nanos() as f64);
        let start_up = if device.is_cpu { elapsed.min(cpu_time() - used) } else { elapsed };
        DeviceEstimate { start_up, ..device }.record();
    }
    Ok(InProcess(context))
}

/// Starts the device if the call should run there. Fails with `NotWorthIt` if it should not.
pub(crate) fn start_if_it_pays(offer: &Offer<'_>) -> Result<InProcess> {
    env::check_process()?;
    let verdict = match env::started() {
        Some(_) => Verdict::Run,
        None => Ledger { device: DeviceEstimate::expected()?, driver: Driver::NotStarted }.weigh(offer)?,
    };
    let began = lifecycle::is_untouched().then(Instant::now);
    let executor = start().inspect_err(|_| {
        if let Some(began) = began {
            DeviceEstimate::record_failure(began.elapsed());
        }
    })?;
    // What was expected may have been a wrong guess, or the record of an older driver.
    let (context, device) = (&executor.0, estimate(&executor.0.device));
    let ledger = Ledger { device, driver: Driver::Started(&|program| context.programs.has_built(program)) };
    match verdict {
        Verdict::CompileForOthers => ledger.confirm_compilation(offer)?,
        _ => _ = ledger.weigh(offer)?,
    }
    Ok(executor)
}
