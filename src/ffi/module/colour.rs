//! Contrast, contrast stretch, equalize, function, grayscale and modulate. All work in place.

use super::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use crate::magick::Policy::{Always, WhereItPays};
use crate::magick::ops::{contrast, function, grayscale, histogram, modulate};
use std::ffi::c_uint;

/// cbindgen:no-export
pub type ColorspaceType = c_uint;
/// cbindgen:no-export
pub type MagickFunction = c_uint;
/// cbindgen:no-export
pub type PixelIntensityMethod = c_uint;

/// `ContrastImage` on the device, or MagickFalse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeContrastImage(
    image: *mut Image,
    _env: MagickCLEnv,
    sharpen: MagickBooleanType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("contrast", Always, image, exception, |request| contrast::contrast(request, sharpen != 0))
    }
}

/// `ComputeContrastImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateContrastImage(
    image: *mut Image,
    sharpen: MagickBooleanType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("contrast", WhereItPays, image, exception, |request| contrast::contrast(request, sharpen != 0))
    }
}

/// `ContrastStretchImage` on the device, or MagickFalse. The points are counts of pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeContrastStretchImage(
    image: *mut Image,
    _env: MagickCLEnv,
    black_point: f64,
    white_point: f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("contrast-stretch", Always, image, exception, |request| {
            histogram::contrast_stretch(request, [black_point, white_point])
        })
    }
}

/// `ComputeContrastStretchImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateContrastStretchImage(
    image: *mut Image,
    black_point: f64,
    white_point: f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("contrast-stretch", WhereItPays, image, exception, |request| {
            histogram::contrast_stretch(request, [black_point, white_point])
        })
    }
}

/// `EqualizeImage` on the device, or MagickFalse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeEqualizeImage(
    image: *mut Image,
    _env: MagickCLEnv,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { export("equalize", Always, image, exception, histogram::equalize) }
}

/// `ComputeEqualizeImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateEqualizeImage(
    image: *mut Image,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { export("equalize", WhereItPays, image, exception, histogram::equalize) }
}

/// `FunctionImage` on the device, or MagickFalse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeFunctionImage(
    image: *mut Image,
    _env: MagickCLEnv,
    function: MagickFunction,
    number_parameters: usize,
    parameters: *const f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("function", Always, image, exception, |request| {
            function::function(function::with_own_channels(request), function, number_parameters, parameters)
        })
    }
}

/// `ComputeFunctionImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateFunctionImage(
    image: *mut Image,
    function: MagickFunction,
    number_parameters: usize,
    parameters: *const f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("function", WhereItPays, image, exception, |request| {
            function::function(function::with_own_channels(request), function, number_parameters, parameters)
        })
    }
}

/// `GrayscaleImage` on the device, or MagickFalse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeGrayscaleImage(
    image: *mut Image,
    _env: MagickCLEnv,
    method: PixelIntensityMethod,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { export("grayscale", Always, image, exception, |request| grayscale::grayscale(request, method)) }
}

/// `ComputeGrayscaleImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateGrayscaleImage(
    image: *mut Image,
    method: PixelIntensityMethod,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("grayscale", WhereItPays, image, exception, |request| grayscale::grayscale(request, method))
    }
}

/// `ModulateImage` on the device, or MagickFalse. Hue comes before saturation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeModulateImage(
    image: *mut Image,
    _env: MagickCLEnv,
    percent_brightness: f64,
    percent_hue: f64,
    percent_saturation: f64,
    colorspace: ColorspaceType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("modulate", Always, image, exception, |request| {
            modulate::modulate_parsed(
                request,
                [percent_brightness, percent_saturation, percent_hue],
                colorspace,
            )
        })
    }
}

/// `ComputeModulateImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateModulateImage(
    image: *mut Image,
    percent_brightness: f64,
    percent_hue: f64,
    percent_saturation: f64,
    colorspace: ColorspaceType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export("modulate", WhereItPays, image, exception, |request| {
            modulate::modulate_parsed(
                request,
                [percent_brightness, percent_saturation, percent_hue],
                colorspace,
            )
        })
    }
}
