//! Resize.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::resample::resize::{RESIZE, resize_with};
use host::magick::{Host, HostFilter};
use plans::ops::resample::resize::Filter;

/// cbindgen:no-export
pub enum ResizeFilter {}

unsafe fn resize(
    policy: Policy,
    image: *const Image,
    size: (usize, usize),
    filter: *const ResizeFilter,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // No function of the host's takes a finished filter, so the self-check resizes with a typical one.
    let host_call =
        |_: &Host| HostCall::new(c"ResizeImage", &[size.0, size.1, Filter::Lanczos as usize], &[1.0]);
    // SAFETY: the module's contract.
    unsafe {
        export(&RESIZE, policy, image, exception, host_call, |request| {
            let filter = HostFilter::read(request.image.host, filter.cast())?;
            resize_with(request, size, filter)
        })
    }
}

/// `ResizeImage` on the device with a filter from the host's `AcquireResizeFilter`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeResizeImage(
    image: *const Image,
    _env: MagickCLEnv,
    columns: usize,
    rows: usize,
    filter: *const ResizeFilter,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { resize(Always, image, (columns, rows), filter, exception) }
}

/// `ComputeResizeImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateResizeImage(
    image: *const Image,
    columns: usize,
    rows: usize,
    filter: *const ResizeFilter,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { resize(WhereItPays, image, (columns, rows), filter, exception) }
}
