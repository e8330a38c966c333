//! What every other crate needs: errors, limits, settings and the log.

#![forbid(unsafe_code)]

pub mod declines;
pub mod error;
mod instructions;
pub mod limits;
pub mod log;
pub mod panics;
pub mod release;
pub mod settings;
mod source;

pub use instructions::instruction_set;
pub use source::Source;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays sound even if an earlier holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
