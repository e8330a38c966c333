//! `-equalize`, `-contrast-stretch`, `-normalize` and `-emboss`.

use super::colormap::POSITIONS_6;
use super::geometry::Geometry;
use super::{convolve, grayscale};
use crate::error::{Result, decline_if};
use crate::image::{Sample, Shape};
use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Image, Owned, Policy, Request, Version};
use crate::ops::convolve::{Matrix, matrix};
use crate::ops::histogram::{Levels, Quirks, Tally};
use crate::settings::Precision;
use std::ffi::CStr;
use std::sync::Arc;

const ALL_CHANNELS: Code = Code::new("AllChannels & 0x7ffffff", 0x7ff_ffff, 0x7ff_ffff);
const BLACK: Code = Code::new("IndexChannel", 0x20, ABSENT);
const UPDATE_TRAIT: Code = Code::new("UpdatePixelTrait", ABSENT, 2);
const ALPHA_CHANNEL: Code = Code::new("AlphaPixelChannel", ABSENT, 4);
const GRAY_TYPES: [Code; 3] = [
    Code::new("BilevelType", 1, 1),
    Code::new("GrayscaleType", 2, 2),
    // Its name has "Matte" in ImageMagick 6, and "Alpha" in 7.
    Code::new("GrayscaleType + 1", 3, 3),
];

/// For each component of a colormap entry, the channel whose table it goes through, if any.
type Routes = [Option<usize>; 4];

pub fn equalize(request: &mut Request) -> Result<()> {
    let (image, synced) = (request.image.clone(), request.is_synced());
    let mut shape = request.shape_with_opacity()?;
    if synced && !image.host.is7() {
        shape.format.update = shape.format.all_channels();
    }
    // ImageMagick 7 takes a component's number for a position, and that position's channel for a table.
    // Where that is the palette index, it decides by memory that it never set.
    let routes = routes(&image, &shape, |entry| entry.channel as usize);
    let stray = routes.iter().flatten().any(|&channel| channel >= shape.format.channels);
    decline_if(stray, "the host's result is undefined for a palette that is gray or has alpha")?;
    let mut levels = Levels::equalize(shape, tally(&image, synced)?)?;
    levels.quirks = quirks(&image);
    let levels = Arc::new(levels);
    request.tag = c"Equalize/Image";
    request.rewrite(levels.clone(), shape)?;
    map_colormap(&image, &shape, &levels, routes, true);
    Ok(())
}

pub fn emboss(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let format = request.shape()?.format;
    let width = matrix::optimal_width(radius, sigma, 1, &format)?;
    let entry = |u: f64, v: f64| match u == -v {
        true => Matrix::density(u, v, sigma) * if u == 0.0 { 8.0 } else { -8.0 },
        false => 0.0,
    };
    // Equalizing magnifies any sample that changes its bin.
    request.precision = Precision::Exact;
    let kernel = Matrix::centred(width, width, entry)?.normalised(&format);
    let result = convolve::convolve(request, vec![kernel.into()])?;
    request.policy = Policy::Always;
    request.selection = ALL_CHANNELS.on(result.host) & !abi::SYNC_CHANNELS.on(result.host);
    request.on(&result, equalize)?;
    Ok(result)
}

/// The points that the host passes on for `-normalize`, on the releases where they are known.
pub fn normal_points(request: &Request) -> Result<Option<[f64; 2]>> {
    let (host, shape) = (request.image.host, request.shape()?);
    if !host.before(1, 0, 44) {
        return Ok(Some(Levels::normal_points(&shape)));
    }
    let known = host.is7() || host.version < Version(6, 9, 12, 0);
    Ok(known.then(|| [0.0015, 0.9995].map(|share| shape.pixels() as f64 * share)))
}

