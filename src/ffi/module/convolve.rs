//! Blur and convolve.

use super::{ExceptionInfo, Image, KernelInfo, MagickCLEnv, export};
use crate::magick::Policy::{Always, WhereItPays};
use crate::magick::ops::{convolve, kernel_info};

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
    unsafe { export("blur", Always, image, exception, |request| convolve::blur(request, radius, sigma)) }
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
    unsafe { export("blur", WhereItPays, image, exception, |request| convolve::blur(request, radius, sigma)) }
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
        export("convolve", Always, image, exception, |request| {
            convolve::convolve(request, kernel_info::KernelInfo::read(kernel.cast())?)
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
        export("convolve", WhereItPays, image, exception, |request| {
            convolve::convolve(request, kernel_info::KernelInfo::read(kernel.cast())?)
        })
    }
}
