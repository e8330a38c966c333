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
pub use opencl::InProcess;
pub use opencl::driver_check::{CHECK_SIZE, check_driver, driver_fault};
pub use opencl::estimates::estimate;
pub use opencl::job::{capabilities, memory_budget, schedule_on};
pub use pipeline::{Admitted, Pipeline, attempt};
pub use pixels::gathered::Gathered;
pub use pixels::host_buffer::HostBuffer;
pub use pixels::host_pixels::{HostPixels, Track};
pub use pixels::{Pixels, Resident};
pub use route::{Proposal, check_available, check_enabled};
