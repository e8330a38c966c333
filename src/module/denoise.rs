//! Despeckle and wavelet denoise.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::noise::despeckle::{DESPECKLE, despeckle};
use host::bindings::noise::wavelet::{WAVELET_DENOISE, wavelet_denoise};
use host::magick::Host;

/// `DespeckleImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeDespeckleImage(
    image: *const Image,
    _env: MagickCLEnv,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_despeckle(Always, image, exception) }
}

/// `ComputeDespeckleImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateDespeckleImage(
    image: *const Image,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_despeckle(WhereItPays, image, exception) }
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
    unsafe { try_wavelet_denoise(Always, image, threshold, exception) }
}

/// `ComputeWaveletDenoiseImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateWaveletDenoiseImage(
    image: *const Image,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_wavelet_denoise(WhereItPays, image, threshold, exception) }
}

unsafe fn try_despeckle(policy: Policy, image: *const Image, exception: *mut ExceptionInfo) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"DespeckleImage", &[], &[]);
    // SAFETY: the module's contract.
    unsafe { export(&DESPECKLE, policy, image, exception, host_call, despeckle) }
}

unsafe fn try_wavelet_denoise(
    policy: Policy,
    image: *const Image,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"WaveletDenoiseImage", &[], &[threshold, 0.0]);
    // SAFETY: the module's contract.
    unsafe {
        export(&WAVELET_DENOISE, policy, image, exception, host_call, |request| {
            wavelet_denoise(request, threshold, 0.0)
        })
    }
}
