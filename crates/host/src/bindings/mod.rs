//! Each operation as the host defines it: its descriptor, the settings that it reads, its plan, and its
//! side effects. A new one gets a file here, and a line in the list below.

#![forbid(unsafe_code)]

pub mod blur;
pub mod composite;
pub mod contrast;
pub mod contrast_stretch;
pub mod convolve;
pub mod despeckle;
pub mod emboss;
pub mod equalize;
pub mod function;
pub mod grayscale;
mod histogram;
pub mod local_contrast;
pub mod modulate;
pub mod motion_blur;
pub mod noise;
pub mod rectangle;
pub mod resize;
mod resize_filter;
pub mod rotational_blur;
pub mod sharpen;
pub mod unsharp;
pub mod wavelet;

use crate::descriptor::Descriptor;

/// Every operation.
pub static OPERATIONS: &[&Descriptor] = &[
    &blur::BLUR,
    &blur::GAUSSIAN_BLUR,
    &sharpen::SHARPEN,
    &sharpen::EDGE,
    &convolve::CONVOLVE,
    &unsharp::UNSHARP,
    &motion_blur::MOTION_BLUR,
    &wavelet::WAVELET_DENOISE,
    &local_contrast::LOCAL_CONTRAST,
    &despeckle::DESPECKLE,
    &rotational_blur::ROTATIONAL_BLUR,
    &noise::NOISE,
    &resize::RESIZE,
    &emboss::EMBOSS,
    &contrast::CONTRAST,
    &equalize::EQUALIZE,
    &contrast_stretch::CONTRAST_STRETCH,
    &contrast_stretch::NORMALIZE,
    &function::FUNCTION,
    &function::BRIGHTNESS_CONTRAST,
    &modulate::MODULATE,
    &grayscale::GRAYSCALE,
    &composite::COMPOSITE,
    &rectangle::CONVOLVE_RECTANGLE,
];

/// The operations that a host has.
pub fn hooked() -> impl Iterator<Item = &'static Descriptor> {
    OPERATIONS.iter().copied().filter(|operation| !operation.hooks.is_empty())
}
