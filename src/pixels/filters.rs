//! The operations that read a pixel's neighbours, other than convolutions.

use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::maccel_status;
use base::error::finite;
use base::release::Quirks;
use host::bindings::convolution::local_contrast::LOCAL_CONTRAST;
use host::bindings::convolution::motion_blur::MOTION_BLUR;
use host::bindings::convolution::rotational_blur::ROTATIONAL_BLUR;
use host::bindings::convolution::unsharp::UNSHARP;
use host::bindings::noise::despeckle::DESPECKLE;
use host::bindings::noise::wavelet::WAVELET_DENOISE;
use plans::ops::convolution::local_contrast::LocalContrast;
use plans::ops::convolution::motion_blur::motion_blur;
use plans::ops::convolution::rotational_blur::RotationalBlur;
use plans::ops::convolution::unsharp::UnsharpMask;
use plans::ops::noise::despeckle::Despeckle;
use plans::ops::noise::wavelet::Wavelet;

/// `-unsharp`: adds `gain` times a sample's difference from its blur, where twice that difference reaches
/// `threshold`, a share of the range from 0 to 1.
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
        Invocation::filter(UNSHARP.name, source, destination, options, |shape, border| {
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
        Invocation::filter(MOTION_BLUR.name, source, destination, options, |shape, border| {
            motion_blur(shape, border, radius, sigma, angle)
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
        Invocation::filter(ROTATIONAL_BLUR.name, source, destination, options, |shape, border| {
            RotationalBlur::new(shape, border, angle, &Quirks::for_pixel_api())
        })
    }
}

/// `-local-contrast`. `radius` counts 500ths of the longer side, and `strength` is a percentage. Alpha never changes.
/// The border applies only above and below the image. As in ImageMagick, a black pixel of floats becomes NaN.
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
        Invocation::filter(LOCAL_CONTRAST.name, source, destination, options, |shape, border| {
            LocalContrast::new(shape, border, radius, strength, Quirks::for_pixel_api())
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
    unsafe {
        Invocation::filter(DESPECKLE.name, source, destination, options, |shape, _| {
            Ok(Despeckle { shape, quirks: Quirks::for_pixel_api() })
        })
    }
}

/// `-wavelet-denoise`. `threshold` is a share of the range, and `softness` the share of noise that stays.
/// The image is reflected at its edges, whatever the border. It needs all channels, although alpha never changes.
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
        Invocation::export(WAVELET_DENOISE.name, source, destination, options, |call| {
            let shape = call.matched_shape()?;
            call.require_channels_for(&WAVELET_DENOISE)?;
            let threshold = finite("threshold", threshold)? * f64::from(shape.format.range);
            call.run(Wavelet::new(shape, threshold, softness, Quirks::for_pixel_api())?)
        })
    }
}
