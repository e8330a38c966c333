//! The OpenCL driver: devices, programs, queues and memory. This is the only user of `opencl3`.
//!
//! Start at [`env`](mod@env), which holds the process's list of [`Device`]s, chooses one, and makes the [`Context`]
//! on it. [`icd`] tells from the drivers' files whether loading OpenCL could find a GPU at all. A context has three
//! parts:
//!
//! - Its programs (`program.rs`) are built on first use or loaded from the cache folder, and give out [`Kernel`]s.
//! - Its pool (`pool.rs`) gives out device buffers, which are [`Pooled`] and go back to it when they are dropped.
//! - Its queues (`queues.rs`) limit the calls that run at once. A call waits for a [`Permit`], and then has a
//!   [`QueueSet`] to itself, with [`Pinned`] memory to stage its pixels through.
//!
//! [`Buffer`], [`Queue`] and [`Event`] (`api.rs`) own OpenCL's raw objects. `pocl/` keeps PoCL from aborting the
//! process.
//!
//! A driver may never return from a call. So make every call to it on a thread of [`process::watchdog`], where the
//! caller can stop waiting.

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