/// The points in the text that ImageMagick 6's `ContrastStretchImage` takes.
pub fn written_points(request: &Request, text: &CStr) -> Result<[f64; 2]> {
    let Geometry { values: [black, white, _], percent } = Geometry::parse(request.image.host, text)?;
    let (pixels, range) = (request.shape()?.pixels() as f64, f64::from(request.image.host.range));
    let unit = if percent { range / 100.0 } else { 1.0 };
    let black = black.unwrap_or(0.0) * unit;
    Ok([black, white.map_or(pixels - black, |white| white * unit)])
}

pub fn contrast_stretch(request: &mut Request, points: [f64; 2]) -> Result<()> {
    let image = request.image.clone();
    let (mut shape, mut levels) = plan_stretch(request, points)?;
    request.tag = c"ContrastStretch/Image";
    request.decide(&*levels, shape, true)?;
    let inked =
        !image.host.is7() && shape.format.colours == 4 && request.selection & BLACK.on(image.host) != 0;
    let loses_palette = image.has_palette() && (inked || request.selects_opacity());

    let (mut stand_in, relabel) = gray_stand_in(&image, &shape)?;
    if loses_palette {
        stand_in = Some(stand_in.map_or_else(|| image.detached((0, 0)), Ok)?);
        stand_in.iter().try_for_each(|image| image.make_direct())?;
    }
    if let Some(stand_in) = stand_in {
        request.on(&stand_in, |request| {
            (shape, levels) = plan_stretch(request, points)?;
            request.rewrite(levels.clone(), shape)
        })?;
        image.adopt(&stand_in, relabel);
    } else {
        request.rewrite(levels.clone(), shape)?;
    }
    let routes = routes(&image, &shape, |entry| entry.offset as usize);
    map_colormap(&image, &shape, &levels, routes, !image.host.is7());
    if !image.host.before(1, 0, 44) {
        // The pixels are done, so this is no time to decline. The host ignores a failure here too.
        let _ = record_points(&image, &shape, &levels);
    }
    Ok(())
}

fn plan_stretch(request: &Request, [black, white]: [f64; 2]) -> Result<(Shape, Arc<Levels>)> {
    let (image, host, shape) = (&request.image, request.image.host, request.shape_with_opacity()?);
    let all = ALL_CHANNELS.on(host);
    let shared = if host.is7() { image.get(abi::CHANNEL_MASK) & all == all } else { request.is_synced() };
    let mut levels = Levels::stretch(shape, tally(image, shared)?, black, white)?;
    let overflows = host.is7() && host.sample != Sample::F32 && black >= shape.pixels() as f64;
    decline_if(overflows, "the black point is past the last pixel, which overflows on this host")?;
    let uncounted = u32::from(shared && request.selects_opacity()) << (shape.format.channels - 1);
    levels.quirks = Quirks { uncounted, ..quirks(image) };
    Ok((shape, Arc::new(levels)))
}

/// If the host would relabel the image as gray, a clone to which that has been done, and how.
/// The host's test changes nothing, and stops at the first coloured pixel.
fn gray_stand_in(image: &Image, shape: &Shape) -> Result<(Option<Owned>, Option<Code>)> {
    let host = image.host;
    let is_gray = |kind: u32| GRAY_TYPES.iter().any(|gray| gray.on(host) == kind);
    let sets_gray = host.before(1, 0, 5);
    // `SetImageGray` would only set the type, which lasts in the late releases of ImageMagick 6 alone.
    let type_lasts = !host.is7() && host.version >= Version(6, 9, 13, 0);
    if (image.is(abi::COLORSPACE, abi::GRAY) && !type_lasts)
        || (image.is(abi::COLORSPACE, abi::CMYK) && !sets_gray)
        || (!is_gray(image.get(abi::TYPE)) && starts_with_colour(image, shape)?)
        // SAFETY: the signature is the host's.
        || !is_gray(unsafe { call!(host, IdentifyImageGray(image.raw(), image.exception()) -> u32) })
    {
        return Ok((None, None));
    }
    let clone = image.detached((0, 0))?;
    // SAFETY: the signature is the host's.
    if sets_gray && unsafe { call!(host, SetImageGray(clone.raw(), clone.exception()) -> u32) } == 0 {
        return Ok((None, None));
    }
    let relabel = (!clone.is(abi::COLORSPACE, abi::GRAY)).then_some(abi::GRAY);
    clone.relabel(abi::GRAY)?;
    Ok((Some(clone), relabel))
}

