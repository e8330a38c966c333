//! Contrast, contrast stretch, equalize, function, grayscale and modulate. All work in place.

use super::export::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use host::HostCall;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::colour::contrast::{self, CONTRAST};
use host::bindings::colour::grayscale::{self, GRAYSCALE};
use host::bindings::colour::modulate::{self, MODULATE};
use host::bindings::tone::contrast_stretch::{self, CONTRAST_STRETCH};
use host::bindings::tone::equalize::{self, EQUALIZE};
use host::bindings::tone::function::{self, FUNCTION};
use host::magick::Host;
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
    unsafe { try_contrast(Always, image, sharpen, exception) }
}

/// `ComputeContrastImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateContrastImage(
    image: *mut Image,
    sharpen: MagickBooleanType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { try_contrast(WhereItPays, image, sharpen, exception) }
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
    unsafe { try_contrast_stretch(Always, image, black_point, white_point, exception) }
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
    unsafe { try_contrast_stretch(WhereItPays, image, black_point, white_point, exception) }
}

/// `EqualizeImage` on the device, or MagickFalse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeEqualizeImage(
    image: *mut Image,
    _env: MagickCLEnv,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { try_equalize(Always, image, exception) }
}

/// `ComputeEqualizeImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateEqualizeImage(
    image: *mut Image,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { try_equalize(WhereItPays, image, exception) }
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
    unsafe { try_function(Always, image, function, number_parameters, parameters, exception) }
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
    unsafe { try_function(WhereItPays, image, function, number_parameters, parameters, exception) }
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
    unsafe { try_grayscale(Always, image, method, exception) }
}

/// `ComputeGrayscaleImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateGrayscaleImage(
    image: *mut Image,
    method: PixelIntensityMethod,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe { try_grayscale(WhereItPays, image, method, exception) }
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
        try_modulate(
            Always,
            image,
            percent_brightness,
            percent_hue,
            percent_saturation,
            colorspace,
            exception,
        )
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
        try_modulate(
            WhereItPays,
            image,
            percent_brightness,
            percent_hue,
            percent_saturation,
            colorspace,
            exception,
        )
    }
}

unsafe fn try_contrast(
    policy: Policy,
    image: *mut Image,
    sharpen: MagickBooleanType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |_: &Host| HostCall::new(c"ContrastImage", &[sharpen as usize], &[]);
    // SAFETY: the module's contract.
    unsafe {
        export(&CONTRAST, policy, image, exception, host_call, |request| {
            contrast::contrast(request, sharpen != 0)
        })
    }
}

unsafe fn try_contrast_stretch(
    policy: Policy,
    image: *mut Image,
    black_point: f64,
    white_point: f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |host: &Host| contrast_stretch::host_call(host, [black_point, white_point]);
    // SAFETY: the module's contract.
    unsafe {
        export(&CONTRAST_STRETCH, policy, image, exception, host_call, |request| {
            contrast_stretch::contrast_stretch(request, [black_point, white_point])
        })
    }
}

unsafe fn try_equalize(
    policy: Policy,
    image: *mut Image,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |_: &Host| HostCall::new(c"EqualizeImage", &[], &[]);
    // SAFETY: the module's contract.
    unsafe { export(&EQUALIZE, policy, image, exception, host_call, equalize::equalize) }
}

unsafe fn try_function(
    policy: Policy,
    image: *mut Image,
    function: MagickFunction,
    number_parameters: usize,
    parameters: *const f64,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |_: &Host| {
        HostCall::new(c"FunctionImage", &[function as usize, number_parameters, parameters as usize], &[])
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&FUNCTION, policy, image, exception, host_call, |request| {
            function::function(request, function, FunctionParameters::read(number_parameters, parameters)?)
        })
    }
}

unsafe fn try_grayscale(
    policy: Policy,
    image: *mut Image,
    method: PixelIntensityMethod,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |_: &Host| HostCall::new(c"GrayscaleImage", &[method as usize], &[]);
    // SAFETY: the module's contract.
    unsafe {
        export(&GRAYSCALE, policy, image, exception, host_call, |request| {
            grayscale::grayscale(request, method)
        })
    }
}

unsafe fn try_modulate(
    policy: Policy,
    image: *mut Image,
    percent_brightness: f64,
    percent_hue: f64,
    percent_saturation: f64,
    colorspace: ColorspaceType,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |host: &Host| {
        modulate::host_call(host, [percent_brightness, percent_saturation, percent_hue], colorspace)
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&MODULATE, policy, image, exception, host_call, |request| {
            modulate::modulate_parsed(
                request,
                [percent_brightness, percent_saturation, percent_hue],
                colorspace,
            )
        })
    }
}
