//! Finds the function that a call would have reached without this library.

use process::forwarding::{Interposed, Target};
use process::loader::{Library, Symbol};
use std::cell::Cell;
use std::ffi::CStr;

thread_local! {
    /// The host in which this thread last found a function.
    static LAST: Cell<Option<Library>> = const { Cell::new(None) };
}

pub fn real(function: &Interposed, caller: usize) -> Option<Symbol> {
    // No argument is looked at, so where the caller does not tell, the host that is in use is the best guess.
    let rank = |target: &Target| target.magick.map_or(0, |library| 1 + u8::from(LAST.get() == Some(library)));
    let target = function.target(caller, rank)?;
    LAST.set(target.magick.or(LAST.get()));
    Symbol::new(target.address as _)
}

/// A function that this library does not export, from the host that this thread has been using.
pub fn in_host(name: &CStr) -> Option<Symbol> {
    LAST.get().unwrap_or(Library::NEXT).symbol(name)
}
