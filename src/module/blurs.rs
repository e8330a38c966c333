//! Unsharp masking, motion blur, rotational blur and local contrast.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::convolution::local_contrast::{LOCAL_CONTRAST, local_contrast};
use host::bindings::convolution::motion_blur::{MOTION_BLUR, motion_blur_with_taps};
use host::bindings::convolution::rotational_blur::{ROTATIONAL_BLUR, rotational_blur};
use host::bindings::convolution::unsharp::{UNSHARP, unsharp_mask};
use host::magick::Host;
use host::magick::abi::Code;
use host::magick::arrays::MotionTaps;

/// cbindgen:no-export
pub enum OffsetInfo {}

/// An `OffsetInfo` is read as `[x, y]`.
const _: [Code; 2] = [Code::new("offsetof(OffsetInfo, y)", 8, 8), Code::new("sizeof(OffsetInfo)", 16, 16)];

/// `UnsharpMaskImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeUnsharpMaskImage(
    image: *const Image,
    _env: MagickCLEnv,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_unsharp_mask(Always, image, radius, sigma, gain, threshold, exception) }
}

/// `ComputeUnsharpMaskImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateUnsharpMaskImage(
    image: *const Image,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_unsharp_mask(WhereItPays, image, radius, sigma, gain, threshold, exception) }
}

/// `MotionBlurImage` on the device, given its `width` weights and offsets, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeMotionBlurImage(
    image: *const Image,
    _env: MagickCLEnv,
    kernel: *const f64,
    width: usize,
    offset: *const OffsetInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_motion_blur(Always, image, kernel, width, offset, exception) }
}

/// `ComputeMotionBlurImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateMotionBlurImage(
    image: *const Image,
    kernel: *const f64,
    width: usize,
    offset: *const OffsetInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_motion_blur(WhereItPays, image, kernel, width, offset, exception) }
}

/// `RotationalBlurImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeRotationalBlurImage(
    image: *const Image,
    _env: MagickCLEnv,
    angle: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_rotational_blur(Always, image, angle, exception) }
}

/// `ComputeRotationalBlurImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateRotationalBlurImage(
    image: *const Image,
    angle: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_rotational_blur(WhereItPays, image, angle, exception) }
}

/// `LocalContrastImage` on the device, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeLocalContrastImage(
    image: *const Image,
    _env: MagickCLEnv,
    radius: f64,
    strength: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_local_contrast(Always, image, radius, strength, exception) }
}

/// `ComputeLocalContrastImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateLocalContrastImage(
    image: *const Image,
    radius: f64,
    strength: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_local_contrast(WhereItPays, image, radius, strength, exception) }
}

unsafe fn try_unsharp_mask(
    policy: Policy,
    image: *const Image,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"UnsharpMaskImage", &[], &[radius, sigma, gain, threshold]);
    // SAFETY: the module's contract.
    unsafe {
        export(&UNSHARP, policy, image, exception, host_call, |request| {
            unsharp_mask(request, radius, sigma, gain, threshold)
        })
    }
}

unsafe fn try_motion_blur(
    policy: Policy,
    image: *const Image,
    kernel: *const f64,
    width: usize,
    offset: *const OffsetInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // No function of the host's takes these taps, so the self-check runs a typical motion blur.
    let host_call = |_: &Host| HostCall::new(c"MotionBlurImage", &[], &[0.0, 2.0, 30.0]);
    // SAFETY: the module's contract.
    unsafe {
        export(&MOTION_BLUR, policy, image, exception, host_call, |request| {
            motion_blur_with_taps(request, MotionTaps::read(kernel, offset.cast(), width)?)
        })
    }
}

unsafe fn try_rotational_blur(
    policy: Policy,
    image: *const Image,
    angle: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"RotationalBlurImage", &[], &[angle]);
    // SAFETY: the module's contract.
    unsafe {
        export(&ROTATIONAL_BLUR, policy, image, exception, host_call, |request| {
            rotational_blur(request, angle)
        })
    }
}

unsafe fn try_local_contrast(
    policy: Policy,
    image: *const Image,
    radius: f64,
    strength: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"LocalContrastImage", &[], &[radius, strength]);
    // SAFETY: the module's contract.
    unsafe {
        export(&LOCAL_CONTRAST, policy, image, exception, host_call, |request| {
            local_contrast(request, radius, strength)
        })
    }
}
