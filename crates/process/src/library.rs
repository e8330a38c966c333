//! The loader's handle on a library, and looking a symbol up through it.

use libc::c_void;
use std::ffi::CStr;
use std::ptr::NonNull;

pub type Symbol = NonNull<c_void>;

/// A place to look symbols up. The library stays loaded for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library(pub(crate) usize);

impl Library {
    /// All of the global scope.
    pub(crate) const GLOBAL: Self = Self(0);
    /// What follows this library in the global scope.
    pub const NEXT: Self = Self(usize::MAX);

    pub fn symbol(self, name: &CStr) -> Option<Symbol> {
        // SAFETY: the handle is the loader's constant, or came from `dlopen` and is still open.
        let symbol = NonNull::new(unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) });
        if symbol.is_none() {
            // SAFETY: clears this thread's message, which the host must not take for its own.
            unsafe { libc::dlerror() };
        }
        symbol
    }
}
