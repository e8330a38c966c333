//! `-wavelet-denoise`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Owned, WIDTH_RESOURCE, abi};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use base::limits::LEAST_WAVELET_SIDE;
use plans::ops::noise::wavelet::Wavelet;

pub static WAVELET_DENOISE: Descriptor = Descriptor {
    name: "wavelet-denoise",
    fusing: Fusing::CostsAStep,
    // The host reports this operation under the name of another.
    progress_tags: &[c"AddNoise/Image"],
    hooks: &[Hook::shared(
        c"WaveletDenoiseImage",
        signature!(|request, threshold: f64, softness: f64, _: Exception| wavelet_denoise(
            request, threshold, softness
        )),
    )],
    pixel_api: &[PixelFunction::new("wavelet_denoise", Usage::FilterOfAllChannels)],
    samples: &[SampleCall::new("wavelet-denoise", "-wavelet-denoise 5%", |shape, quirks| {
        Ok(Wavelet::new(shape, 0.05 * f64::from(shape.format.range), 0.0, quirks)?.into())
    })],
    least_side: LEAST_WAVELET_SIDE,
    ..Descriptor::USUAL
};

pub fn wavelet_denoise(request: &mut Request, threshold: f64, softness: f64) -> Result<Owned> {
    let (shape, quirks) = (request.shape()?, request.quirks());
    let small = shape.width.min(shape.height) < LEAST_WAVELET_SIDE;
    decline_if(small, Reason::SmallImageUndefined)?;
    // Older releases charge only three widths, but distributions have patched that without changing the version.
    let charged = 4 * shape.width as u64;
    let width_limit = request.image.host.resource_limit(WIDTH_RESOURCE);
    decline_if(charged >= width_limit, Reason::HostWidthLimit)?;
    let result = request.new_image(Wavelet::new(shape, threshold, softness, quirks)?)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
