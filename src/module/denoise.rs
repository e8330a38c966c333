//! Despeckle and wavelet denoise.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::Policy::{Always, WhereItPays};
use host::bindings::despeckle::DESPECKLE;
use host::bindings::despeckle::despeckle;
use host::bindings::wavelet::WAVELET_DENOISE;
use host::bindings::wavelet::wavelet_denoise;

/// `DespeckleImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeDespeckleImage(
    image: *const Image,
    _env: MagickCLEnv,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { export(&DESPECKLE, Always, image, exception, despeckle) }
}

/// `ComputeDespeckleImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateDespeckleImage(
    image: *const Image,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { export(&DESPECKLE, WhereItPays, image, exception, despeckle) }
}

/// `WaveletDenoiseImage` with a softness of 0 on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeWaveletDenoiseImage(
    image: *const Image,
    _env: MagickCLEnv,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&WAVELET_DENOISE, Always, image, exception, |request| wavelet_denoise(request, threshold, 0.0))
    }
}

/// `ComputeWaveletDenoiseImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateWaveletDenoiseImage(
    image: *const Image,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&WAVELET_DENOISE, WhereItPays, image, exception, |request| {
            wavelet_denoise(request, threshold, 0.0)
        })
    }
}
