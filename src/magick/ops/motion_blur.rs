//! `-motion-blur`.

use crate::engine::Operation;
use crate::error::{Error, Result};
use crate::image::Shape;
use crate::magick::format::OPACITY;
use crate::magick::{Owned, Request, abi};
use crate::ops::convolve::matrix;
use crate::ops::motion_blur::MotionBlur;

pub fn motion_blur(request: &mut Request, radius: f64, sigma: f64, angle: f64) -> Result<Owned> {
    let shape = shape(request)?;
    let border = request.image.border(&shape.format)?;
    run(request, MotionBlur::new(shape, border, radius, sigma, angle)?)
}

/// Motion blur with the weights and offsets that the host has worked out.
///
/// # Safety
/// Each pointer is null, or points to `count` values.
pub unsafe fn motion_blur_with_taps(
    request: &mut Request,
    weights: *const f64,
    offsets: *const [isize; 2],
    count: usize,
) -> Result<Owned> {
    matrix::entries(count, 1)?;
    if weights.is_null() || !weights.is_aligned() || offsets.is_null() || !offsets.is_aligned() {
        return Err(Error::invalid("kernel or offset is not an array"));
    }
    // SAFETY: as the caller promises.
    let (weights, offsets) =
        unsafe { (std::slice::from_raw_parts(weights, count), std::slice::from_raw_parts(offsets, count)) };
    let shape = shape(request)?;
    let border = request.image.border(&shape.format)?;
    run(request, MotionBlur::from_taps(shape, border, weights, offsets)?)
}

/// The shape for motion and rotational blur. ImageMagick 6 weights by alpha only if opacity is
/// selected, and then blurs opacity even where the image does not use it.
pub(super) fn shape(request: &Request) -> Result<Shape> {
    let (host, mut shape) = (request.image.host, request.shape()?);
    let format = &mut shape.format;
    if !host.is7() && request.selection & OPACITY.on(host) != 0 {
        format.update |= 1 << (format.channels - 1);
        if format.has_alpha() {
            format.weighted = format.update & format.colour_channels();
        }
    }
    Ok(shape)
}

/// Runs motion or rotational blur.
pub(super) fn run(request: &mut Request, blur: impl Operation) -> Result<Owned> {
    let shape = blur.output();
    request.tag = c"Blur/Image";
    let result = request.new_image(blur, shape)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
