//! The operations that map each pixel alone.

use super::format::{MACCEL_ALPHA_LAST, MACCEL_GRAY, MACCEL_GRAYA, SAMPLE_TYPES, spelled};
use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::{array, choice, maccel_status, refuse_if, share};
use base::error::Result;
use base::release::Quirks;
use host::bindings::colour::contrast::CONTRAST;
use host::bindings::colour::grayscale::GRAYSCALE;
use host::bindings::colour::modulate::MODULATE;
use host::bindings::tone::contrast_stretch::CONTRAST_STRETCH;
use host::bindings::tone::equalize::EQUALIZE;
use host::bindings::tone::function::FUNCTION;
use plans::image::Shape;
use plans::ops::colour::contrast::Contrast;
use plans::ops::colour::grayscale::Grayscale;
use plans::ops::colour::hue::Model;
use plans::ops::colour::intensity::{Intensity, Method};
use plans::ops::colour::modulate::Modulate;
use plans::ops::tone::function::Curve;
use plans::ops::tone::function::{self, Function};
use plans::ops::tone::histogram::{Levels, Tally};
use plans::per_pixel::PerPixel;
use std::ffi::c_int;

/// One histogram, of the pixels' intensity, serves every channel. This is ImageMagick's default.
pub const MACCEL_HISTOGRAM_INTENSITY: u32 = 0;
/// Each channel has its own.
pub const MACCEL_HISTOGRAM_PER_CHANNEL: u32 = 1;

/// Parameters: the coefficients, highest power first.
pub const MACCEL_FUNCTION_POLYNOMIAL: u32 = 0;
/// Parameters: frequency (1), phase in degrees (0), amplitude (0.5), bias (0.5).
pub const MACCEL_FUNCTION_SINUSOID: u32 = 1;
/// Parameters: width (1), centre (0.5), range (1), bias (0.5).
pub const MACCEL_FUNCTION_ARCSIN: u32 = 2;
/// Parameters: slope (1), centre (0.5), range (1), bias (0.5).
pub const MACCEL_FUNCTION_ARCTAN: u32 = 3;

/// ImageMagick's default. Colours are taken to be sRGB: luminance is linear light, and luma is not.
pub const MACCEL_INTENSITY_REC709_LUMA: u32 = 0;
pub const MACCEL_INTENSITY_REC709_LUMINANCE: u32 = 1;
pub const MACCEL_INTENSITY_REC601_LUMA: u32 = 2;
pub const MACCEL_INTENSITY_REC601_LUMINANCE: u32 = 3;
pub const MACCEL_INTENSITY_AVERAGE: u32 = 4;
pub const MACCEL_INTENSITY_BRIGHTNESS: u32 = 5;
pub const MACCEL_INTENSITY_LIGHTNESS: u32 = 6;
/// The mean of the colours' squares, scaled to the range.
pub const MACCEL_INTENSITY_MEAN_SQUARE: u32 = 7;
pub const MACCEL_INTENSITY_ROOT_MEAN_SQUARE: u32 = 8;

/// ImageMagick's default.
pub const MACCEL_MODEL_HSL: u32 = 0;
pub const MACCEL_MODEL_HSB: u32 = 1;
pub const MACCEL_MODEL_HSV: u32 = 2;

const FUNCTIONS: [(u32, Curve); 4] = [
    (MACCEL_FUNCTION_POLYNOMIAL, Curve::Polynomial),
    (MACCEL_FUNCTION_SINUSOID, Curve::Sinusoid),
    (MACCEL_FUNCTION_ARCSIN, Curve::Arcsin),
    (MACCEL_FUNCTION_ARCTAN, Curve::Arctan),
];

const METHODS: [(u32, Method); 9] = [
    (MACCEL_INTENSITY_REC709_LUMA, Method::Rec709Luma),
    (MACCEL_INTENSITY_REC709_LUMINANCE, Method::Rec709Luminance),
    (MACCEL_INTENSITY_REC601_LUMA, Method::Rec601Luma),
    (MACCEL_INTENSITY_REC601_LUMINANCE, Method::Rec601Luminance),
    (MACCEL_INTENSITY_AVERAGE, Method::Average),
    (MACCEL_INTENSITY_BRIGHTNESS, Method::Brightness),
    (MACCEL_INTENSITY_LIGHTNESS, Method::Lightness),
    (MACCEL_INTENSITY_MEAN_SQUARE, Method::MeanSquare),
    (MACCEL_INTENSITY_ROOT_MEAN_SQUARE, Method::RootMeanSquare),
];

