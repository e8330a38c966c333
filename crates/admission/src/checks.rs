//! The self-check's verdicts. `docs/internals/deciding.md` explains what is checked, and when.

use crate::device_estimate::DeviceEstimate;
use base::Source;
use base::error::{Reason, Result};
use process::cache::{Memo, Table};
use xxhash_rust::xxh3::xxh3_64;

/// Mismatches have a table of their own. Passes are many, and would push a mismatch out of a table that they shared.
static MISMATCHES: Memo<String> = Memo::new(Table::new("mismatches.table"));
static PASSES: Memo<()> = Memo::new(Table::with_lines("passes.table", 8192));
/// Passes that hold only for the exact arguments of one call. There can be any number of them, so they too have their
/// own table.
static ARGUMENTS: Memo<()> = Memo::new(Table::new("arguments.table"));

/// Calls that share one formula, and so one verdict on each device.
pub struct CallKind<'a> {
    /// The operation, the format and the choices, in words for the log and for `magick-accel doctor`.
    pub description: String,
    /// Gives a hash of the host's code, of our own, and of the branches that the arguments could take. That takes a
    /// millisecond, so it is called only when a verdict is needed.
    pub code: &'a dyn Fn() -> u64,
    /// The nanoseconds that the self-check would take on an OpenCL device, and on the built-in one.
    pub price: f64,
    pub builtin_price: f64,
}

/// Where the verdict on one kind of call, on one device, is kept.
pub struct Check {
    pub(crate) key: u64,
    pub(crate) price: f64,
    description: String,
}

impl CallKind<'_> {
    pub fn on(&self, device: &DeviceEstimate, programs: &[Source]) -> Check {
        let ours = [(self.code)(), device.compiler.identity, xxh3_64(self.description.as_bytes())];
        let parts: Vec<_> =
            ours.into_iter().chain(programs.iter().map(Source::key)).map(u64::to_le_bytes).collect();
        Check {
            key: xxh3_64(parts.as_flattened()),
            price: if *device == DeviceEstimate::builtin() { self.builtin_price } else { self.price },
            description: self.description.clone(),
        }
    }
}

impl Check {
    /// Whether the check has still to be made. This fails if it has found a mismatch.
    pub fn is_due(&self) -> Result<bool> {
        if PASSES.recall(self.key).is_some() && MISMATCHES.recall(self.key).is_none() {
            return Ok(false);
        }
        match MISMATCHES.get(self.key) {
            Some(mismatch) => Err(Reason::SelfCheckMismatch.with(&[&mismatch])),
            None => Ok(PASSES.get(self.key).is_none()),
        }
    }

    /// Whether a call of this kind has passed with the arguments that have this hash.
    pub fn has_passed_with(&self, arguments: u64) -> bool {
        ARGUMENTS.get(self.key ^ arguments).is_some()
    }

    pub fn note_pass_with(&self, arguments: u64) {
        ARGUMENTS.set(self.key ^ arguments, &());
    }

    /// Records how the results differed, or that they did not. This fails if they did.
    pub fn conclude(&self, difference: Option<String>) -> Result<()> {
        match difference {
            Some(difference) => MISMATCHES.set(self.key, &format!("{}: {difference}", self.description)),
            None => PASSES.set(self.key, &()),
        }
        self.is_due().map(drop)
    }
}

/// Every mismatch that the cache folder knows of, newest first.
pub fn mismatches() -> Vec<String> {
    MISMATCHES.stored()
}
