//! Where a call would finish soonest: in the host, on the built-in device, or on an OpenCL device. `docs/cost-model.md`
//! explains the rules.
//!
//! An [`Offer`] estimates the call's time in each place. [`Offer::weigh`] says whether one of them beats a rival by enough
//! to pay for its self-check. Nothing in this crate can start a driver.
//!
//! Times are in nanoseconds. Nothing here waits for a lock, so a process may fork at any moment.

#![forbid(unsafe_code)]

mod calibration;
mod checks;
mod decision;
mod device_estimate;
mod measured;
mod missed;
mod offer;
mod rates;
mod speed;

pub use calibration::{Calibration, Stopwatch};
pub use checks::{CallKind, Check, mismatches};
pub use device_estimate::DeviceEstimate;
pub use offer::{Circumstances, Offer};
pub use rates::served_slots;
pub use speed::Speed;
