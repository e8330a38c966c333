//! What a rebuilt host calls where the module's own signatures lack an argument.
//! Each takes the arguments of ImageMagick 7's function, and weighs the call as `Accelerate*` does.

use super::composite::CompositeOperator;
use super::{ExceptionInfo, Image, KernelInfo, MagickBooleanType, export};
use crate::magick::Policy::WhereItPays;
use crate::magick::ops::composite::{Layer, composite};
use crate::magick::ops::wavelet::wavelet_denoise;
use crate::magick::ops::{convolve, kernel_info};
use std::ffi::c_uint;

/// cbindgen:no-export
pub type MorphologyMethod = c_uint;

/// `CompositeImage` at any offset on the device, if that would be faster than the CPU, or MagickFalse.
/// ImageMagick 6 has no `clip_to_self`, and there it is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_hook_composite(
    image: *mut Image,
    source: *const Image,
    compose: CompositeOperator,
    clip_to_self: MagickBooleanType,
    x_offset: isize,
    y_offset: isize,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let layer = Layer {
        source: source.cast(),
        operator: compose,
        offset: (x_offset, y_offset),
        clip_to_self: clip_to_self != 0,
        factors: None,
    };
    // SAFETY: the module's contract.
    unsafe { export("composite", WhereItPays, image, exception, |request| composite(request, layer)) }
}

/// `MorphologyImage` with Convolve or Correlate on the device, if that would be faster than the CPU, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_hook_morphology(
    image: *const Image,
    method: MorphologyMethod,
    iterations: isize,
    kernel: *const KernelInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export("convolve", WhereItPays, image, exception, |request| {
            convolve::morphology(request, method, iterations, kernel_info::KernelInfo::read(kernel.cast())?)
        })
    }
}

/// `WaveletDenoiseImage` with any softness on the device, if that would be faster than the CPU, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_hook_wavelet_denoise(
    image: *const Image,
    threshold: f64,
    softness: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export("wavelet-denoise", WhereItPays, image, exception, |request| {
            wavelet_denoise(request, threshold, softness)
        })
    }
}
