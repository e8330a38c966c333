//! `-wavelet-denoise`.

use crate::error::{Result, decline_if};
use crate::limits::LEAST_WAVELET_SIDE;
use crate::magick::abi::{self, Code};
use crate::magick::{Owned, Request, Version};
use crate::ops::wavelet::{Dialect, Wavelet};

const WIDTH_RESOURCE: Code = Code::new("WidthResource", 9, 10);

pub fn wavelet_denoise(request: &mut Request, threshold: f64, softness: f64) -> Result<Owned> {
    let (shape, host) = (request.shape()?, request.image.host);
    let small = shape.width.min(shape.height) < LEAST_WAVELET_SIDE;
    decline_if(small, "the host's result is undefined for an image this small")?;
    let width_limit = host.resource_limit(WIDTH_RESOURCE)?;
    let charged = shape.width as u64 * if host.is7() { 4 } else { 3 };
    decline_if(charged >= width_limit, "the host's planes would be over its width limit")?;

    // 6.9.12-94 came out together with 7.1.1-16.
    let shrinks_in_double =
        if host.is7() { host.before(1, 1, 16) } else { host.version < Version(6, 9, 12, 94) };
    let dialect = Dialect { shrinks_in_double, version6: !host.is7() };
    let operation = Wavelet::in_dialect(shape, threshold, softness, dialect)?;
    // The host reports this operation under the name of another.
    request.tag = c"AddNoise/Image";
    let result = request.new_image(operation, shape)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
