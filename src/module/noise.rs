//! Noise.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::noise::add::{NOISE, add_noise};
use host::magick::Host;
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
    unsafe { try_add_noise(Always, image, noise_type, attenuate, exception) }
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
    unsafe { try_add_noise(WhereItPays, image, noise_type, attenuate, exception) }
}

unsafe fn try_add_noise(
    policy: Policy,
    image: *const Image,
    noise_type: NoiseType,
    attenuate: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"AddNoiseImage", &[noise_type as usize], &[attenuate]);
    // SAFETY: the module's contract.
    unsafe {
        export(&NOISE, policy, image, exception, host_call, |request| {
            add_noise(request, noise_type, attenuate)
        })
    }
}
