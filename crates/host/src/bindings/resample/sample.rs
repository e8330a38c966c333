//! `-sample` and `-scale`, which change an image's size without a filter.

use super::resize;
use crate::bindings::copying::{move_pixels, whole_pixels};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Image, Owned, abi};
use crate::request::Request;
use crate::signature::{Exception, Height, Width};
use base::error::{Reason, Result, decline_if, finite};
use plans::image::{EPSILON, Shape};
use plans::ops::moving::Remap;
use plans::ops::resample::scale::Scale;

pub static SAMPLE: Descriptor = Descriptor {
    name: "sample",
    fusing: Fusing::Harmless,
    progress_tags: &[c"Sample/Image"],
    hooks: &[Hook::shared(
        c"SampleImage",
        signature!(|request, width: Width, height: Height, _: Exception| sample(
            request,
            (width.0, height.0)
        )),
    )],
    samples: &[
        SampleCall::new("sample", "-sample 37%", |shape, _| {
            Ok(Remap::sample(shape, resize::times(&shape, 0.37), [Remap::MIDDLE; 2])?.into())
        }),
        SampleCall::new("sample-up", "-sample 125%", |shape, _| {
            Ok(Remap::sample(shape, resize::times(&shape, 1.25), [Remap::MIDDLE; 2])?.into())
        }),
    ],
    ..Descriptor::HOOKS_ONLY
};

pub static SCALE: Descriptor = Descriptor {
    name: "scale",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Scale/Image"],
    hooks: &[Hook::shared(
        c"ScaleImage",
        signature!(|request, width: Width, height: Height, _: Exception| scale(request, (width.0, height.0))),
    )],
    samples: &[SampleCall::new("scale", "-scale 41%", |shape, _| {
        Ok(Scale::new(shape, resize::times(&shape, 0.41))?.into())
    })],
    variants: &["-scale 170x60%"],
    leaves_unused_opacity_unset: true,
    ..Descriptor::HOOKS_ONLY
};

fn sample(request: &mut Request, size: (usize, usize)) -> Result<Owned> {
    decline_if(request.image.size() == size, Reason::SizeUnchanged)?;
    let plan = plan(&request.image, whole_pixels(&request.image)?, size)?;
    move_pixels(request, plan, Image::detached)
}

/// What `SampleImage` does to pixels of this shape, given the image's settings.
pub(super) fn plan(image: &Image, shape: Shape, size: (usize, usize)) -> Result<Remap> {
    let mut offsets = [Remap::MIDDLE; 2];
    if let Some(text) = image.artifact(c"sample:offset") {
        let geometry = image.host.parse_geometry(&text);
        for (offset, percent) in
            offsets.iter_mut().zip([geometry.first, geometry.values[1].unwrap_or(geometry.first)])
        {
            *offset = finite("sample:offset", percent)? / 100.0 - EPSILON;
        }
    }
    Remap::sample(shape, size, offsets)
}

fn scale(request: &mut Request, size: (usize, usize)) -> Result<Owned> {
    decline_if(request.image.size() == size, Reason::SizeUnchanged)?;
    let result = request.new_image(Scale::new(resize::shape(request)?, size)?)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
