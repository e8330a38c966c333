//! `-contrast-stretch` and `-normalize`.

use super::histogram::{effective, found_levels, map_colormap, tally};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::host_call::HostCall;
use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Host, Image};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Channels, Exception, PixelCount};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::Work;
use plans::findings::FoundLevels;
use plans::image::{Sample, Shape};
use plans::ops::tone::histogram::{Levels, Tally};
use std::cell::Cell;
use std::ffi::{CStr, CString};

const BLACK: Code = Code::new("IndexChannel", 0x20, ABSENT);

pub static CONTRAST_STRETCH: Descriptor = Descriptor {
    name: "contrast-stretch",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"ContrastStretch/Image"],
    hooks: &[
        Hook::each(
            c"ContrastStretchImage",
            signature!(|request, points: CString| stretch_by_text(request, &points)),
            signature!(|request, black: PixelCount, white: PixelCount, _: Exception| contrast_stretch(
                request,
                [black.0, white.0]
            )),
        ),
        Hook::six(
            c"ContrastStretchImageChannel",
            signature!(|request, _: Channels, black: PixelCount, white: PixelCount| contrast_stretch(
                request,
                [black.0, white.0]
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("contrast_stretch", Usage::Filter)],
    samples: &[SampleCall::new("contrast-stretch", "-contrast-stretch 2%x1%", usual_stretch)],
    ..Descriptor::USUAL
};

const ASKING_TIME: f64 = 3e6;

pub static NORMALIZE: Descriptor = Descriptor {
    name: "normalize",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"ContrastStretch/Image"],
    hooks: &[
        Hook::each(
            c"NormalizeImage",
            signature!(|request| normalize(request)),
            signature!(|request, _: Exception| normalize(request)),
        ),
        Hook::six(c"NormalizeImageChannel", signature!(|request, _: Channels| normalize(request))),
    ],
    samples: &[SampleCall::new("normalize", "-normalize", usual_stretch)],
    ..Descriptor::USUAL
};

fn usual_stretch(shape: Shape, quirks: Quirks) -> Result<Work> {
    Ok(Levels::stretch(shape, Tally::usual(&shape), Levels::normal_points(&shape, false), quirks)?.into())
}

fn normalize(request: &mut Request) -> Result<()> {
    // Asking how much the host clips takes as long as its whole call on a small image, so that comes after the decision.
    request.preparation += ASKING_TIME;
    let likely = plan(request, Levels::normal_points(&request.shape()?, false))?;
    request.decide(&likely, true)?;
    let points = Levels::normal_points(&request.shape()?, request.image.normalize_clips_little()?);
    contrast_stretch(request, points)
}

/// ImageMagick 6's `ContrastStretchImage`, which takes its points as text.
fn stretch_by_text(request: &mut Request, text: &CStr) -> Result<()> {
    let geometry = request.image.host.parse_geometry(text);
    let (pixels, range) = (request.shape()?.pixels() as f64, f64::from(request.image.host.range));
    let unit = if geometry.percent { range / 100.0 } else { 1.0 };
    let black = geometry.values[0].unwrap_or(0.0) * unit;
    contrast_stretch(request, [black, geometry.values[1].map_or(pixels - black, |white| white * unit)])
}

/// The call of the host's function that does what [`contrast_stretch`] does.
pub fn host_call(host: &Host, points: [f64; 2]) -> HostCall {
    match host.quirks.channels_are_an_argument {
        true => {
            HostCall::new(c"ContrastStretchImageChannel", &[abi::DEFAULT_CHANNELS.on(host) as usize], &points)
        }
        false => HostCall::new(c"ContrastStretchImage", &[], &points),
    }
}

/// The points are counts of pixels, as for [`Levels::stretch`].
pub fn contrast_stretch(request: &mut Request, points: [f64; 2]) -> Result<()> {
    let (image, quirks) = (request.image.clone(), request.quirks());
    let work = plan(request, points)?;
    let mut shape = work.output();
    request.decide(&work, true)?;
    let selects_black = quirks.channels_are_an_argument
        && shape.format.colours == 4
        && request.selection & BLACK.on(image.host) != 0;
    let loses_palette = image.has_palette() && (selects_black || request.selects_opacity());

    let gray_type = gray_type(&image, &shape)?;
    let relabel = gray_type.and(Some(abi::GRAY)).filter(|&gray| !image.is(abi::COLORSPACE, gray));
    if relabel.is_some() || loses_palette {
        // The host changes the image's layout, which could fail half-way. So that is done to a clone.
        let keeps_primaries = Cell::new(false);
        let make_gray = |clone: &Image| {
            if gray_type.is_some() && quirks.stretch_calls_set_image_gray {
                clone.set_gray();
                keeps_primaries.set(clone.is(abi::COLORSPACE, abi::GRAY));
            }
            gray_type.map_or(Ok(()), |_| clone.relabel(abi::GRAY))
        };
        let drop_palette = |clone: &Image| if loses_palette { clone.make_direct() } else { Ok(()) };
        let clone = request.relabelled(&[&make_gray, &drop_palette])?;
        request.on(&clone, |request| {
            let work = plan(request, points)?;
            shape = work.output();
            request.rewrite(work)
        })?;
        request.adopt(clone, relabel.filter(|_| !keeps_primaries.get()));
    } else {
        let before = image.get(abi::TYPE);
        image.set(abi::TYPE, gray_type.unwrap_or(before));
        request.rewrite(work).inspect_err(|_| image.set(abi::TYPE, before))?;
    }

    let (levels, routes) =
        (found_levels(request), image.colormap_routes(&shape.format, |entry| entry.offset as usize));
    let routes = if quirks.stretch_maps_the_whole_colormap { routes } else { effective(routes, levels) };
    map_colormap(&image, &shape.format, levels, routes);
    if quirks.stretch_records_its_points {
        record_points(&image, levels);
    }
    Ok(())
}

fn plan(request: &mut Request, points: [f64; 2]) -> Result<Work> {
    let (quirks, shape) = (request.quirks(), request.shape_with_opacity()?);
    let shared = request.treats_channels_together();
    let mut levels = Levels::stretch(shape, tally(request, shared)?, points, quirks)?;
    let overflows = quirks.stretch_may_overflow
        && shape.format.sample != Sample::F32
        && points[0] >= shape.pixels() as f64;
    decline_if(overflows, Reason::BlackPointOverflows)?;
    levels.uncounted = u32::from(shared && request.selects_opacity()) << (shape.format.channels - 1);
    Ok(levels.into())
}

/// The type that the host finds, if it would mark the image as gray.
fn gray_type(image: &Image, shape: &Shape) -> Result<Option<u32>> {
    let host = image.host;
    let is_gray = |kind: u32| abi::GRAY_TYPES.iter().any(|gray| gray.on(host) == kind);
    let sets_gray = host.quirks.stretch_calls_set_image_gray;
    // For an image that is gray already, `SetImageGray` would only set the type.
    let type_stays =
        !host.quirks.stretch_keeps_the_gray_type && (!sets_gray || is_gray(image.get(abi::TYPE)));
    if (image.is(abi::COLORSPACE, abi::GRAY) && type_stays)
        || (image.is(abi::COLORSPACE, abi::CMYK) && !sets_gray)
        || (!is_gray(image.get(abi::TYPE)) && starts_with_colour(image, shape)?)
    {
        return Ok(None);
    }
    // A setting can forbid marking the image as gray, whatever its pixels are. A probe shows whether one does.
    let kind = Some(image.identify_gray()).filter(|&kind| is_gray(kind));
    Ok(if kind.is_some() && sets_gray && !image.painted_probe((1, 1), |_, _| 0.0)?.set_gray() {
        None
    } else {
        kind
    })
}

/// Whether the first row shows that the host's test would fail. That test wakes the OpenMP threads,
/// which then spin on the cores that our copies need.
fn starts_with_colour(image: &Image, shape: &Shape) -> Result<bool> {
    let is_coloured = |pixel: &[f32]| pixel.windows(2).any(|pair| (pair[0] - pair[1]).abs() >= 1.0);
    let first_row = Shape { height: 1, ..*shape };
    Ok(!image.every_pixel(&first_row, |pixel| !is_coloured(&pixel[..shape.format.colours.min(3)]))?)
}

/// Sets the property that gives the intensities of the black and white points.
fn record_points(image: &Image, levels: &FoundLevels) {
    let [black, white] = [0, 1].map(|end| {
        let intensity = image.intensity_of(levels.channels.iter().map(|channel| channel.points[end] as f64));
        image.host.format_number(100.0 * (1.0 / f64::from(image.host.range)) * intensity, 6)
    });
    image.set_property(
        c"histogram:contrast-stretch",
        &CString::new(format!("{black}x{white}%")).unwrap_or_default(),
    );
}
