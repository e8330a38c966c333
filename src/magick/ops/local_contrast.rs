//! `-local-contrast`.

use crate::error::Result;
use crate::magick::{Owned, Request, abi};
use crate::ops::local_contrast::{Floats, LocalContrast};

pub fn local_contrast(request: &mut Request, radius: f64, strength: f64) -> Result<Owned> {
    let (host, shape) = (request.image.host, request.shape()?);
    let old = host.before(1, 1, 16);
    let floats = Floats { reach: old, sums: old };
    let border = request.image.border(&shape.format)?;
    let contrast = LocalContrast::with_floats(shape, border, radius, strength, floats)?;
    request.tag = c"LocalContrast/Image";
    let result = request.new_image(contrast, shape)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
