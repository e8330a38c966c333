//! Each operation as the host defines it: its descriptor, the settings that it reads, its plan, and its side effects.
//! A new one gets a file in the folder of its family, and a line in the list below.
//!
//! The families do not use each other, except that `-emboss` ends with an equalization, and animations composite.
//! What several of them need is in `copying` and `kernel_passes`, or is a method of [`Image`](crate::magick::Image) or of the request.

#![forbid(unsafe_code)]

pub mod animation;
pub mod colour;
pub mod composite;
pub mod convolution;
pub mod drawing;
pub mod morphology;
pub mod moving;
pub mod noise;
pub mod resample;
pub mod tone;

// What several families share.
mod copying;
mod kernel_passes;

use crate::descriptor::Descriptor;

/// Every operation. Where two hook the same function, the one that takes only some calls comes first. `maccel_warm`
/// lists and compiles the pixel API's functions in this order.
pub static OPERATIONS: &[&Descriptor] = &[
    &moving::buffers::CONVERT,
    &moving::buffers::ORIENT,
    &moving::buffers::CROP,
    &moving::buffers::PAD,
    &morphology::erode_dilate::MORPHOLOGY,
    &convolution::convolve::CONVOLVE,
    &convolution::rectangle::CONVOLVE_RECTANGLE,
    &convolution::blur::BLUR,
    &convolution::blur::GAUSSIAN_BLUR,
    &convolution::sharpen::SHARPEN,
    &convolution::sharpen::EDGE,
    &convolution::unsharp::UNSHARP,
    &convolution::motion_blur::MOTION_BLUR,
    &convolution::rotational_blur::ROTATIONAL_BLUR,
    &convolution::local_contrast::LOCAL_CONTRAST,
    &noise::despeckle::DESPECKLE,
    &noise::wavelet::WAVELET_DENOISE,
    &resample::resize::RESIZE,
    &noise::add::NOISE,
    &colour::contrast::CONTRAST,
    &tone::contrast_stretch::CONTRAST_STRETCH,
    &tone::equalize::EQUALIZE,
    &tone::function::FUNCTION,
    &colour::grayscale::GRAYSCALE,
    &colour::modulate::MODULATE,
    &composite::COMPOSITE,
    &resample::thumbnail::THUMBNAIL,
    &resample::sample::SAMPLE,
    &resample::sample::SCALE,
    &moving::orient::AUTO_ORIENT,
    &moving::orient::FLIP,
    &moving::orient::FLOP,
    &moving::orient::TRANSPOSE,
    &moving::orient::TRANSVERSE,
    &moving::orient::QUARTER_TURNS,
    &moving::roll::ROLL,
    &moving::crop::CROP,
    &moving::crop::TRIM,
    &moving::append::APPEND,
    &animation::coalesce::COALESCE,
    &animation::layers::OPTIMIZE_FRAMES,
    &animation::transparency::OPTIMIZE_TRANSPARENCY,
    &resample::rotate::ROTATE,
    &resample::rotate::DESKEW,
    &resample::distort::DISTORT,
    &morphology::statistic::STATISTIC,
    &morphology::adaptive_threshold::ADAPTIVE_THRESHOLD,
    &noise::guided::SELECTIVE_BLUR,
    &noise::guided::BILATERAL_BLUR,
    &noise::guided::OIL_PAINT,
    &noise::enhance::ENHANCE,
    &convolution::shadow::SHADOW,
    &convolution::emboss::EMBOSS,
    &tone::contrast_stretch::NORMALIZE,
    &tone::function::BRIGHTNESS_CONTRAST,
    &colour::colorspace::COLORSPACE,
    &colour::icc::ICC,
    &tone::level::LEVEL,
    &tone::level::LEVELIZE,
    &tone::level::GAMMA,
    &tone::level::SIGMOIDAL_CONTRAST,
    &tone::auto_level::AUTO_LEVEL,
    &tone::evaluate::EVALUATE,
    &tone::stack::EVALUATE_SEQUENCE,
    &tone::negate::NEGATE,
    &tone::negate::CLAMP,
    &colour::threshold::THRESHOLD,
    &colour::colorize::COLORIZE,
    &colour::color_matrix::COLOR_MATRIX,
    &tone::clut::CLUT,
    &colour::hald::HALD_CLUT,
    &tone::depth::DEPTH,
    &colour::alpha::ALPHA_REMOVE,
    &colour::alpha::ALPHA_SET,
    &composite::compare::COMPARE,
    &composite::distortion::DISTORTION,
    &drawing::fill::FILL,
    &drawing::gradient::GRADIENT,
];

/// The operations that a host has.
pub fn hooked() -> impl Iterator<Item = &'static Descriptor> {
    OPERATIONS.iter().copied().filter(|operation| !operation.hooks.is_empty())
}
