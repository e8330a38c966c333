//! Runs one plan on a device: it checks the images, cuts the output into bands, moves the pixels,
//! replays the plan's launches, and waits.
//!
//! Start reading at [`run`] for an OpenCL device, and at [`builtin::run`] for the built-in one. Nothing here depends on which operation a plan is for.

mod bands;
pub mod builtin;
mod copy;
mod direct;
mod execute;
mod gathered;
mod host_buffer;
mod host_pixels;
mod job;
mod pixels;
mod replay;
mod report;
mod run;
mod staged;
mod stream;
mod transfers;

pub use driver::icd::DEVICE_VARIABLES;
pub use execute::{Outcome, Timing};
pub use gathered::Gathered;
pub use host_buffer::HostBuffer;
pub use host_pixels::{HostPixels, Track};
pub use job::{Allowance, Options, capabilities, memory_budget};
pub use pixels::{Pixels, Resident};
pub use report::{Progress, Report};
pub use run::run;
