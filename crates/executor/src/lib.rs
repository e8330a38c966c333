//! Runs sequences of plans, and takes a call from admission to its line in the log.
//!
//! The host layer and the pixel API both go through [`attempt`] and its [`Pipeline`]. That turns a
//! [`Proposal`] into one of three [`Executor`]s: the [`Builtin`] device, an OpenCL driver [`InProcess`], or the server.

mod builtin;
mod interface;
mod opencl;
mod pipeline;
mod pixels;
mod route;
mod sequence;
mod served;
mod tracing;

pub use self::builtin::{Builtin, scan};
pub use admission::{CallKind, Check, Circumstances, Stopwatch, mismatches};
pub use interface::{Executor, Images, Monitor, UNWATCHED, gather, run_on_bytes};
pub use opencl::{
    CHECK_SIZE, InProcess, capabilities, check_driver, driver_fault, estimate, memory_budget, schedule_on,
};
pub use pipeline::{Admitted, Pipeline, attempt};
pub use pixels::{Gathered, HostBuffer, HostPixels, Pixels, Resident, Track};
pub use route::{Proposal, check_available, check_enabled};
