//! `-despeckle`.

use crate::error::Result;
use crate::magick::{Owned, Request, abi};
use crate::ops::despeckle::Despeckle;

pub fn despeckle(request: &mut Request) -> Result<Owned> {
    let mut shape = request.shape()?;
    let operation = if request.image.host.is7() {
        Despeckle::new(shape)?
    } else {
        shape.format.update = shape.format.colour_channels() | shape.format.alpha_channel();
        Despeckle::new(shape)?.truncating()
    };
    request.tag = c"Despeckle/Image";
    let result = request.new_image(operation, shape)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
