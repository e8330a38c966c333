//! Interposes the two functions that ask whether an image is gray. Both return 0 for one that is not.

use crate::entry::{arrival, real};
use base::panics;
use host::magick::is_surely_coloured;

/// The names of this file's exports, for the hook on `dlopen`.
pub const HOOKED: [&std::ffi::CStr; 2] = [c"IdentifyImageGray", c"IdentifyImageMonochrome"];

export!(IdentifyImageGray, identify, [], Some(0));
export!(IdentifyImageMonochrome, identify, [], Some(0));

unsafe extern "C-unwind" fn identify(image: usize, exception: usize) -> *mut u8 {
    let (real, core) = (real(), arrival().1.magick.filter(|_| image != 0));
    // SAFETY: the first argument is an image, and the call is passed on.
    unsafe {
        match core.map(|core| panics::catch(|| is_surely_coloured(core, image))) {
            Some(Ok(true)) => std::ptr::null_mut(),
            _ => real(image, exception, 0, 0),
        }
    }
}
