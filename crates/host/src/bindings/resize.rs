//! `-resize`, and the filtered stages of `-thumbnail`.

use super::resize_filter;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::kind::is_simple_ratio;
use crate::magick::{HostFilter, Image, Owned, abi};
use crate::request::Request;
use crate::signature::{Exception, Height, Width};
use base::error::{Result, decline_if};
use plans::Work;
use plans::image::{Alpha, Format, Shape};
use plans::ops::resize::{Curve, Filter, Passes, Resize, Sizes};
use std::ffi::{CStr, CString};

/// `ThumbnailImage` is not hooked: its stages differ between releases, and it calls `ResizeImage`.
pub static RESIZE: Descriptor = Descriptor {
    name: "resize",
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
    samples: &[
        SampleCall::new("resize", "-filter Lanczos -resize 25%", |shape, _| scaled(shape, 0.25)),
        SampleCall::new("resize-up", "-filter Lanczos -resize 150%", |shape, _| scaled(shape, 1.5)),
    ],
    variants: &["-resize 40%", "-resize 130x170%", "-resize 70x60%", "-filter Point -resize 130%"],
    ..Descriptor::USUAL
};

fn scaled(shape: Shape, factor: f64) -> Result<Work> {
    let [width, height] =
        [shape.width, shape.height].map(|side| (side as f64 * factor).round().max(1.0) as usize);
    Ok(Resize::to_size(shape, width, height, Some(Filter::Lanczos))?.into())
}

/// `ResizeImage`. `filter` is the host's number, and `blur` is ImageMagick 6's argument.
fn resize(request: &mut Request, size: (usize, usize), filter: u32, blur: f64) -> Result<Owned> {
    let (image, sizes) = (&request.image, sizes(request, size)?);
    decline_if(sizes.are_equal() && filter == 0 && blur == 1.0, "the size is unchanged")?;
    let filter = match filter {
        0 => sizes.default_filter(image.has_palette()),
        number => resize_filter::named(&request.profile(), number)?,
    };
    let curve = resize_filter::curve(image, filter, blur)?;
    let window =
        image.artifact(c"filter:window").map(|name| format!(" windowed by {}", name.to_string_lossy()));
    request.selects(format_args!("{filter:?}{}", window.unwrap_or_default()));
    run(request, sizes, curve)
}

/// The two passes of `ResizeImage`, with a filter that the host has made.
pub fn resize_with(request: &mut Request, size: (usize, usize), filter: HostFilter) -> Result<Owned> {
    let sizes = sizes(request, size)?;
    // This is the filter that the self-check takes in its place.
    request.selects(format_args!("{:?}", Filter::Lanczos));
    run(request, sizes, Box::new(filter))
}

fn sizes(request: &Request, (width, height): (usize, usize)) -> Result<Sizes> {
    let mut shape = request.shape()?;
    if request.profile().channels_are_an_argument {
        // This function has no such argument, and it filters even an unused opacity.
        let format = &mut shape.format;
        format.update = format.all_channels();
        format.weighted = if format.has_alpha() { format.colour_channels() } else { 0 };
    }
    let sizes = Sizes::new(shape, width, height)?;
    let divided = Sizes { divides: true, ..sizes };
    // For most sizes both ways give the same factors, and the host need not be asked.
    let divides = divided.factors() == sizes.factors() || request.image.resize_divides()?;
    Ok(if divides { divided } else { sizes })
}

fn run(request: &mut Request, sizes: Sizes, curve: Box<dyn Curve>) -> Result<Owned> {
    let transform = gain_map_transform(&request.image, &sizes)?;
    let Sizes { input, output, .. } = sizes;
    if is_simple_ratio(input.width, output.width) && is_simple_ratio(input.height, output.height) {
        request.selects(format_args!("to {}%", 100 * output.width / input.width));
    }
    let passes = Passes::new(sizes, curve.reach())?;
    let result = if request.image.has_palette() && !passes.blends() {
        let passes = passes.with_format(with_index(sizes.input.format));
        request.new_image_by(Resize::draft(passes, curve), Image::detached)?
    } else {
        request.new_image(Resize::draft(passes, curve))?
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
    let profile = &image.host.profile;
    if !(profile.records_gain_map_resize && image.has_embedded_profile(c"hdrgm")) {
        return Ok(None);
    }
    decline_if(
        profile.gain_map_record_is_unknown,
        "the image has a gain map, whose record differs between releases",
    )?;
    let mut text = image.property(TRANSFORM).unwrap_or_default().into_bytes();
    if !text.is_empty() {
        text.push(b';');
    }
    text.extend(
        format!("resize {}x{} {}x{}", input.width, input.height, output.width, output.height).bytes(),
    );
    Ok(CString::new(text).ok())
}
