//! Whether a call would be faster on the device. `docs/cost-model.md` explains the rules.
//!
//! Times are in nanoseconds. Until OpenCL has started nothing here takes a lock, so a process may
//! fork at any moment.

mod forgone;
mod ledger;
mod pace;
mod prospect;
mod rates;

pub use pace::Stopwatch;
pub use prospect::start;

use super::Operation;
use crate::error::{Error, Kind, Result};
use crate::opencl::{Context, Source, cache, env};
use crate::settings::Precision;
use forgone::Account;
use pace::Pace;
use prospect::{Prospect, surroundings};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// The share of a time limit that may go on a start-up which only later calls can repay.
const SHARE_OF_TIME_LIMIT: f64 = 0.05;

/// A call, and what the host would bring to it.
pub struct Call<'a> {
    pub operation: &'a dyn Operation,
    /// Stands for the operation's name and the host's build.
    pub kind: u64,
    pub precision: Precision,
    /// The bytes of all inputs.
    pub input_bytes: usize,
    /// Whether the result is gathered first, and then copied into the image.
    pub in_place: bool,
    /// The threads that the host's own code would use.
    pub host_threads: usize,
    /// The most threads that we may keep busy.
    pub thread_limit: Option<usize>,
    /// The host's limit on the life of the process, in seconds.
    pub time_limit: Option<u32>,
}

/// Why a call may run.
#[derive(PartialEq)]
enum Grounds {
    /// This process gains by it, or has forgone as much as it costs.
    Pays,
    /// Processes have forgone as much as compiling costs, and this one was picked to compile.
    WarmsTheCache,
}

/// Starts the device if the call should run there. Fails with `NotWorthIt` if it should not.
pub fn admit(call: &Call<'_>) -> Result<Arc<Context>> {
    let channels = call.operation.output().format.channels;
    let likeness = [call.kind, call.host_threads as u64, channels as u64, surroundings().cores as u64];
    let pace = Pace::look_up(xxh3_64(likeness.map(u64::to_le_bytes).as_flattened()), rates::host_time(call));
    Scales { call, host_time: pace.host_time() }.admit().inspect_err(|error| {
        if error.kind == Kind::NotWorthIt {
            pace.note_declined();
        }
    })
}

/// A call, and how long the host is expected to take over it.
struct Scales<'a> {
    call: &'a Call<'a>,
    host_time: f64,
}

impl Scales<'_> {
    fn admit(&self) -> Result<Arc<Context>> {
        let grounds = match env::started() {
            Some(_) => Grounds::Pays,
            None => self.weigh(&Prospect::expected()?, None)?,
        };
        let context = prospect::start_or_note_failure()?;
        // What was expected may have been a wrong guess, or a record of an older driver.
        let device = Prospect::of(&context.device, 0.0);
        match grounds {
            Grounds::Pays => _ = self.weigh(&device, Some(&context))?,
            Grounds::WarmsTheCache => {
                self.saving(&device)?;
                ledger::note_attempt(&device.compiler.file(&self.source(&device)?));
            }
        }
        Ok(context)
    }

    fn decline<T>(&self, device: &Prospect, reason: &str) -> Result<T> {
        let [host, device] =
            [self.host_time, rates::device_time(self.call, device)].map(|time| time / rates::MS);
        let text =
            format!("{reason} (expected: {host:.1} ms in the host, {device:.1} ms on a running device)");
        Err(Error::new(Kind::NotWorthIt, text))
    }

    /// What the device saves once it has started and has the program.
    fn saving(&self, device: &Prospect) -> Result<f64> {
        let saving = self.host_time - rates::CAUTION * rates::device_time(self.call, device);
        if saving > 0.0 { Ok(saving) } else { self.decline(device, "the CPU is as fast for this job") }
    }

    fn source(&self, device: &Prospect) -> Result<Source> {
        let precision = super::precision(self.call.operation, device.compiler.fp64, self.call.precision)?;
        Ok(self.call.operation.program().source(precision, device.schedule()))
    }

    /// `context` is the device's, if it has started.
    fn weigh(&self, device: &Prospect, context: Option<&Context>) -> Result<Grounds> {
        let saving = self.saving(device)?;
        let gain = if context.is_some() { saving } else { self.after_start_up(saving, device)? };
        let source = self.source(device)?;
        if context.is_some_and(|context| context.has_built(&source)) {
            return Ok(Grounds::Pays);
        }
        let (account, file, rates) = (Account::of(&source), device.compiler.file(&source), device.rates());
        let stake = gain.max(account.forgone.add(gain));
        if cache::read(&file).is_some() {
            let pays = stake >= rates.load;
            return if pays {
                Ok(Grounds::Pays)
            } else {
                self.decline(device, "the job is too small to load kernels for")
            };
        }
        if self.call.time_limit.is_none() && stake >= rates.compile {
            return Ok(Grounds::Pays);
        }
        let due = account.unreported(gain).and_then(|gain| ledger::add(&file, gain)) >= Some(rates.compile);
        if self.call.time_limit.is_some() {
            return self
                .decline(device, "kernels are never compiled under a time limit; run `magick-accel warm`");
        }
        if due && ledger::note_attempt(&file) {
            return Ok(Grounds::WarmsTheCache);
        }
        self.decline(device, "the job is too small to compile kernels for; `magick-accel warm` compiles them")
    }

    /// What is left of `saving` after a start-up, or all of it once earlier calls have forgone that much.
    fn after_start_up(&self, saving: f64, device: &Prospect) -> Result<f64> {
        let price = rates::CAUTION * device.start_up + device.rates().first_call;
        let affordable =
            self.call.time_limit.is_none_or(|limit| price <= f64::from(limit) * 1e9 * SHARE_OF_TIME_LIMIT);
        match forgone::BEFORE_START_UP.add(saving) {
            earlier if earlier >= price && affordable => Ok(saving),
            _ if saving > price => Ok(saving - price),
            _ => self.decline(device, "the job is too small to start the device for"),
        }
    }
}
