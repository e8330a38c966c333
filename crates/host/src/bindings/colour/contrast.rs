//! `-contrast` and `+contrast`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::ops::colour::contrast::Contrast;
use plans::per_pixel::PerPixel;

pub static CONTRAST: Descriptor = Descriptor {
    name: "contrast",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Contrast/Image"],
    hooks: &[Hook::each(
        c"ContrastImage",
        signature!(|request, sharpen: bool| contrast(request, sharpen)),
        signature!(|request, sharpen: bool, _: Exception| contrast(request, sharpen)),
    )],
    pixel_api: &[PixelFunction::new("contrast", Usage::FilterOfAllColours)],
    samples: &[SampleCall::new("contrast", "-contrast", |shape, _| {
        Ok(PerPixel::new(shape, Contrast { sharpen: true })?.into())
    })],
    ..Descriptor::USUAL
};

pub fn contrast(request: &mut Request, sharpen: bool) -> Result<()> {
    let (shape, quirks, contrast) = (request.shape()?, request.quirks(), Contrast { sharpen });
    request.selects(format_args!("{}", if sharpen { "up" } else { "down" }));
    request.rewrite(PerPixel::new(shape, contrast)?)?;
    request.image.recolour_colormap(&shape.format, |colour| contrast.apply(colour, &shape.format, &quirks));
    Ok(())
}
