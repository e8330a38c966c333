//! `-rotational-blur`, once called `-radial-blur`.

use super::motion_blur;
use crate::error::Result;
use crate::magick::{Owned, Request};
use crate::ops::rotational_blur::RotationalBlur;

pub fn rotational_blur(request: &mut Request, angle: f64) -> Result<Owned> {
    let mut shape = motion_blur::shape(request)?;
    let format = &mut shape.format;
    // ImageMagick 7 asks only whether there is alpha, and not for the Blend trait.
    if request.image.host.is7() && format.has_alpha() {
        format.weighted = format.update & format.colour_channels();
    }
    let border = request.image.border(format)?;
    motion_blur::run(request, RotationalBlur::new(shape, border, angle)?)
}