const MODELS: [(u32, Model); 3] =
    [(MACCEL_MODEL_HSL, Model::Hsl), (MACCEL_MODEL_HSB, Model::Hsb), (MACCEL_MODEL_HSV, Model::Hsv)];

fn tally(histogram: u32, shape: &Shape) -> Result<Tally> {
    let tallies = [
        (MACCEL_HISTOGRAM_INTENSITY, Tally::usual(shape)),
        (MACCEL_HISTOGRAM_PER_CHANNEL, Tally::PerChannel),
    ];
    choice("histogram", histogram, &tallies)
}

/// `-contrast` if `increase` is not 0, and `+contrast` if it is.
/// Alpha never changes. It needs all channels, or all but alpha.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_contrast(
    source: *const maccel_image,
    destination: *mut maccel_image,
    increase: c_int,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(CONTRAST.name, source, destination, options, |call| {
            call.require_channels_for(&CONTRAST)?;
            call.run(PerPixel::new(call.matched_shape()?, Contrast { sharpen: increase != 0 })?)
        })
    }
}

/// `-contrast-stretch`: the darkest share `black` of the pixels become black, and the brightest share
/// `white` become white. 0.02 and 0.01 give `-normalize`. `histogram` is a `MACCEL_HISTOGRAM_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_contrast_stretch(
    source: *const maccel_image,
    destination: *mut maccel_image,
    black: f64,
    white: f64,
    histogram: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(CONTRAST_STRETCH.name, source, destination, options, |shape, _| {
            let points = [share("black", black)?, 1.0 - share("white", white)?];
            let points = points.map(|point| point * shape.width as f64 * shape.height as f64);
            Levels::stretch(shape, tally(histogram, &shape)?, points, Quirks::for_pixel_api())
        })
    }
}

/// `-equalize`. `histogram` is a `MACCEL_HISTOGRAM_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_equalize(
    source: *const maccel_image,
    destination: *mut maccel_image,
    histogram: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(EQUALIZE.name, source, destination, options, |shape, _| {
            Levels::equalize(shape, tally(histogram, &shape)?, Quirks::for_pixel_api())
        })
    }
}

/// `-function`: a `MACCEL_FUNCTION_*` of each sample, as a share of the range. Parameters beyond `count`
/// have their defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_function(
    source: *const maccel_image,
    destination: *mut maccel_image,
    function: u32,
    parameters: *const f64,
    count: usize,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(FUNCTION.name, source, destination, options, |shape, _| {
            let curve = choice("function", function, &FUNCTIONS)?;
            function::check_count(count)?;
            refuse_if(curve != Curve::Polynomial && count > 4, "count", "is over 4 for this function")?;
            Function::draft(shape, curve, array("parameters", parameters, count)?)
        })
    }
}

/// `-grayscale` by a `MACCEL_INTENSITY_*`. `destination` has the source's format, or its sample type and
/// `MACCEL_GRAY` (`MACCEL_GRAYA` if the source has alpha).
/// Alpha never changes. It needs all channels, or all but alpha.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_grayscale(
    source: *const maccel_image,
    destination: *mut maccel_image,
    intensity: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(GRAYSCALE.name, source, destination, options, |call| {
            let (shape, format) = (call.shape()?, call.source.format);
            call.require_channels_for(&GRAYSCALE)?;
            call.require_same_size()?;
            let layout = if format & MACCEL_ALPHA_LAST == 0 { MACCEL_GRAY } else { MACCEL_GRAYA };
            let gray = format & SAMPLE_TYPES | layout;
            if ![format, gray].contains(&call.destination.format) {
                let rule = format!("destination must have source's format, or be {}", spelled(gray));
                return Err(call.wrong_formats(&rule));
            }
            let intensity =
                Intensity { method: choice("intensity", intensity, &METHODS)?, ..Intensity::default() };
            let colours = call.destination.shape.format.colours;
            call.run(Grayscale::plan(shape, intensity, colours, &Quirks::for_pixel_api())?)
        })
    }
}

/// `-modulate` in a `MACCEL_MODEL_*`. The three numbers are percentages, and 100 changes nothing.
/// Alpha never changes. It needs all channels, or all but alpha.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_modulate(
    source: *const maccel_image,
    destination: *mut maccel_image,
    brightness: f64,
    saturation: f64,
    hue: f64,
    model: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(MODULATE.name, source, destination, options, |call| {
            let (shape, model) = (call.matched_shape()?, choice("model", model, &MODELS)?);
            call.require_channels_for(&MODULATE)?;
            let modulate = Modulate::new(model, [brightness, saturation, hue], Quirks::for_pixel_api())?;
            call.run(PerPixel::new(shape, modulate)?)
        })
    }
}
