//! Noise.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::Policy::{Always, WhereItPays};
use host::bindings::noise::NOISE;
use host::bindings::noise::add_noise;
use std::ffi::c_uint;

/// cbindgen:no-export
pub type NoiseType = c_uint;

/// `AddNoiseImage` on the device, or NULL: the host's distribution, but not its samples, even with a seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeAddNoiseImage(
    image: *const Image,
    _env: MagickCLEnv,
    noise_type: NoiseType,
    attenuate: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { export(&NOISE, Always, image, exception, |request| add_noise(request, noise_type, attenuate)) }
}

/// `ComputeAddNoiseImage`, if that would be faster than the CPU and no seed is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateAddNoiseImage(
    image: *const Image,
    noise_type: NoiseType,
    attenuate: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&NOISE, WhereItPays, image, exception, |request| add_noise(request, noise_type, attenuate))
    }
}
