//! `-motion-blur`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::arrays::MotionTaps;
use crate::magick::{Owned, abi};
use crate::pixel_function::{PixelFunction, Usage, WIDE};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::Result;
use plans::Work;
use plans::image::{Border, Shape};
use plans::ops::convolution::motion_blur as plan;

pub static MOTION_BLUR: Descriptor = Descriptor {
    name: "motion-blur",
    fusing: Fusing::Followed(Loop::MotionBlur),
    progress_tags: &[c"Blur/Image"],
    hooks: &[
        Hook::shared(
            c"MotionBlurImage",
            signature!(|request, radius: f64, sigma: f64, angle: f64, _: Exception| motion_blur(
                request, radius, sigma, angle
            )),
        ),
        Hook::six(
            c"MotionBlurImageChannel",
            signature!(|request, _: Channels, radius: f64, sigma: f64, angle: f64, _: Exception| {
                motion_blur(request, radius, sigma, angle)
            }),
        ),
    ],
    pixel_api: &[PixelFunction::new("motion_blur", Usage::Filter).warmed_by(&[
        |shape, border| Ok(plan::motion_blur(shape, border, 0.0, 1.0, 30.0)?.into()),
        |shape, border| Ok(plan::motion_blur(shape, border, WIDE, 9.0, 45.0)?.into()),
    ])],
    samples: &[SampleCall::new("motion-blur", "-motion-blur 0x5+30", |shape, _| {
        Ok(plan::motion_blur(shape, Border::EDGE, 0.0, 5.0, 30.0)?.into())
    })],
    variants: &["-motion-blur 0x1+30", "-virtual-pixel mirror -motion-blur 0x2+250"],
    ..Descriptor::USUAL
};

fn motion_blur(request: &mut Request, radius: f64, sigma: f64, angle: f64) -> Result<Owned> {
    let shape = shape(request)?;
    let border = request.image.border(&shape.format)?;
    run(request, plan::motion_blur(shape, border, radius, sigma, angle)?)
}

/// Motion blur with the weights and offsets that the host has worked out.
pub fn motion_blur_with_taps(
    request: &mut Request,
    MotionTaps(weights, offsets): MotionTaps,
) -> Result<Owned> {
    let shape = shape(request)?;
    let border = request.image.border(&shape.format)?;
    run(request, plan::from_taps(shape, border, &weights, &offsets)?)
}

/// The shape for motion and rotational blur. ImageMagick 6 weights by alpha only if opacity is
/// selected, and then blurs opacity even where the image does not use it.
pub(super) fn shape(request: &Request) -> Result<Shape> {
    let mut shape = request.shape_with_opacity()?;
    let format = &mut shape.format;
    if request.selects_opacity() && format.has_alpha() {
        format.weighted = format.update & format.colour_channels();
    }
    Ok(shape)
}

/// Runs motion or rotational blur.
pub(super) fn run(request: &mut Request, blur: impl Into<Work>) -> Result<Owned> {
    let result = request.new_image(blur)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
