//! `-contrast` and `+contrast`.

use crate::error::Result;
use crate::magick::Request;
use crate::ops::contrast::Contrast;
use std::sync::Arc;

pub fn contrast(request: &mut Request, sharpen: bool) -> Result<()> {
    let shape = request.shape()?;
    let contrast = Arc::new(Contrast::new(shape, sharpen));
    request.tag = c"Contrast/Image";
    request.rewrite(contrast.clone(), shape)?;
    request.image.recolour_colormap(&shape.format, |colour| contrast.apply(colour));
    Ok(())
}
