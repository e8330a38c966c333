//! The OpenCL driver: devices, programs, queues and memory. This is the only user of `opencl3`.
//!
//! A driver may never return from a call. So make every call to it on a thread of
//! [`process::watchdog`], where the caller can stop waiting.

mod api;
mod context;
mod device;
pub mod env;
pub mod icd;
mod kernel_times;
mod pocl;
mod pool;
mod program;
mod queues;

pub use api::{Argument, Buffer, Event, Queue};
pub use context::Context;
pub use device::{Device, DeviceKind};
pub use kernel_times::{KernelTime, KernelTimes};
pub use pool::Pooled;
pub use program::{Kernel, announce_compiling};
pub use queues::{Permit, Pinned, QueueSet};
