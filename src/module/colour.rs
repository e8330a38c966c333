//! Contrast, contrast stretch, equalize, function, grayscale and modulate. All work in place.

use super::export::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use host::Policy::{Always, WhereItPays};
use host::bindings::contrast::CONTRAST;
use host::bindings::contrast_stretch::CONTRAST_STRETCH;
use host::bindings::equalize::EQUALIZE;
use host::bindings::function::FUNCTION;
use host::bindings::grayscale::GRAYSCALE;
use host::bindings::modulate::MODULATE;
use host::bindings::{contrast, contrast_stretch, equalize, function, grayscale, modulate};
use host::magick::arrays::FunctionParameters;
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
        export(&CONTRAST, Always, image, exception, |request| contrast::contrast(request, sharpen != 0))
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
        export(&CONTRAST, WhereItPays, image, exception, |request| contrast::contrast(request, sharpen != 0))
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
        export(&CONTRAST_STRETCH, Always, image, exception, |request| {
            contrast_stretch::contrast_stretch(request, [black_point, white_point])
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
        export(&CONTRAST_STRETCH, WhereItPays, image, exception, |request| {
            contrast_stretch::contrast_stretch(request, [black_point, white_point])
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
    unsafe { export(&EQUALIZE, Always, image, exception, equalize::equalize) }
}

/// `ComputeEqualizeImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateEqualizeImage(
    image: *mut Image,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { export(&EQUALIZE, WhereItPays, image, exception, equalize::equalize) }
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
        export(&FUNCTION, Always, image, exception, |request| {
            function::function(request, function, FunctionParameters::read(number_parameters, parameters)?)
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
        export(&FUNCTION, WhereItPays, image, exception, |request| {
            function::function(request, function, FunctionParameters::read(number_parameters, parameters)?)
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
    unsafe { export(&GRAYSCALE, Always, image, exception, |request| grayscale::grayscale(request, method)) }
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
        export(&GRAYSCALE, WhereItPays, image, exception, |request| grayscale::grayscale(request, method))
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
        export(&MODULATE, Always, image, exception, |request| {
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
        export(&MODULATE, WhereItPays, image, exception, |request| {
            modulate::modulate_parsed(
                request,
                [percent_brightness, percent_saturation, percent_hue],
                colorspace,
            )
        })
    }
}
