//! Takes a call from admission to its line in the log and its count, and runs its sequence of plans on a device.
//!
//! The host layer and the pixel API both begin with [`attempt`], which hands them a [`Pipeline`] (`pipeline.rs`).
//! They describe the call in a [`Proposal`], for which `route.rs` picks a device. The pipeline then makes the plans'
//! tables, and gives back an [`Admitted`] call that is ready to run.
//!
//! An [`Executor`] runs a sequence. There are three, and none of them imports another:
//!
//! | Folder | Runs the plans |
//! |---|---|
//! | `builtin/` | On the [`Builtin`] device: kernels that are compiled into the library, on the caller's cores |
//! | `opencl/` | On an OpenCL driver that is loaded [`InProcess`] |
//! | `served/` | In the server, to which it sends the plans and the pixels |
//!
//! The first two run one plan at a time. They share `sequence.rs`, which keeps the images that lie between plans.
//!
//! `pixels/` says where an image is. [`Pixels`] are either [`HostPixels`] in ordinary memory, or [`Resident`] on an
//! OpenCL device. A result that must not reach the caller's image half done is first [`Gathered`] in a
//! [`HostBuffer`].

mod builtin;
mod counting;
mod interface;
mod opencl;
mod pipeline;
mod pixels;
mod route;
mod sequence;
mod served;
mod tracing;

pub use self::builtin::{Builtin, scan};
pub use admission::{CallKind, Check, Circumstances, Stopwatch, glance, mismatches};
pub use counting::HostTime;
pub use interface::{Executor, Images, Monitor, UNWATCHED, gather, run_on_bytes};
pub use opencl::{
    CHECK_SIZE, InProcess, capabilities, check_driver, driver_fault, estimate, memory_budget, schedule_on,
};
pub use pipeline::{Admitted, Pipeline, Span, attempt};
pub use pixels::{Gathered, HostBuffer, HostPixels, Pixels, Resident, Track};
pub use route::{Proposal, check_available, check_enabled};
