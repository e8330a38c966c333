//! Interposes the functions that give an image a palette. `host::codecs::quantize` answers them.

use crate::entry::{arrival, real};
use crate::interception;
use host::codecs::quantize::{Function, answer};

macro_rules! exports {
    ($($name:ident)*) => {
        /// The names of this file's exports, for the hook on `dlopen`.
        pub const HOOKED: [&std::ffi::CStr; [$(Function::$name),*].len()] = [$(
            match std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            },
        )*];

        $(const _: () = {
            unsafe extern "C-unwind" fn enter(a: usize, b: usize, c: usize, d: usize) -> usize {
                // SAFETY: these are the function's arguments.
                unsafe { arrive(Function::$name, [a, b, c, d]) }
            }
            export!($name, enter, [], Some(Function::$name.image_argument()));
        };)*
    };
}

exports! {
    QuantizeImage QuantizeImages RemapImage RemapImages
    SetImageType PosterizeImage PosterizeImageChannel CompressImageColormap
}

/// # Safety
/// A call of this function has just arrived with these arguments.
unsafe fn arrive(function: Function, words @ [a, b, c, d]: [usize; 4]) -> usize {
    let (real, library) = (real(), arrival().1.magick);
    // SAFETY: as the caller promises.
    unsafe {
        let answered = interception::as_outer_call(|| answer(function, library?, words, interception::call));
        answered.map_or_else(|| real(a, b, c, d) as usize, usize::from)
    }
}
