//! `-resize`.

use super::resize_filter;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::kind::is_simple_ratio;
use crate::magick::{HostFilter, Image, Owned, abi};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Exception, Height, Width};
use base::error::{Error, Kind, Reason, Result, decline_if};
use plans::Work;
use plans::image::{Alpha, Format, Shape};
use plans::ops::resample::resize::{Curve, Filter, Passes, Resize, Sizes};
use std::ffi::{CStr, CString};

pub static RESIZE: Descriptor = Descriptor {
    name: "resize",
    fusing: Fusing::Followed(Loop::Resize),
    progress_tags: &[c"Resize/Image"],
    hooks: &[Hook::each(
        c"ResizeImage",
        signature!(|request, width: Width, height: Height, filter: u32, blur: f64, _: Exception| resize(
            request,
            (width.0, height.0),
            filter,
            blur
        )),
        signature!(|request, width: Width, height: Height, filter: u32, _: Exception| resize(
            request,
            (width.0, height.0),
            filter,
            1.0
        )),
    )],
    pixel_api: &[PixelFunction::new("resize", Usage::Filter).warmed_by(&[|shape, _| {
        Ok(Resize::to_size(shape, shape.width, shape.height, Some(Filter::Triangle))?.into())
    }])],
    samples: &[
        SampleCall::new("resize", "-filter Lanczos -resize 25%", |shape, _| scaled(shape, 0.25)),
        SampleCall::new("resize-up", "-filter Lanczos -resize 150%", |shape, _| scaled(shape, 1.5)),
    ],
    variants: &["-resize 40%", "-resize 130x170%", "-resize 70x60%", "-filter Point -resize 130%"],
    ..Descriptor::USUAL
};

/// The size that a percentage on the command line gives.
pub(super) fn times(shape: &Shape, factor: f64) -> (usize, usize) {
    [shape.width, shape.height].map(|side| (side as f64 * factor).round().max(1.0) as usize).into()
}

fn scaled(shape: Shape, factor: f64) -> Result<Work> {
    let (width, height) = times(&shape, factor);
    Ok(Resize::to_size(shape, width, height, Some(Filter::Lanczos))?.into())
}

/// `ResizeImage`. `filter` is the host's number, and `blur` is ImageMagick 6's argument.
fn resize(request: &mut Request, size: (usize, usize), filter: u32, blur: f64) -> Result<Owned> {
    let (sizes, curve) = filtered(request, shape(request)?, size, filter, blur)?;
    run(request, sizes, curve)
}

/// The sizes and the filter with which `ResizeImage` would resize pixels of this shape, given the image's settings.
pub(super) fn filtered(
    request: &mut Request,
    input: Shape,
    size: (usize, usize),
    filter: u32,
    blur: f64,
) -> Result<(Sizes, Box<dyn Curve>)> {
    let (image, sizes) = (&request.image, sizes(request, input, size)?);
    if sizes.are_equal() && filter == 0 && blur == 1.0 {
        return Err(Error::from(Reason::SizeUnchanged).with_kind(Kind::Unsupported));
    }
    let filter = match filter {
        0 => sizes.default_filter(image.has_palette()),
        number => resize_filter::named(&request.quirks(), number)?,
    };
    let curve = resize_filter::curve(image, filter, blur)?;
    let window =
        image.artifact(c"filter:window").map(|name| format!(" windowed by {}", name.to_string_lossy()));
    request.selects(format_args!("{filter:?}{}", window.unwrap_or_default()));
    Ok((sizes, curve))
}

/// The two passes of `ResizeImage`, with a filter that the host has made.
pub fn resize_with(request: &mut Request, size: (usize, usize), filter: HostFilter) -> Result<Owned> {
    let sizes = sizes(request, shape(request)?, size)?;
    // This is the filter that the self-check takes in its place.
    request.selects(format_args!("{:?}", Filter::Lanczos));
    run(request, sizes, Box::new(filter))
}

/// The image's shape, for a function that changes its size and has no channel argument in any release.
pub(super) fn shape(request: &Request) -> Result<Shape> {
    let mut shape = request.shape()?;
    if request.quirks().channels_are_an_argument {
        // Even an unused opacity is filtered.
        let format = &mut shape.format;
        format.update = format.all_channels();
        format.weighted = if format.has_alpha() { format.colour_channels() } else { 0 };
    }
    Ok(shape)
}

fn sizes(request: &Request, input: Shape, (width, height): (usize, usize)) -> Result<Sizes> {
    let sizes = Sizes::new(input, width, height)?;
    let divided = Sizes { divides: true, ..sizes };
    // For most sizes both ways give the same factors, and the host need not be asked.
    let divides = divided.factors() == sizes.factors() || request.image.resize_divides()?;
    Ok(if divides { divided } else { sizes })
}

pub(super) fn passes(request: &mut Request, sizes: Sizes, curve: &dyn Curve) -> Result<Passes> {
    let Sizes { input, output, .. } = sizes;
    if is_simple_ratio(input.width, output.width) && is_simple_ratio(input.height, output.height) {
        request.selects(format_args!("to {}%", 100 * output.width / input.width));
    }
    Passes::new(sizes, curve.reach())
}

fn run(request: &mut Request, sizes: Sizes, curve: Box<dyn Curve>) -> Result<Owned> {
    let transform = gain_map_transform(&request.image, &sizes)?;
    let passes = passes(request, sizes, &*curve)?;
    request.host_allocates(|host| host.resize(host.own, &passes))?;
    let result = if request.image.has_palette() && !passes.blends() {
        let passes = passes.with_format(with_index(sizes.input.format));
        request.new_image_by(Resize::draft(passes, curve), Image::detached)?
    } else {
        // The host clones with a size even when the size stays, so unlike `new_image` this does not restore the
        // source's page.
        request.new_image_by(Resize::draft(passes, curve), Image::direct_clone)?
    };
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    if let Some(text) = transform {
        result.set_property(TRANSFORM, &text);
    }
    Ok(result)
}

/// `format` with a palette index, which is copied from the nearest pixel.
fn with_index(format: Format) -> Format {
    // ImageMagick 6 keeps black and the index in one plane, and the index wins.
    if format.bgr && format.colours == 4 {
        return Format { update: format.update & !8, weighted: format.weighted & !8, ..format };
    }
    let colours = format.colour_channels();
    let alpha = if format.alpha == Alpha::None { 0 } else { (format.update & !colours) << 1 };
    Format { channels: format.channels + 1, update: format.update & colours | alpha, ..format }
}

const TRANSFORM: &CStr = c"hdrgm:Transform";

/// The result's list of what has been done since its HDR gain map was read, if the host keeps one.
fn gain_map_transform(image: &Image, Sizes { input, output, .. }: &Sizes) -> Result<Option<CString>> {
    let quirks = &image.host.quirks;
    if !image.has_gain_map() {
        return Ok(None);
    }
    decline_if(quirks.gain_map_record_is_unknown, Reason::GainMapRecordDiffers)?;
    let mut text = image.property(TRANSFORM).unwrap_or_default().into_bytes();
    if !text.is_empty() {
        text.push(b';');
    }
    text.extend(
        format!("resize {}x{} {}x{}", input.width, input.height, output.width, output.height).bytes(),
    );
    Ok(CString::new(text).ok())
}
