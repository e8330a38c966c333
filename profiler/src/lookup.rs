//! Finds the function that a call would have reached without this library.
//!
//! That is the next one in the global scope, if there is one. Python and PHP load ImageMagick privately, and may load
//! two of them, so otherwise it is the one among the caller's own libraries. A plug-in with an unrelated function named
//! `ReadImage` is served in the same way.

use process::loader::{Library, Symbol};
use std::cell::Cell;
use std::ffi::CStr;

const CALLERS: usize = 61;

thread_local! {
    /// Return addresses and their libraries, which are slow to find.
    static KNOWN: [Cell<(usize, Option<Library>)>; CALLERS] = const { [const { Cell::new((0, None)) }; CALLERS] };
    /// The private library in which this thread last found a function.
    static LAST: Cell<Option<Library>> = const { Cell::new(None) };
}

fn library_of(caller: usize) -> Option<Library> {
    KNOWN.with(|known| {
        let slot = &known[caller % CALLERS];
        if slot.get().0 != caller {
            slot.set((caller, Library::holding(caller)));
        }
        slot.get().1
    })
}

pub fn real(name: &CStr, caller: usize) -> Option<Symbol> {
    Library::NEXT.symbol(name).or_else(|| {
        let ours = Library::GLOBAL.symbol(name);
        let within = |library: Library| {
            library.symbol(name).filter(|&symbol| Some(symbol) != ours).inspect(|_| LAST.set(Some(library)))
        };
        let among = |part| Library::named(part).into_iter().find_map(within);
        // After a tail call, the return address is in whoever called the caller, such as Python's ctypes.
        let likely = [library_of(caller), LAST.get()].into_iter().flatten().find_map(within);
        likely.or_else(|| among("Magick")).or_else(|| among(""))
    })
}

/// A function that this library does not export, from the host that this thread has been using.
pub fn in_host(name: &CStr) -> Option<Symbol> {
    LAST.get().unwrap_or(Library::NEXT).symbol(name)
}
