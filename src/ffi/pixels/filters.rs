//! The operations that read a pixel's neighbours, other than convolutions.

use super::call::Call;
use super::image::maccel_image;
use super::options::maccel_options;
use super::status::maccel_status;
use crate::error::finite;
use crate::ops::despeckle::Despeckle;
use crate::ops::local_contrast::LocalContrast;
use crate::ops::motion_blur::MotionBlur;
use crate::ops::rotational_blur::RotationalBlur;
use crate::ops::unsharp::UnsharpMask;
use crate::ops::wavelet::Wavelet;

/// `-unsharp`: adds `gain` times a sample's difference from its blur, where twice that difference reaches
/// `threshold`, a share of the range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_unsharp_mask(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Call::filter("unsharp", source, destination, options, |shape, border| {
            UnsharpMask::new(shape, border, radius, sigma, gain, threshold)
        })
    }
}

/// `-motion-blur`. At an `angle` of 0 degrees a pixel takes from those to its right; at 90, from below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_motion_blur(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    sigma: f64,
    angle: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Call::filter("motion-blur", source, destination, options, |shape, border| {
            MotionBlur::new(shape, border, radius, sigma, angle)
        })
    }
}

/// `-rotational-blur`: the mean along an arc of `angle` degrees about the image's centre.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_rotational_blur(
    source: *const maccel_image,
    destination: *mut maccel_image,
    angle: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Call::filter("rotational-blur", source, destination, options, |shape, border| {
            RotationalBlur::new(shape, border, angle)
        })
    }
}

/// `-local-contrast`. `radius` counts 500ths of the longer side, and `strength` is a percentage.
/// As in ImageMagick, a black pixel of floats becomes NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_local_contrast(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    strength: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Call::filter("local-contrast", source, destination, options, |shape, border| {
            LocalContrast::new(shape, border, radius, strength)
        })
    }
}

/// `-despeckle`. Everything outside the image counts as zero, whatever the border.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_despeckle(
    source: *const maccel_image,
    destination: *mut maccel_image,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { Call::filter("despeckle", source, destination, options, |shape, _| Despeckle::new(shape)) }
}

/// `-wavelet-denoise`. `threshold` is a share of the range, and `softness` the share of noise that stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_wavelet_denoise(
    source: *const maccel_image,
    destination: *mut maccel_image,
    threshold: f64,
    softness: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Call::export("wavelet-denoise", source, destination, options, |call| {
            let shape = call.matched_shape()?;
            call.require_all_channels()?;
            let threshold = finite("threshold", threshold)? * f64::from(shape.format.range);
            call.run(Wavelet::new(shape, threshold, softness)?)
        })
    }
}
