//! Reporting a call that has changed some of its image, and can neither finish nor decline.

use super::abi::Code;
use super::functions::RawException;
use super::image::Image;
use base::error::Error;
use std::ffi::{CString, c_void};

const CACHE_ERROR: Code = Code::new("CacheError", 445, 445);

impl Image {
    /// Raises an error as the host's own function would. Its commands ignore what most functions return, and would
    /// otherwise write the spoilt image.
    ///
    /// # Safety
    /// `exception` is the caller's `ExceptionInfo`, or null for a function of ImageMagick 6 that takes none.
    pub unsafe fn raise(&self, exception: *mut c_void, error: &Error) {
        let exception: *mut RawException =
            if exception.is_null() { self.reports() } else { exception.cast() };
        // SAFETY: as the caller promises.
        if self.host.time_limit().is_some() && unsafe { self.refuses_a_pixel(exception) } {
            return;
        }
        let (reason, us) = (CString::new(error.to_string()).unwrap_or_default(), c"magick-accel".as_ptr());
        let (severity, tag) = (CACHE_ERROR.on(self.host), c"UnableToWritePixelCache".as_ptr());
        // SAFETY: as the caller promises, and the pattern takes one C string.
        unsafe {
            (self.host.functions.ThrowMagickException)(
                exception,
                us,
                us,
                0,
                severity,
                tag,
                c"`%s'".as_ptr(),
                reason.as_ptr(),
            )
        };
    }

    /// Passes on what the host has raised in the calls that we made for the caller. ImageMagick 6 has put that in the image.
    ///
    /// # Safety
    /// In ImageMagick 7, `exception` is the caller's `ExceptionInfo`.
    pub(crate) unsafe fn pass_complaints_to(&self, exception: *mut c_void) {
        if self.host.is7() && self.has_complaints() {
            // SAFETY: as the caller promises.
            unsafe { (self.host.functions.InheritException)(exception.cast(), self.exception()) }
        }
    }

    /// Past its time limit the host refuses any pixel for writing, and raises the error that its own code would end with.
    ///
    /// # Safety
    /// `exception` is one of the host's.
    unsafe fn refuses_a_pixel(&self, exception: *mut RawException) -> bool {
        let functions = &self.host.functions;
        // SAFETY: the view is ours until it is destroyed, and no pixel is used.
        unsafe {
            let view = (functions.AcquireAuthenticCacheView)(self.raw(), exception);
            !view.is_null() && {
                let is_refused =
                    (functions.GetCacheViewAuthenticPixels)(view, 0, 0, 1, 1, exception).is_null();
                (functions.DestroyCacheView)(view);
                is_refused
            }
        }
    }
}
