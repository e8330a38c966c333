//! What a rebuilt host calls where the module's own signatures lack an argument.
//! Each takes the arguments of ImageMagick 7's function, and weighs the call as `Accelerate*` does.

use super::composite::CompositeOperator;
use super::export::{ExceptionInfo, Image, KernelInfo, MagickBooleanType, export};
use host::HostCall;
use host::Policy::WhereItPays;
use host::bindings::composite::{self, COMPOSITE, Layer, composite};
use host::bindings::convolution::convolve::{self, CONVOLVE};
use host::bindings::noise::wavelet::{WAVELET_DENOISE, wavelet_denoise};
use host::magick::{self, Host};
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
    let host_call = |host: &Host| {
        composite::host_call(host, source as usize, compose, clip_to_self != 0, (x_offset, y_offset))
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&COMPOSITE, WhereItPays, image, exception, host_call, |request| {
            let layer = Layer::at(magick::Image::new(source.cast())?, compose, (x_offset, y_offset));
            composite(request, Layer { clip_to_self: clip_to_self != 0, ..layer })
        })
    }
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
    let host_call = |_: &Host| {
        HostCall::new(c"MorphologyImage", &[method as usize, iterations as usize, kernel as usize], &[])
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&CONVOLVE, WhereItPays, image, exception, host_call, |request| {
            convolve::morphology(request, method, iterations, magick::KernelInfo::read(kernel.cast())?)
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
    let host_call = |_: &Host| HostCall::new(c"WaveletDenoiseImage", &[], &[threshold, softness]);
    // SAFETY: the module's contract.
    unsafe {
        export(&WAVELET_DENOISE, WhereItPays, image, exception, host_call, |request| {
            wavelet_denoise(request, threshold, softness)
        })
    }
}
