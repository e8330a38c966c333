//! `-rotational-blur`, which was once called `-radial-blur`.

use super::motion_blur;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::Owned;
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Channels, Exception, Signature};
use base::error::Result;
use base::release::Quirks;
use plans::image::Border;
use plans::ops::convolution::rotational_blur::RotationalBlur;

const PLAIN: Signature = signature!(|request, angle: f64, _: Exception| rotational_blur(request, angle));
const WITH_CHANNELS: Signature =
    signature!(|request, _: Channels, angle: f64, _: Exception| rotational_blur(request, angle));

pub static ROTATIONAL_BLUR: Descriptor = Descriptor {
    name: "rotational-blur",
    progress_tags: &[c"Blur/Image"],
    hooks: &[
        Hook::shared(c"RotationalBlurImage", PLAIN),
        Hook::six(c"RotationalBlurImageChannel", WITH_CHANNELS),
        Hook::six(c"RadialBlurImage", PLAIN),
        Hook::six(c"RadialBlurImageChannel", WITH_CHANNELS),
    ],
    pixel_api: &[PixelFunction::new("rotational_blur", Usage::Filter)],
    samples: &[SampleCall::new("rotational-blur", "-rotational-blur 5", |shape, quirks| {
        Ok(RotationalBlur::new(shape, Border::EDGE, 5.0, &quirks)?.into())
    })],
    variants: &["-virtual-pixel mirror -rotational-blur 10"],
    ..Descriptor::USUAL
};

pub fn rotational_blur(request: &mut Request, angle: f64) -> Result<Owned> {
    let mut shape = motion_blur::shape(request)?;
    let format = &mut shape.format;
    if request.quirks().rotational_blur_always_weights && format.has_alpha() {
        format.weighted = format.update & format.colour_channels();
    }
    let border = request.image.border(format)?;
    let quirks = Quirks { arc_ignores_its_sign: request.image.arc_ignores_its_sign()?, ..request.quirks() };
    motion_blur::run(request, RotationalBlur::new(shape, border, angle, &quirks)?)
}
