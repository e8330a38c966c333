//! Where a call would finish soonest: in the host, on the built-in device, or on an OpenCL device.
//! `docs/internals/deciding.md` explains the rules.
//!
//! An [`Offer`] is a call's plans together with the host's [`Circumstances`], such as its thread limit. It estimates
//! the call's time in each place, from the plans' costs, the fitted numbers in `rates.rs`, and a [`DeviceEstimate`].
//! Two kinds of measurement correct the estimates, and the cache folder keeps both for later processes:
//!
//! - A [`Calibration`] says how fast this host really is. A [`Stopwatch`] times the host on calls that we have
//!   declined.
//! - A [`Speed`] says how fast an OpenCL device really runs one program.
//!
//! [`weigh`] says whether one place beats a rival by enough to pay for its self-check. Calls
//! of one [`CallKind`] share a verdict on each device, which a [`Check`] looks up and records.
//!
//! Times are in nanoseconds. Nothing in this crate can start a driver or waits for a lock, so a process may fork at
//! any moment.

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
pub use decision::{glance, weigh};
pub use device_estimate::DeviceEstimate;
pub use offer::{Circumstances, Offer};
pub use rates::served_slots;
pub use speed::Speed;
