//! Finding libraries and their symbols in this process.

use libc::{RTLD_LAZY, RTLD_NOLOAD, c_int, c_void, dl_phdr_info};
use once_cell::race::OnceBox;
use std::ffi::{CStr, CString};
use std::ptr::NonNull;
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
        let mut paths: Vec<CString> = Vec::new();
        each_object(&mut |path, _| paths.push(path.to_owned()));
        let open = |path: &CString| {
            // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
            NonNull::new(unsafe { libc::dlopen(path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD) })
        };
        let named = paths.iter().filter(|path| file_name(path).contains(part));
        named.filter_map(open).map(|handle| Self(handle.as_ptr() as usize)).collect()
    }

    /// The library whose code is at `address`. Its symbols include those of the libraries that it needs.
    pub fn holding(address: usize) -> Option<Self> {
        // SAFETY: `dladdr` takes any address, and on success gives a C string or null. With RTLD_NOLOAD nothing
        // is loaded. The host must not take the message of a failure for its own.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address as _, &mut info) == 0 || info.dli_fname.is_null() {
                return None;
            }
            let handle = NonNull::new(libc::dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
            libc::dlerror();
            handle.map(|handle| Self(handle.as_ptr() as usize))
        }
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

type Visitor<'a> = &'a mut dyn FnMut(&CStr, &dl_phdr_info);

/// Visits the program and each loaded library, with its path. None is unloaded meanwhile.
fn each_object(mut visit: Visitor<'_>) {
    unsafe extern "C" fn call(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `visit` is the one below.
        unsafe {
            let path = if (*info).dlpi_name.is_null() { c"" } else { CStr::from_ptr((*info).dlpi_name) };
            (*visit.cast::<Visitor<'_>>())(path, &*info);
        }
        0
    }
    // SAFETY: the callback matches the data that it is given.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
}

/// Whether a library is loaded whose file name has one of these beginnings. This allocates nothing.
pub(crate) fn has_loaded(beginnings: &[&str]) -> bool {
    let mut found = false;
    each_object(&mut |path, _| {
        let name = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        found |= beginnings.iter().any(|beginning| name.starts_with(beginning.as_bytes()));
    });
    found
}

/// A hash of the code and the constants of the library that holds `address`, as they are in memory. Its
/// file may have been replaced since, and a patched copy has the same version and the same build ID.
pub fn fingerprint(address: usize) -> u64 {
    let mut hash = 0;
    each_object(&mut |_, info| {
        // SAFETY: the record has so many headers.
        let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let is_constant = |header: &&libc::Elf64_Phdr| {
            header.p_type == libc::PT_LOAD && header.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R
        };
        let segments = headers.iter().filter(is_constant).map(|header| {
            let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            start..start + header.p_filesz as usize
        });
        if segments.clone().any(|segment| segment.contains(&address)) {
            for segment in segments {
                // SAFETY: the segment is mapped, readable and never written.
                let bytes = unsafe { std::slice::from_raw_parts(segment.start as *const u8, segment.len()) };
                hash = xxh3_64_with_seed(bytes, hash);
            }
        }
    });
    hash
}

/// The [`fingerprint`] of this build.
pub fn own_fingerprint() -> u64 {
    static OWN: OnceBox<u64> = OnceBox::new();
    *OWN.get_or_init(|| Box::new(fingerprint(each_object as *const () as usize)))
}

/// Tries to load a library, and returns the system's words if that fails.
pub fn error_of_loading(path: &str) -> Option<String> {
    let path = CString::new(path).ok()?;
    // SAFETY: the path names a driver that the OpenCL loader has just tried too. The message is a C string.
    unsafe {
        let message = libc::dlopen(path.as_ptr(), RTLD_LAZY).is_null().then(|| libc::dlerror())?;
        (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into())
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
