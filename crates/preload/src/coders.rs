//! Interposes the two functions after which the host may have a coder whose calls `host::codecs` should take over.
//!
//! A coder in a module of its own registers its formats once it is loaded. One inside MagickCore does too, but
//! `-Bsymbolic` hides that call. It cannot hide the program's call that starts ImageMagick.

use crate::entry::real;

/// The names of this file's exports, for the hook on `dlopen`.
pub const HOOKED: [&std::ffi::CStr; 2] = [c"MagickCoreGenesis", c"RegisterMagickInfo"];

export!(MagickCoreGenesis, attach, [], None);
export!(RegisterMagickInfo, register, [], None);

unsafe extern "C-unwind" fn attach(first: usize, second: usize) -> *mut u8 {
    let real = real();
    host::codecs::attach();
    // SAFETY: the caller's arguments are passed on.
    unsafe { real(first, second, 0, 0) }
}

unsafe extern "C-unwind" fn register(format: *mut u8) -> *mut u8 {
    let real = real();
    // SAFETY: the argument is a `MagickInfo`, and is passed on.
    unsafe {
        host::codecs::register(format);
        real(format as usize, 0, 0, 0)
    }
}
