//! Blur and convolve.

use super::export::{ExceptionInfo, Image, KernelInfo, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::convolution::blur::{self, BLUR};
use host::bindings::convolution::convolve::{self, CONVOLVE};
use host::magick::{self, Host};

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
    unsafe { try_blur(Always, image, radius, sigma, exception) }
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
    unsafe { try_blur(WhereItPays, image, radius, sigma, exception) }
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
    unsafe { try_convolve(Always, image, kernel, exception) }
}

/// `ComputeConvolveImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateConvolveImage(
    image: *const Image,
    kernel: *const KernelInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    // SAFETY: the module's contract.
    unsafe { try_convolve(WhereItPays, image, kernel, exception) }
}

unsafe fn try_blur(
    policy: Policy,
    image: *const Image,
    radius: f64,
    sigma: f64,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |_: &Host| HostCall::new(c"BlurImage", &[], &[radius, sigma]);
    // SAFETY: the module's contract.
    unsafe {
        export(&BLUR, policy, image, exception, host_call, |request| blur::blur(request, radius, sigma))
    }
}

unsafe fn try_convolve(
    policy: Policy,
    image: *const Image,
    kernel: *const KernelInfo,
    exception: *mut ExceptionInfo,
) -> *mut Image {
    let host_call = |host: &Host| {
        HostCall::new(
            c"MorphologyImage",
            &[magick::abi::CONVOLVE_METHOD.on(host) as usize, 1, kernel as usize],
            &[],
        )
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&CONVOLVE, policy, image, exception, host_call, |request| {
            convolve::convolve(request, magick::KernelInfo::read(kernel.cast())?)
        })
    }
}
