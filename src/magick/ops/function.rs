//! `-function` and `-brightness-contrast`.

use crate::error::{Error, Result, decline_if};
use crate::image::EPSILON;
use crate::magick::abi::Code;
use crate::magick::{Request, Version};
use crate::ops::function::{Function, Kind, check_count};
use std::f64::consts::PI;
use std::sync::Arc;

const UNDEFINED: Code = Code::new("UndefinedFunction", 0, 0);
const COMPOSITE_CHANNELS: Code = Code::new("CompositeChannels", 0x2f, 0x1f);
const KINDS: [(Code, Kind); 4] = [
    (Code::new("PolynomialFunction", 1, 3), Kind::Polynomial),
    (Code::new("SinusoidFunction", 2, 4), Kind::Sinusoid),
    (Code::new("ArcsinFunction", 3, 1), Kind::Arcsin),
    (Code::new("ArctanFunction", 4, 2), Kind::Arctan),
];

/// Selects the channels of `FunctionImage`. In ImageMagick 6 it alone takes opacity without being asked.
pub fn with_own_channels(request: &mut Request) -> &mut Request {
    if !request.image.host.is7() {
        request.selection = COMPOSITE_CHANNELS.on(request.image.host);
    }
    request
}

/// # Safety
/// `parameters` is null, or points to `count` doubles.
pub unsafe fn function(request: &mut Request, code: u32, count: usize, parameters: *const f64) -> Result<()> {
    let host = request.image.host;
    check_count(count)?;
    if count == 0 || code == UNDEFINED.on(host) {
        return run(request, kind(request, code)?, &[]);
    }
    if parameters.is_null() || !parameters.is_aligned() {
        return Err(Error::invalid("parameters is not an array"));
    }
    // SAFETY: as the caller promises.
    run(request, kind(request, code)?, unsafe { std::slice::from_raw_parts(parameters, count) })
}

/// The polynomial that the host makes of `-brightness-contrast`, on the releases where that is known.
pub fn brightness_contrast_line(
    request: &Request,
    brightness: f64,
    contrast: f64,
) -> Result<Option<[f64; 2]>> {
    let host = request.image.host;
    if host.version < Version(6, 9, 12, 0) {
        let slope = (PI * (contrast / 100.0 + 1.0) / 4.0).tan();
        let slope = if slope < 0.0 { 0.0 } else { slope };
        return Ok(Some([slope, brightness / 100.0 + (100.0 - brightness) / 200.0 * (1.0 - slope)]));
    }
    let format = request.shape()?.format;
    let slope =
        if contrast < 0.0 { 0.01 * contrast + 1.0 } else { 100.0 * format.reciprocal(100.0 - contrast) };
    Ok((!host.before(1, 1, 43)).then_some([slope, (0.01 * brightness - 0.5) * slope + 0.5]))
}

pub fn run(request: &mut Request, kind: Kind, parameters: &[f64]) -> Result<()> {
    let (image, shape) = (request.image.clone(), request.shape_with_opacity()?);
    let narrow = kind == Kind::Arcsin && parameters.first().is_some_and(|width| width.abs() < EPSILON);
    decline_if(
        narrow && image.host.before(0, 11, 3),
        "the width is zero, and this release may divide by it",
    )?;
    let function = Function::new(shape, kind, parameters)?;
    request.tag = c"Function/Image ";
    if !image.has_palette() {
        return request.rewrite(Arc::new(function), shape);
    }
    image.adopt(&*request.new_image(function, shape)?, None);
    Ok(())
}

/// The undefined function gives zero, as a polynomial with no coefficients does.
fn kind(request: &Request, code: u32) -> Result<Kind> {
    let mut kinds = KINDS.into_iter().chain([(UNDEFINED, Kind::Polynomial)]);
    let known = kinds.find(|kind| kind.0.on(request.image.host) == code);
    known.map(|kind| kind.1).ok_or(Error::invalid("function is not a MagickFunction"))
}
