//! A `MagickInfo`, which describes one format of file to the host.

use crate::magick::abi::Code;
use std::ffi::{CStr, c_char};

const ENCODER: Code = Code::new("offsetof(MagickInfo, encoder)", 56, 56);

/// # Safety
/// `format` is null, or is a `MagickInfo` that outlives the result. Its name comes first.
pub(super) unsafe fn name_of<'a>(format: *mut u8) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe {
        let name = format.cast::<*const c_char>().as_ref().filter(|name| !name.is_null());
        name.map_or(&[], |&name| CStr::from_ptr(name).to_bytes())
    }
}

/// The address of the function that writes it.
///
/// # Safety
/// `format` is a `MagickInfo` that has not been registered yet, and outlives the result.
pub(super) unsafe fn encoder_of<'a>(format: *mut u8) -> &'a mut usize {
    // SAFETY: as the caller promises.
    unsafe { &mut *format.add(ENCODER.in_both()).cast() }
}
