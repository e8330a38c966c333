//! `-local-contrast`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Owned, abi};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::image::{Border, Sample};
use plans::ops::convolution::local_contrast::LocalContrast;

pub static LOCAL_CONTRAST: Descriptor = Descriptor {
    name: "local-contrast",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"LocalContrast/Image"],
    hooks: &[Hook::shared(
        c"LocalContrastImage",
        signature!(|request, radius: f64, strength: f64, _: Exception| local_contrast(
            request, radius, strength
        )),
    )],
    pixel_api: &[PixelFunction::new("local_contrast", Usage::Filter).warmed_by(&[|shape, border| {
        Ok(LocalContrast::new(shape, border, 50.0, 10.0, Quirks::for_pixel_api())?.into())
    }])],
    samples: &[SampleCall::new("local-contrast", "-local-contrast 10x12.5", |shape, quirks| {
        Ok(LocalContrast::new(shape, Border::EDGE, 10.0, 12.5, quirks)?.into())
    })],
    variants: &["-virtual-pixel mirror -local-contrast 15x40"],
    ..Descriptor::USUAL
};

pub fn local_contrast(request: &mut Request, radius: f64, strength: f64) -> Result<Owned> {
    let (mut shape, quirks) = (request.shape()?, request.quirks());
    // The host also writes a gray sample as green and blue, which no channel mask reaches.
    if shape.format.colours == 1 {
        shape.format.update |= 1;
    }
    let border = request.image.border(&shape.format)?;
    let rounds_twice = quirks.local_contrast_may_round_twice && shape.format.sample != Sample::F32;
    decline_if(rounds_twice || quirks.local_contrast_is_unknown, Reason::RoundingUnknown)?;
    let result = request.new_image(LocalContrast::new(shape, border, radius, strength, quirks)?)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
