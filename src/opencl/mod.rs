//! The OpenCL environment: devices, programs, queues and memory. The only user of `opencl3`.
//!
//! A driver may never return from a call, so all of them are made on the threads of
//! [`watchdog`], where the caller can stop waiting.

mod api;
pub mod cache;
mod compiler;
mod context;
mod device;
pub mod env;
mod exit;
mod lane;
mod pocl;
mod pool;
mod profile;
mod program;
pub(crate) mod room;
pub(crate) mod signals;
mod variables;
pub mod watchdog;

pub use api::{Argument, Buffer, Event, Queue};
pub use compiler::Compiler;
pub use context::Context;
pub use device::{Device, DeviceKind};
pub use lane::{Lane, Permit, Pinned};
pub use pool::Pooled;
pub use profile::{Profile, Record};
pub use program::{Kernel, Source};
