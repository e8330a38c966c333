//! Whether a call would be faster on the device. `docs/cost-model.md` explains the rules.
//!
//! [`decide`] is a pure function of a call, a device and a [`History`]. The [`Ledger`] is the real
//! history, and records what a decision passes up. Nothing in this crate can start the driver.
//!
//! Times are in nanoseconds. Nothing here waits for a lock, so a process may fork at any moment.

#![forbid(unsafe_code)]

mod calibration;
mod checks;
mod decision;
mod device_estimate;
mod ledger;
mod measured;
mod missed;
mod offer;
mod rates;
mod speed;
mod surroundings;

pub use calibration::{Calibration, Stopwatch};
pub use checks::{CallKind, Check, mismatches};
pub use decision::{Decision, DueCheck, History, ProgramState, Verdict, decide};
pub use device_estimate::DeviceEstimate;
pub use ledger::{Driver, Ledger};
pub use offer::{Circumstances, Offer};
pub use speed::Speed;
pub use surroundings::DEVICE_VARIABLES;
