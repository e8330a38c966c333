//! `-despeckle`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Owned, abi};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::ops::noise::despeckle::Despeckle;

pub static DESPECKLE: Descriptor = Descriptor {
    name: "despeckle",
    fusing: Fusing::Harmless,
    progress_tags: &[c"Despeckle/Image"],
    hooks: &[Hook::shared(c"DespeckleImage", signature!(|request, _: Exception| despeckle(request)))],
    pixel_api: &[PixelFunction::new("despeckle", Usage::Filter)],
    samples: &[SampleCall::new("despeckle", "-despeckle", |shape, quirks| {
        Ok(Despeckle { shape, quirks }.into())
    })],
    ..Descriptor::USUAL
};

pub fn despeckle(request: &mut Request) -> Result<Owned> {
    let (mut shape, quirks) = (request.shape()?, request.quirks());
    // This function has no channel argument in any release.
    if quirks.channels_are_an_argument {
        shape.format.update = shape.format.colour_channels() | shape.format.alpha_channel();
    }
    let result = request.new_image(Despeckle { shape, quirks })?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
