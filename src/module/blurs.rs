//! Unsharp masking, motion blur, rotational blur and local contrast.

use super::export::{ExceptionInfo, Image, MagickCLEnv, export};
use host::Policy::{Always, WhereItPays};
use host::bindings::local_contrast::LOCAL_CONTRAST;
use host::bindings::local_contrast::local_contrast;
use host::bindings::motion_blur::MOTION_BLUR;
use host::bindings::motion_blur::motion_blur_with_taps;
use host::bindings::rotational_blur::ROTATIONAL_BLUR;
use host::bindings::rotational_blur::rotational_blur;
use host::bindings::unsharp::UNSHARP;
use host::bindings::unsharp::unsharp_mask;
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
    unsafe {
        export(&UNSHARP, Always, image, exception, |request| {
            unsharp_mask(request, radius, sigma, gain, threshold)
        })
    }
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
    unsafe {
        export(&UNSHARP, WhereItPays, image, exception, |request| {
            unsharp_mask(request, radius, sigma, gain, threshold)
        })
    }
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
    unsafe {
        export(&MOTION_BLUR, Always, image, exception, |request| {
            motion_blur_with_taps(request, MotionTaps::read(kernel, offset.cast(), width)?)
        })
    }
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
    unsafe {
        export(&MOTION_BLUR, WhereItPays, image, exception, |request| {
            motion_blur_with_taps(request, MotionTaps::read(kernel, offset.cast(), width)?)
        })
    }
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
    unsafe { export(&ROTATIONAL_BLUR, Always, image, exception, |request| rotational_blur(request, angle)) }
}

/// `ComputeRotationalBlurImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateRotationalBlurImage(
    image: *const Image,
    angle: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe {
        export(&ROTATIONAL_BLUR, WhereItPays, image, exception, |request| rotational_blur(request, angle))
    }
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
    unsafe {
        export(&LOCAL_CONTRAST, Always, image, exception, |request| local_contrast(request, radius, strength))
    }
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
    unsafe {
        export(&LOCAL_CONTRAST, WhereItPays, image, exception, |request| {
            local_contrast(request, radius, strength)
        })
    }
}
