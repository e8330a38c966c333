//! Reporting a call that has changed some of its image, and can neither finish nor decline.

use super::abi::Code;
use super::functions::RawException;
use super::image::Image;
use base::error::Error;
use std::ffi::{CString, c_void};

const LEAST_ERROR: Code = Code::new("ErrorException", 400, 400);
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

    /// Passes on what the host has raised in the calls that we made for the caller, and says whether the caller now has an
    /// error. ImageMagick 6 puts most of that in the image by itself.
    ///
    /// # Safety
    /// As for [`Self::raise`].
    pub(crate) unsafe fn pass_complaints_to(&self, exception: *mut c_void) -> bool {
        let exception: *mut RawException =
            if exception.is_null() { self.reports() } else { exception.cast() };
        // SAFETY: as the caller promises. An exception starts with its severity.
        unsafe {
            if exception != self.exception() && self.exception().cast::<u32>().read() != 0 {
                (self.host.functions.InheritException)(exception, self.exception());
            }
            [exception, self.reports()].iter().any(|it| it.cast::<u32>().read() >= LEAST_ERROR.on(self.host))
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
