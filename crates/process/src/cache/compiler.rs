//! What a device's compiled programs depend on, and which programs its compiler has hung on. Nothing here calls the
//! driver.

use super::folder;
use super::table::{Table, now};
use base::error::{Reason, Result};
use base::{Source, settings};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// When a compilation of each program was given up on, and under what timeout.
const GIVEN_UP: Table<(u64, Duration)> = Table::new("given-up.table");

/// No process tries again for this long. The machine may only have been overloaded.
const GIVEN_UP_SECONDS: u64 = 7 * 24 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// A hash of the platform, the device and their versions.
    pub identity: u64,
    /// Whether the device has double precision.
    pub fp64: bool,
    /// Whether float division and square root can be rounded correctly.
    pub exact_division: bool,
}

impl Compiler {
    /// The options that a program is built with.
    pub fn options(&self, source: &Source) -> String {
        // `-w`: PoCL prints warnings on the host's standard error.
        let casts_saturate = u8::from(cfg!(target_arch = "aarch64"));
        let mut options = format!("-w -cl-std=CL1.2 -DCASTS_SATURATE={casts_saturate} {}", source.options);
        if self.exact_division {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if !self.fp64 {
            options += " -cl-single-precision-constant";
        }
        options
    }

    /// Notes that the driver stopped answering while it had this program, if that was still to be compiled.
    pub fn give_up(&self, source: &Source) {
        let file = self.file(source);
        if folder::read(&file).is_none() {
            GIVEN_UP.set(&file, &(now(), settings::get().timeout));
        }
    }

    /// Fails if a process has lately given up on compiling this program, with a timeout at least as long as ours.
    pub fn check_not_given_up(&self, source: &Source) -> Result<()> {
        if GIVEN_UP.get(&self.file(source)).is_some_and(|(then, timeout)| {
            now().abs_diff(then) < GIVEN_UP_SECONDS && timeout >= settings::get().timeout
        }) {
            return Err(Reason::CompilingGivenUp.into());
        }
        Ok(())
    }

    /// Lets every program be tried again.
    pub fn forget_giving_up() {
        GIVEN_UP.clear();
    }

    /// The name of a program's binary in the cache.
    pub fn file(&self, source: &Source) -> String {
        let (identity, options) = (self.identity.to_string(), self.options(source));
        folder::program_file(source.name, &[&[identity.as_str(), &options], &source.texts[..]].concat())
    }
}
