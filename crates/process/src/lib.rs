//! Living in someone else's process: its signals, its exit, its forks and its resource limits.
//!
//! OpenCL drivers install signal handlers, start threads, register exit handlers and abort when they
//! run out of something. This crate keeps all of that away from the host. It knows nothing of OpenCL
//! itself. `docs/safety.md` states the promises that it keeps.

mod activity;
pub mod cache;
pub mod cgroup;
pub mod exit;
pub mod fork;
pub mod forwarding;
pub mod inherited;
mod library;
pub mod lifecycle;
mod load;
pub mod loader;
pub mod namesakes;
pub mod objects;
mod per_process;
pub mod rlimits;
pub mod signals;
pub mod threads;
pub mod trace;
pub mod variables;
pub mod watchdog;

pub use per_process::{Identity, PerProcess};
