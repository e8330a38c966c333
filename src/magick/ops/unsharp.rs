//! `-unsharp`.

use super::convolve;
use crate::error::Result;
use crate::magick::{Owned, Request, abi};
use crate::ops::unsharp::UnsharpMask;

pub fn unsharp_mask(
    request: &mut Request,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
) -> Result<Owned> {
    // ImageMagick 6 blurs without Sync here, so alpha is never a weight.
    request.selection &= !abi::SYNC_CHANNELS.on(request.image.host);
    let blur = convolve::plan(request, convolve::blur_kernels(request, radius, sigma)?, false)?;
    let unsharp = UnsharpMask::with_blur(blur, gain, threshold)?;
    request.tag = c"Sharpen/Image";
    let result = request.new_image(unsharp, request.shape()?)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
