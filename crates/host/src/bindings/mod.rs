//! Each operation as the host defines it: its descriptor, the settings that it reads, its plan, and its
//! side effects. A new one gets a file here, and a line in the list below.

#![forbid(unsafe_code)]

pub mod adaptive_threshold;
pub mod alpha;
pub mod append;
pub mod auto_level;
pub mod blur;
pub mod clut;
pub mod color_matrix;
pub mod colorize;
pub mod colorspace;
pub mod composite;
pub mod contrast;
pub mod contrast_stretch;
pub mod convolve;
pub mod crop;
pub mod depth;
pub mod despeckle;
pub mod distort;
pub mod emboss;
pub mod equalize;
pub mod evaluate;
pub mod function;
pub mod grayscale;
pub mod guided;
pub mod hald;
mod histogram;
pub mod level;
pub mod local_contrast;
pub mod modulate;
pub mod morphology;
pub mod motion_blur;
pub mod negate;
pub mod noise;
pub mod orient;
pub mod pixel_api;
pub mod profile;
mod ramp;
pub mod rectangle;
mod rehearsal;
pub mod resize;
mod resize_filter;
pub mod rotate;
pub mod rotational_blur;
pub mod sample;
pub mod shadow;
pub mod sharpen;
pub mod statistic;
pub mod threshold;
pub mod thumbnail;
pub mod unsharp;
pub mod wavelet;

use crate::descriptor::Descriptor;

/// Every operation. Where two hook the same function, the one that takes only some calls comes first.
pub static OPERATIONS: &[&Descriptor] = &[
    &blur::BLUR,
    &blur::GAUSSIAN_BLUR,
    &sharpen::SHARPEN,
    &sharpen::EDGE,
    &morphology::MORPHOLOGY,
    &convolve::CONVOLVE,
    &unsharp::UNSHARP,
    &motion_blur::MOTION_BLUR,
    &wavelet::WAVELET_DENOISE,
    &local_contrast::LOCAL_CONTRAST,
    &despeckle::DESPECKLE,
    &rotational_blur::ROTATIONAL_BLUR,
    &noise::NOISE,
    &resize::RESIZE,
    &thumbnail::THUMBNAIL,
    &sample::SAMPLE,
    &sample::SCALE,
    &orient::AUTO_ORIENT,
    &orient::FLIP,
    &orient::FLOP,
    &orient::TRANSPOSE,
    &orient::TRANSVERSE,
    &orient::QUARTER_TURNS,
    &crop::CROP,
    &crop::TRIM,
    &append::APPEND,
    &rotate::ROTATE,
    &rotate::DESKEW,
    &distort::DISTORT,
    &statistic::STATISTIC,
    &adaptive_threshold::ADAPTIVE_THRESHOLD,
    &guided::SELECTIVE_BLUR,
    &guided::BILATERAL_BLUR,
    &guided::OIL_PAINT,
    &shadow::SHADOW,
    &emboss::EMBOSS,
    &contrast::CONTRAST,
    &equalize::EQUALIZE,
    &contrast_stretch::CONTRAST_STRETCH,
    &contrast_stretch::NORMALIZE,
    &function::FUNCTION,
    &function::BRIGHTNESS_CONTRAST,
    &modulate::MODULATE,
    &grayscale::GRAYSCALE,
    &colorspace::COLORSPACE,
    &profile::PROFILE,
    &level::LEVEL,
    &level::LEVELIZE,
    &level::GAMMA,
    &level::SIGMOIDAL_CONTRAST,
    &auto_level::AUTO_LEVEL,
    &evaluate::EVALUATE,
    &negate::NEGATE,
    &negate::CLAMP,
    &threshold::THRESHOLD,
    &colorize::COLORIZE,
    &color_matrix::COLOR_MATRIX,
    &clut::CLUT,
    &hald::HALD_CLUT,
    &depth::DEPTH,
    &alpha::ALPHA_REMOVE,
    &alpha::ALPHA_SET,
    &composite::COMPOSITE,
    &rectangle::CONVOLVE_RECTANGLE,
    &pixel_api::ORIENT,
    &pixel_api::CROP,
    &pixel_api::PAD,
    &pixel_api::CONVERT,
];

/// The operations that a host has.
pub fn hooked() -> impl Iterator<Item = &'static Descriptor> {
    OPERATIONS.iter().copied().filter(|operation| !operation.hooks.is_empty())
}
