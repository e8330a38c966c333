//! Whether a call would be faster on the device. `docs/cost-model.md` explains the rules.
//!
//! [`decide`] is a pure function of a call, a device and a [`History`]. The [`Ledger`] is the real
//! history, and records what a decision passes up. Nothing in this crate can start the driver.
//!
//! Times are in nanoseconds. Nothing here takes a lock, so a process may fork at any moment.

#![forbid(unsafe_code)]

mod calibration;
mod decision;
mod device_estimate;
mod ledger;
mod missed;
mod offer;
mod rates;
mod surroundings;

pub use calibration::{Calibration, Stopwatch};
pub use decision::{Decision, History, ProgramState, Verdict, decide};
pub use device_estimate::DeviceEstimate;
pub use ledger::Ledger;
pub use offer::{Circumstances, Offer};
