//! `-enhance`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{self, Fusing};
use crate::magick::{Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::image::{Border, Sample};
use plans::ops::noise::enhance::Enhance;

pub static ENHANCE: Descriptor = Descriptor {
    name: "enhance",
    // The products in its sums are exact, and no distance between whole numbers comes near enough to the limit.
    fusing: Fusing::Harmless,
    has_no_strength: true,
    progress_tags: &[c"Enhance/Image"],
    hooks: &[Hook::shared(c"EnhanceImage", signature!(|request, _: Exception| enhance(request)))],
    samples: &[SampleCall::new("enhance", "-enhance", |shape, quirks| {
        Ok(Enhance::new(shape, Border::EDGE, &quirks)?.into())
    })],
    least_side: Enhance::SIDE,
    ..Descriptor::HOOKS_ONLY
};

fn enhance(request: &mut Request) -> Result<Owned> {
    let (mut shape, quirks) = (request.shape()?, request.quirks());
    // Between floats far beyond the range, the terms of a distance can cancel.
    fusing::decline_if_far_off(&quirks, shape.format.sample == Sample::F32)?;
    // No release heeds a selection of channels here.
    shape.format.update = shape.format.all_channels();
    request.check_unfetched(quirks.enhance_truncates && shape.format.colours == 4)?;
    let result = request.new_image(Enhance::new(shape, request.image.border(&shape.format)?, &quirks)?)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
