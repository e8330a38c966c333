//! Telling at a glance that an image is not gray, which most encoders ask before they write it.
//!
//! ImageMagick 7 starts its OpenMP threads for that question, and they then spin for some 10 ms each. That is a tenth of
//! the CPU time of a thumbnail, and takes cores from whatever runs next.

use super::abi;
use super::unidentified::Unidentified;
use base::error::Result;
use process::loader::Library;

/// The host uses one thread on a smaller image.
const LEAST_PIXELS: usize = 1 << 17;

/// We look at so many pixels along the diagonal.
const LOOKS: usize = 7;

/// Whether `IdentifyImageGray` and `IdentifyImageMonochrome` are sure to answer no.
///
/// # Safety
/// `address` is that of an image of the host in `core`.
pub unsafe fn is_surely_coloured(core: Library, address: usize) -> Result<bool> {
    // SAFETY: as the caller promises.
    let image = unsafe { Unidentified::new(core, address) };
    if image.pixels() < LEAST_PIXELS {
        return Ok(false);
    }
    let image = executor::check_available().and_then(|()| image.identify())?;
    // The host believes an image that says it is gray.
    if abi::GRAY_TYPES.iter().any(|&gray| image.is(abi::TYPE, gray)) || !image.is_in_memory() {
        return Ok(false);
    }
    let (shape, place) = (image.shape(0)?, |look: usize, side: usize| (look * side / (LOOKS + 1)) as isize);
    for look in (1..=LOOKS).filter(|_| shape.format.colours == 3) {
        let pixel =
            image.virtual_pixel(place(look, shape.width), place(look, shape.height), &shape.format)?;
        if (pixel[0] - pixel[1]).abs() >= 1.0 || (pixel[1] - pixel[2]).abs() >= 1.0 {
            return Ok(true);
        }
    }
    Ok(false)
}
