//! Turning a panic into an error, without a word on the host's standard error.

use crate::error::{Error, Result};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local!(static CATCHING: Cell<bool> = const { Cell::new(false) });

/// Runs `work`. A panic becomes an error that carries its text.
pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOKED: AtomicBool = AtomicBool::new(false);
    if !HOOKED.swap(true, Relaxed) && !std::thread::panicking() {
        // A Rust program that links us statically keeps its own hook for its own panics.
        let theirs = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let ours = std::thread::current().name().is_some_and(|name| name.starts_with("magick-accel"));
            if !ours && !CATCHING.get() {
                theirs(info);
            }
        }));
    }
    let before = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(before);
    outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_with_its_text() {
        let error = super::catch::<()>(|| panic!("row {}", 7)).unwrap_err();
        assert_eq!(error.to_string(), "internal error: row 7");
    }
}
