//! Finding libraries and their symbols in this process.

use crate::objects::{Object, each_object, file_name, is_called, segments};
use libc::RTLD_LAZY;
use once_cell::race::OnceBox;
use std::ffi::{CStr, CString};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use crate::library::{Library, Symbol};

impl Library {
    /// The loaded libraries of ImageMagick's family, the private ones too.
    pub fn of_magick() -> Vec<Self> {
        Object::all().iter().filter_map(Object::as_magick).collect()
    }
}

/// Whether a library is loaded whose file name has one of these beginnings. This allocates nothing.
pub(crate) fn has_loaded(beginnings: &[&str]) -> bool {
    let mut found = false;
    each_object(&mut |path, _| {
        found |= is_called(path, beginnings);
    });
    found
}

/// A hash of the code and the constants of the library that holds `address`, as they are in memory. Its
/// file may have been replaced since, and a patched copy has the same version and the same build ID.
pub fn fingerprint(address: usize) -> u64 {
    let mut hash = 0;
    each_object(&mut |_, info| {
        let is_constant = |header: &libc::Elf64_Phdr| {
            header.p_type == libc::PT_LOAD && header.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R
        };
        let segments = segments(info).filter(|segment| is_constant(segment.0));
        let segments = segments.map(|(header, start)| start..start + header.p_filesz as usize);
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

/// A hash of the notes of the library that holds `address`, if the linker has put a build ID among them.
fn build_id(address: usize) -> Option<u64> {
    // The note's type, and then its owner.
    const MARK: [[u8; 4]; 2] = [3u32.to_ne_bytes(), *b"GNU\0"];
    let mut found = None;
    each_object(&mut |_, info| {
        let of_type = |wanted| segments(info).filter(move |segment| segment.0.p_type == wanted);
        if of_type(libc::PT_LOAD)
            .any(|(header, start)| (start..start + header.p_memsz as usize).contains(&address))
        {
            // SAFETY: notes lie within a segment that is mapped, readable and never written.
            let mut notes = of_type(libc::PT_NOTE).map(|(header, start)| unsafe {
                std::slice::from_raw_parts(start as *const u8, header.p_filesz as usize)
            });
            found = notes.find(|notes| notes.windows(8).any(|it| it == MARK.as_flattened())).map(xxh3_64);
        }
    });
    found
}

/// Tells this build from others. Its [`fingerprint`] would read all of the built-in kernels into memory, so that is only
/// for a program that has our static library and no build ID.
pub fn own_fingerprint() -> u64 {
    static OWN: OnceBox<u64> = OnceBox::new();
    let address = each_object as *const () as usize;
    *OWN.get_or_init(|| Box::new(build_id(address).unwrap_or_else(|| fingerprint(address))))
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
pub(crate) fn owner(symbol: Symbol) -> Option<String> {
    // SAFETY: `dladdr` takes any address, and on success gives a C string or null.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(symbol.as_ptr(), &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| String::from_utf8_lossy(file_name(CStr::from_ptr(info.dli_fname))).into())
    }
}
