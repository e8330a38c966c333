//! What every other crate needs. It depends on none of them.
//!
//! - An [`error::Error`] is why a call did not run. Its [`error::Kind`] tells the caller what to do next, and
//!   [`declines`] lists every reason that it can give. [`panics`] turns a panic into one.
//! - [`settings::get`] gives the environment variables, which are read once. [`log`] writes the log and warnings.
//! - [`limits`] holds every limit on what is accepted.
//! - [`release`] holds a host's [`release::Version`], and the [`release::Quirks`] in which it differs from other
//!   releases.
//! - A [`Source`] is the text of an OpenCL program. Plans make it, and the driver and the built-in device take it.
//! - [`instruction_set`] says which of the built-in device's kernels this processor can run. [`Vectors`] runs
//!   Rust code with those instructions.

#![deny(unsafe_code)]

pub mod declines;
pub mod error;
mod instructions;
pub mod limits;
pub mod log;
pub mod panics;
pub mod release;
pub mod settings;
mod source;

pub use instructions::{Vectors, instruction_set, read_soon};
pub use source::Source;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays sound even if an earlier holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
