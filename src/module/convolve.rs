//! Blur and convolve.

use super::export::{ExceptionInfo, Image, KernelInfo, MagickCLEnv, export};
use host::Policy::{Always, WhereItPays};
use host::bindings::blur::BLUR;
use host::bindings::convolve::CONVOLVE;
use host::bindings::{blur, convolve};
use host::magick;

/// `BlurImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeBlurImage(
    image: *const Image,
    _env: MagickCLEnv,
    radius: f64,
    sigma: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { export(&BLUR, Always, image, exception, |request| blur::blur(request, radius, sigma)) }
}

/// `ComputeBlurImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateBlurImage(
    image: *const Image,
    radius: f64,
    sigma: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { export(&BLUR, WhereItPays, image, exception, |request| blur::blur(request, radius, sigma)) }
}

/// `ConvolveImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeConvolveImage(
    image: *const Image,
    _env: MagickCLEnv,
    kernel: *const KernelInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&CONVOLVE, Always, image, exception, |request| {
            convolve::convolve(request, magick::KernelInfo::read(kernel.cast())?)
        })
    }
}

/// `ComputeConvolveImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateConvolveImage(
    image: *const Image,
    kernel: *const KernelInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&CONVOLVE, WhereItPays, image, exception, |request| {
            convolve::convolve(request, magick::KernelInfo::read(kernel.cast())?)
        })
    }
}
