//! `-grayscale`, and the host's intensity methods.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::Image;
use crate::magick::abi::{self, Code};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::Result;
use base::release::Quirks;
use plans::Work;
use plans::ops::colour::grayscale::Grayscale;
use plans::ops::colour::intensity::Intensity;

pub static GRAYSCALE: Descriptor = Descriptor {
    name: "grayscale",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Grayscale/Image"],
    hooks: &[Hook::each(
        c"GrayscaleImage",
        signature!(|request, method: u32| grayscale(request, method)),
        signature!(|request, method: u32, _: Exception| grayscale(request, method)),
    )],
    pixel_api: &[PixelFunction::new("grayscale", Usage::FilterOfAllColours).warmed_by(&[|shape, _| {
        Ok(Grayscale::plan(shape, Intensity::default(), shape.format.colours, &Quirks::for_pixel_api())?
            .into())
    }])],
    samples: &[SampleCall::new("grayscale", "-grayscale Rec709Luma", |shape, quirks| {
        Ok(Grayscale::plan(shape, Intensity::default(), 1, &quirks)?.into())
    })],
    variants: &["-grayscale Rec709Luminance", "-grayscale RMS"],
    ..Descriptor::USUAL
};

pub fn grayscale(request: &mut Request, method: u32) -> Result<()> {
    let (image, shape, quirks) = (request.image.clone(), request.shape()?, request.quirks());
    let intensity = image.intensity_by(method, &[abi::SRGB], &[abi::RGB])?;
    request.selects(format_args!("{:?}", intensity.method));
    let colorspace = if intensity.method.is_luminance() { abi::LINEAR_GRAY } else { abi::GRAY };
    let colours = if quirks.gray_has_three_samples { 3 } else { 1 };
    let work = Work::from(Grayscale::plan(shape, intensity, colours, &quirks)?);
    if image.is(abi::COLORSPACE, colorspace) && !image.has_palette() {
        request.rewrite(work)?;
        image.relabel(colorspace)?;
    } else {
        relayout(request, work, colorspace)?;
    }
    image.set(abi::INTENSITY, method);
    image.set(abi::TYPE, abi::GRAYSCALE_TYPE.on(image.host));
    Ok(())
}

/// Runs the work on an image that loses its palette, or has another colourspace.
fn relayout(request: &mut Request, work: Work, colorspace: Code) -> Result<()> {
    let image = request.image.clone();
    request.decide(&work, false)?;
    let goal = Layout::in_colorspace(&image, colorspace.on(image.host)).direct();
    request.host_changes_layout(|host, own| {
        let own = host.written(own);
        host.towards(own, goal)
    })?;
    let source = image.detached((0, 0))?;
    if source.has_palette() {
        source.refresh_from_colormap()?;
    }
    // The result is cloned from one relabelled pixel. To relabel it at full size, some hosts would clear and copy all
    // of its pixels.
    let make = |source: &Image, size| {
        let pattern = source.detached((1, 1))?;
        pattern.set(abi::STORAGE_CLASS, abi::DIRECT_CLASS.on(image.host));
        pattern.relabel(colorspace)?;
        pattern.detached(size)?.into_direct()
    };
    let result = request.on(&source, |request| request.new_image_by(work, make))?;
    request.adopt(result, Some(colorspace));
    Ok(())
}
