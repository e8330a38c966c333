//! What admission knows of a device. The server tells its clients this.

use crate::rates::{self, Rates};
use base::Source;
use base::error::Result;
use base::settings::{Precision, Schedule};
use plans::Outline;
use process::cache::Compiler;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceEstimate {
    pub is_cpu: bool,
    pub compute_units: usize,
    pub is_software_renderer: bool,
    pub compiler: Compiler,
    pub forced_schedule: Option<Schedule>,
}

impl DeviceEstimate {
    /// The built-in device. Each instruction set counts as a compiler of its own, and so has its own self-checks.
    pub fn builtin() -> Self {
        let compiler =
            Compiler { identity: base::instruction_set() as u64, fp64: true, exact_division: true };
        Self {
            is_cpu: true,
            compute_units: usize::MAX,
            is_software_renderer: false,
            compiler,
            forced_schedule: None,
        }
    }

    /// The program that a plan runs on this device. This fails if the device cannot give the precision.
    pub fn program(&self, outline: &Outline, wanted: Precision) -> Result<Source> {
        let schedule = Schedule::for_device(self.is_cpu, self.forced_schedule);
        Ok(outline.program.clone().source(outline.precision(wanted, self.compiler.fp64)?, schedule))
    }

    /// [`Self::program`] for each of several plans.
    pub fn programs(&self, outlines: &[Outline], wanted: Precision) -> Result<Vec<Source>> {
        outlines.iter().map(|outline| self.program(outline, wanted)).collect()
    }

    pub(crate) fn rates(&self) -> &'static Rates {
        if self.is_cpu { &rates::CPU } else { &rates::GPU }
    }
}
