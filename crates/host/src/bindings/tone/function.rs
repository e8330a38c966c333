//! `-function` and `-brightness-contrast`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::abi::{self, Code};
use crate::magick::arrays::FunctionParameters;
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Error, Reason, Result, decline_if};
use plans::image::{EPSILON, Format};
use plans::ops::tone::function::Curve;
use plans::ops::tone::function::Function;
use std::f64::consts::PI;

const UNDEFINED: Code = Code::new("UndefinedFunction", 0, 0);
const CURVES: [(Code, Curve); 4] = [
    (Code::new("PolynomialFunction", 1, 3), Curve::Polynomial),
    (Code::new("SinusoidFunction", 2, 4), Curve::Sinusoid),
    (Code::new("ArcsinFunction", 3, 1), Curve::Arcsin),
    (Code::new("ArctanFunction", 4, 2), Curve::Arctan),
];

pub static FUNCTION: Descriptor = Descriptor {
    name: "function",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Function/Image "],
    hooks: &[
        Hook::shared(
            c"FunctionImage",
            signature!(|request, code: u32, parameters: FunctionParameters, _: Exception| function(
                request, code, parameters
            )),
        ),
        Hook::six(
            c"FunctionImageChannel",
            signature!(|request, _: Channels, code: u32, parameters: FunctionParameters, _: Exception| {
                function_on_selection(request, code, parameters)
            }),
        ),
    ],
    pixel_api: &[PixelFunction::new("function", Usage::Filter)],
    samples: &[SampleCall::new("function", "-function Polynomial -0.5,1.4,0.05", |shape, _| {
        Ok(Function::draft(shape, Curve::Polynomial, &[-0.5, 1.4, 0.05])?.into())
    })],
    variants: &["-function Sinusoid 3,90", "-function Arctan 3"],
    ..Descriptor::USUAL
};

pub static BRIGHTNESS_CONTRAST: Descriptor = Descriptor {
    name: "brightness-contrast",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Function/Image "],
    hooks: &[
        Hook::each(
            c"BrightnessContrastImage",
            signature!(|request, brightness: f64, contrast: f64| brightness_contrast(
                request, brightness, contrast
            )),
            signature!(|request, brightness: f64, contrast: f64, _: Exception| brightness_contrast(
                request, brightness, contrast
            )),
        ),
        Hook::six(
            c"BrightnessContrastImageChannel",
            signature!(|request, _: Channels, brightness: f64, contrast: f64| brightness_contrast(
                request, brightness, contrast
            )),
        ),
    ],
    samples: &[SampleCall::new("brightness-contrast", "-brightness-contrast 10x20", |shape, _| {
        Ok(Function::draft(shape, Curve::Polynomial, &line(10.0, 20.0, &shape.format, false))?.into())
    })],
    ..Descriptor::USUAL
};

/// `FunctionImage`. In ImageMagick 6 it alone takes opacity without being asked.
pub fn function(request: &mut Request, code: u32, parameters: FunctionParameters) -> Result<()> {
    request.selection = abi::COMPOSITE_CHANNELS.on(request.image.host);
    function_on_selection(request, code, parameters)
}

fn function_on_selection(request: &mut Request, code: u32, parameters: FunctionParameters) -> Result<()> {
    let host = request.image.host;
    // The undefined function gives zero, as a polynomial with no coefficients does.
    if code == UNDEFINED.on(host) {
        return run(request, Curve::Polynomial, &[]);
    }
    let parameters = parameters.0.ok_or(Error::invalid("parameters is not an array"))?;
    let known = CURVES.iter().find(|curve| curve.0.on(host) == code);
    run(request, known.ok_or(Error::invalid("function is not a MagickFunction"))?.1, &parameters)
}

fn brightness_contrast(request: &mut Request, brightness: f64, contrast: f64) -> Result<()> {
    let line =
        line(brightness, contrast, &request.shape()?.format, request.image.contrast_slope_is_a_tangent()?);
    run(request, Curve::Polynomial, &line)
}

/// The slope and the intercept that the host makes of `-brightness-contrast`.
fn line(brightness: f64, contrast: f64, format: &Format, is_a_tangent: bool) -> [f64; 2] {
    if is_a_tangent {
        let slope = (PI * (contrast / 100.0 + 1.0) / 4.0).tan();
        let slope = if slope < 0.0 { 0.0 } else { slope };
        return [slope, brightness / 100.0 + (100.0 - brightness) / 200.0 * (1.0 - slope)];
    }
    let slope =
        if contrast < 0.0 { 0.01 * contrast + 1.0 } else { 100.0 * format.reciprocal(100.0 - contrast) };
    [slope, (0.01 * brightness - 0.5) * slope + 0.5]
}

fn run(request: &mut Request, curve: Curve, parameters: &[f64]) -> Result<()> {
    let shape = request.shape_with_opacity()?;
    let narrow = curve == Curve::Arcsin && parameters.first().is_some_and(|width| width.abs() < EPSILON);
    decline_if(narrow && request.quirks().arcsin_may_divide_by_zero, Reason::FunctionWidthZero)?;
    request.selects(format_args!("{curve:?}"));
    request.rewrite_as_direct(Function::draft(shape, curve, parameters)?)
}
