//! Runs sequences of plans, and takes a call from admission to its line in the log.
//!
//! The host layer and the pixel API both go through [`attempt`] and its [`Pipeline`]. That turns a
//! [`Proposal`] into one of three [`Executor`]s: the [`Builtin`] device, an OpenCL driver [`InProcess`], or the server.

mod builtin;
mod driver_check;
mod estimates;
mod in_process;
mod interface;
mod pipeline;
mod route;
mod served;
mod steps;
mod tracing;

pub use admission::{CallKind, Check, Circumstances, Stopwatch, mismatches};
pub use builtin::Builtin;
pub use driver_check::{CHECK_SIZE, check_driver, driver_fault};
pub use engine::builtin::scan;
pub use engine::{Gathered, HostPixels, Options, Pixels, Progress, Report, Track};
pub use estimates::estimate;
pub use in_process::InProcess;
pub use interface::{Executor, Images, Monitor, UNWATCHED, gather, run_on_bytes};
pub use pipeline::{Admitted, Pipeline, attempt};
pub use route::{Proposal, check_available, check_enabled};
