//! Finding libraries and their symbols in this process, without loading any.

use libc::{RTLD_LAZY, RTLD_NOLOAD, c_int, c_void, dl_phdr_info};
use std::ffi::{CStr, CString};
use std::ptr::NonNull;

pub type Symbol = NonNull<c_void>;

/// A place to look symbols up. The library stays loaded for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library(usize);

impl Library {
    /// The program and the libraries in its global scope.
    pub const GLOBAL: Self = Self(0);
    /// What follows this library in the global scope.
    pub const NEXT: Self = Self(usize::MAX);

    /// The loaded libraries whose file names contain `part`. These include the ones that Python or
    /// PHP opened privately, which neither constant sees.
    pub fn named(part: &str) -> Vec<Self> {
        unsafe extern "C" fn collect(info: *mut dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
            // SAFETY: the loader passes a valid record, and `paths` is the vector below.
            unsafe {
                if !(*info).dlpi_name.is_null() {
                    (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).to_owned());
                }
            }
            0
        }
        let mut paths: Vec<CString> = Vec::new();
        // SAFETY: the callback matches the data that it is given.
        unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut paths).cast()) };
        let open = |path: &CString| {
            // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
            NonNull::new(unsafe { libc::dlopen(path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD) })
        };
        let named = paths.iter().filter(|path| file_name(path).contains(part));
        named.filter_map(open).map(|handle| Self(handle.as_ptr() as usize)).collect()
    }

    pub fn symbol(self, name: &CStr) -> Option<Symbol> {
        // SAFETY: the handle is one of the loader's constants, or came from `dlopen` and was never closed.
        let symbol = NonNull::new(unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) });
        if symbol.is_none() {
            // SAFETY: clears this thread's message, which the host must not take for its own.
            unsafe { libc::dlerror() };
        }
        symbol
    }
}

/// The name of the file that holds a symbol.
pub fn owner(symbol: Symbol) -> Option<String> {
    // SAFETY: `dladdr` takes any address, and on success gives a C string or null.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(symbol.as_ptr(), &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| file_name(CStr::from_ptr(info.dli_fname)))
    }
}

fn file_name(path: &CStr) -> String {
    path.to_string_lossy().rsplit('/').next().unwrap_or_default().to_owned()
}
