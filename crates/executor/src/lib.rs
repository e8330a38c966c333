//! Runs sequences of plans, and takes a call from admission to its line in the log.
//!
//! The host layer and the pixel API both go through [`attempt`] and its [`Pipeline`]. They see an
//! [`Executor`], and nothing of the driver behind it.

mod driver_check;
mod estimates;
mod in_process;
mod interface;
mod pipeline;
mod route;
mod served;
mod start;
mod threads;
mod tracing;

pub use admission::{CallKind, Check, Circumstances, DEVICE_VARIABLES, Stopwatch, mismatches};
pub use driver_check::{CHECK_SIZE, check_driver, driver_fault};
pub use engine::{Gathered, HostPixels, Options, Pixels, Progress, Report, Track};
pub use estimates::estimate;
pub use in_process::InProcess;
pub use interface::{Executor, Images, Monitor, UNWATCHED, gather, run_on_bytes};
pub use pipeline::{Admitted, Pipeline, attempt};
pub use route::{check_available, check_enabled, check_threads};
pub use start::start;
pub use threads::{gather_on_threads, runs_on_threads, scan_on_threads};