/// Whether the first row shows that the host's test would fail. That test wakes the OpenMP threads,
/// which then spin on the cores that our copies need.
fn starts_with_colour(image: &Image, shape: &Shape) -> Result<bool> {
    let is_coloured = |pixel: &[f32]| pixel.windows(2).any(|pair| (pair[0] - pair[1]).abs() >= 1.0);
    let first_row = Shape { height: 1, ..*shape };
    Ok(!image.every_pixel(&first_row, |pixel| !is_coloured(&pixel[..shape.format.colours.min(3)]))?)
}

fn tally(image: &Image, shared: bool) -> Result<Tally> {
    Ok(if shared { Tally::Shared(grayscale::own_intensity(image)?) } else { Tally::PerChannel })
}

fn quirks(image: &Image) -> Quirks {
    let is6 = !image.host.is7();
    Quirks { rounds_in_double: is6, divides: is6, small_tables: is6, uncounted: 0 }
}

/// `position` picks ImageMagick 7's table from a component's entry in the channel map.
fn routes(image: &Image, shape: &Shape, position: impl Fn(abi::ChannelMap) -> usize) -> Routes {
    let (host, format) = (image.host, &shape.format);
    if !image.has_palette() {
        return [None; 4];
    }
    if !host.is7() {
        let [red, green, blue, _] = POSITIONS_6;
        return [red, green, blue, format.channels - 1].map(|c| (format.update >> c & 1 != 0).then_some(c));
    }
    [0, 1, 2, ALPHA_CHANNEL.on(host)].map(|component| {
        // SAFETY: the image has a shape, so it has a map, with an entry for every channel.
        let entry = unsafe { image.get(abi::CHANNEL_MAP).add(component as usize).read() };
        (entry.traits & UPDATE_TRAIT.on(host) != 0).then(|| position(entry))
    })
}

/// With `only_effective`, components are left alone where their channel is.
fn map_colormap(image: &Image, shape: &Shape, levels: &Levels, routes: Routes, only_effective: bool) {
    let routes = routes.map(|route| route.filter(|&c| !only_effective || levels.finding(c).has_effect()));
    image.edit_colormap(&shape.format, |entry| {
        std::array::from_fn(|i| routes[i].map_or(entry[i], |channel| levels.map(channel, entry[i])))
    });
}

/// Sets the property that gives the intensities of the black and white points.
fn record_points(image: &Image, shape: &Shape, levels: &Levels) -> Result<()> {
    let host = image.host;
    let percentage = |end: usize| {
        let sample = |c: usize| match (levels.finding(c).points[end], host.sample) {
            (point, Sample::U8) => vec![point as u8],
            (point, Sample::U16) => (point as u16).to_ne_bytes().into(),
            (point, Sample::F32) => (point as f32).to_ne_bytes().into(),
        };
        let mut pixel = [0u32; 8];
        let bytes: Vec<u8> = (0..shape.format.channels).flat_map(sample).collect();
        // SAFETY: the bytes fit the aligned pixel, and the signature is the host's.
        let intensity = unsafe {
            pixel.as_mut_ptr().cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            call!(host, GetPixelIntensity(image.raw(), pixel.as_ptr()) -> f64)
        };
        Ok::<_, crate::error::Error>(100.0 * (1.0 / f64::from(host.range)) * intensity)
    };
    // SAFETY: the signatures are the host's, and the pattern takes two doubles.
    unsafe {
        let text = host.format(c"%gx%g%%", [percentage(0)?, percentage(1)?, 0.0, 0.0])?;
        let name = c"histogram:contrast-stretch".as_ptr();
        call!(host, SetImageProperty(image.raw(), name, text.as_ptr(), image.exception()) -> u32);
    }
    Ok(())
}
