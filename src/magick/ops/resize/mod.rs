//! `-resize`, and the filtered stages of `-thumbnail`.

mod filter;

pub use filter::HostFilter;

use crate::engine::Operation;
use crate::error::{Result, decline_if};
use crate::image::{Alpha, Format, Shape};
use crate::magick::{Image, Owned, Request, abi};
use crate::ops::resize::{Curve, Resize, Sizes};
use std::ffi::{CStr, CString, c_char, c_void};

/// `ResizeImage`. `filter` is the host's number, and `blur` is ImageMagick 6's argument.
pub fn resize(request: &mut Request, size: (usize, usize), filter: u32, blur: f64) -> Result<Owned> {
    let (image, sizes) = (&request.image, sizes(request, size)?);
    let blur = if image.host.is7() { 1.0 } else { blur };
    decline_if(sizes.are_equal() && filter == 0 && blur == 1.0, "the size is unchanged")?;
    let filter = match filter {
        0 => sizes.default_filter(image.has_palette()),
        number => filter::named(image.host, number)?,
    };
    let curve = filter::curve(image, filter, blur)?;
    run(request, sizes, curve)
}

/// The two passes of `ResizeImage`, with a filter that the host has made.
pub fn resize_with(request: &mut Request, size: (usize, usize), filter: HostFilter) -> Result<Owned> {
    let sizes = sizes(request, size)?;
    run(request, sizes, Box::new(filter))
}

fn sizes(request: &Request, (width, height): (usize, usize)) -> Result<Sizes> {
    let (host, mut shape) = (request.image.host, request.shape()?);
    if !host.is7() {
        // There is no choice of channels, and even an unused opacity is filtered.
        let format = &mut shape.format;
        format.update = format.all_channels();
        format.weighted = if format.has_alpha() { format.colour_channels() } else { 0 };
    }
    let sizes = Sizes::new(shape, width, height)?;
    let divided = Sizes { divides: true, ..sizes };
    let divides = match host.is7() {
        true => host.before(1, 0, 51),
        false => divided.factors() == sizes.factors() || im6_divides(&request.image)?,
    };
    Ok(if divides { divided } else { sizes })
}

/// Whether this ImageMagick 6 divides to get its factors, as only its older releases do. 49 times
/// its reciprocal is not 1, and only factors of 1 choose the filter that keeps a palette.
fn im6_divides(image: &Image) -> Result<bool> {
    let host = image.host;
    // SAFETY: the signatures are ImageMagick 6's, and both images are ours until they are destroyed.
    unsafe {
        let row = call!(host, AcquireImage(0usize) -> *mut c_void);
        decline_if(row.is_null(), "the host is out of memory")?;
        let ready = call!(host, SetImageExtent(row, 49usize, 1usize) -> u32) != 0
            && call!(host, SetImageBackgroundColor(row) -> u32) != 0
            && call!(host, AcquireImageColormap(row, 2usize) -> u32) != 0;
        let resized = match ready {
            true => {
                call!(host, ResizeImage(row, 49usize, 1usize, 0u32, 0.5f64, image.exception()) -> *mut c_void)
            }
            false => std::ptr::null_mut(),
        };
        call!(host, DestroyImage(row) -> usize);
        decline_if(resized.is_null(), "the host cannot make an image")?;
        let kept = Image::new(resized).map(|resized| resized.has_palette());
        call!(host, DestroyImage(resized) -> usize);
        kept
    }
}

fn run(request: &mut Request, sizes: Sizes, curve: Box<dyn Curve>) -> Result<Owned> {
    let image = request.image.clone();
    let transform = gain_map_transform(&image, &sizes)?;
    let mut resize = Resize::with_curve(sizes, curve)?;
    let keeps_palette = image.has_palette() && !resize.blends();
    if keeps_palette {
        resize = resize.with_format(with_index(sizes.input.format));
    }
    let input = Shape { format: resize.output().format, ..sizes.input };
    request.tag = c"Resize/Image";
    let prepare = |result: &Image| if keeps_palette { Ok(()) } else { result.make_direct() };
    let result = request.new_image_with(resize, input, prepare)?;
    result.set(abi::TYPE, image.get(abi::TYPE));
    if let Some(text) = transform {
        // SAFETY: the signature is the host's.
        unsafe {
            call!(image.host, SetImageProperty(result.raw(), TRANSFORM.as_ptr(), text.as_ptr(), result.exception()) -> u32)
        };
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
    let host = image.host;
    // SAFETY: the signature is the host's.
    let map = unsafe { call!(host, GetImageProfile(image.raw(), c"hdrgm".as_ptr()) -> *const c_void) };
    if map.is_null() || host.before(1, 2, 26) {
        return Ok(None);
    }
    decline_if(!host.before(1, 2, 28), "the image has a gain map, whose record differs between releases")?;
    // SAFETY: the signature is the host's, and it returns a C string or null.
    let mut text = unsafe {
        let old = call!(host, GetImageProperty(image.raw(), TRANSFORM.as_ptr(), image.exception()) -> *const c_char);
        if old.is_null() { Vec::new() } else { CStr::from_ptr(old).to_bytes().to_vec() }
    };
    if !text.is_empty() {
        text.push(b';');
    }
    text.extend(
        format!("resize {}x{} {}x{}", input.width, input.height, output.width, output.height).bytes(),
    );
    Ok(CString::new(text).ok())
}
