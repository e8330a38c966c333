//! The functions that prepare an image and then call the quantizer: `SetImageType`, `PosterizeImage` and
//! `CompressImageColormap`.
//!
//! An ordinary host gets these calls itself, and we answer its inner ones. But `-Bsymbolic` hides those. There we *unfold* the
//! outer call: we make its inner calls ourselves, and each of them runs or declines on its own. On ImageMagick 6, posterizing
//! a large image is always unfolded, since its first step is slow.
//!
//! Under `-Bsymbolic`, the quantizer's calls from elsewhere in MagickCore stay the host's: those of `fax:`, and those
//! of any coder that is not a module of its own.

use super::behaviours::{Behaviour, Behaviours};
use super::call::{self, Call, Operations, PALETTE, PALETTE_ALPHA, PALETTE_BILEVEL_ALPHA, TRANSPARENT};
use super::recipe::{FULL_DEPTH, colormap_room};
use super::steps::{bands, changing};
use crate::magick::{Access, Image, Options, Owned, abi};
use base::error::{Reason, Result, decline_if};
use base::lock;
use process::threads;
use quantize::{Area, Layout, Method, Rounding};
use std::sync::Mutex;

/// The pixels that a thread rounds to their levels at a time, and the nanoseconds for one sample.
const PIECE: usize = 1 << 14;
const SAMPLE_TIME: f64 = 1.0;

/// Whether `SetImageType` has a palette to make.
pub(super) fn makes_palette(image: &Image, kind: u32) -> bool {
    kind != PALETTE.on(image.host) || !has_small_palette(image)
}

pub(super) fn is_palette_type(kind: u32) -> bool {
    [abi::BILEVEL_TYPE, PALETTE, PALETTE_ALPHA, PALETTE_BILEVEL_ALPHA]
        .iter()
        .any(|code| code.in_both() == kind as usize)
}

pub(super) fn has_small_palette(image: &Image) -> bool {
    image.has_palette() && image.get(abi::COLORS) <= 256
}

pub(super) struct Unfolding<'a> {
    pub behaviours: Behaviours,
    pub operations: Operations,
    /// Makes a call of the quantizer, and says whether that has succeeded.
    pub inner: &'a dyn Fn(&Image, &Call) -> bool,
}

impl Unfolding<'_> {
    /// What the host's function would return.
    pub fn make(&self, image: &Image, call: &Call) -> Result<bool> {
        match *call {
            Call::SetType(kind) => changing(|| self.set_type(image, kind)),
            Call::Posterize { levels, channels, options } => self.posterize(image, levels, channels, options),
            _ => {
                let colours = image.get(abi::COLORS);
                Ok((self.inner)(
                    image,
                    &Call::Quantize(Options {
                        colours,
                        depth: FULL_DEPTH,
                        ..Options::new(Method::Riemersma)
                    }),
                ))
            }
        }
    }

    fn set_type(&self, image: &Image, kind: u32) -> Result<bool> {
        let (host, has, mut options) = (image.host, |it| self.behaviours.has(it), image.options_for_type());
        let is = |code: abi::Code| kind == code.on(host);
        let (space, is_there) = match is(abi::BILEVEL_TYPE) {
            true if has(Behaviour::BilevelGoesByType) => {
                (abi::GRAY, call::is_gray_type(image, image.get(abi::TYPE)))
            }
            true => (abi::GRAY, image.is_gray()),
            false => (abi::SRGB, call::is_kind_of_rgb(image)),
        };
        let mut has_succeeded = is_there && has(Behaviour::TypeKeepsColourspace)
            || self.operations.convert(image, space.on(host));
        let keeps_alpha = !is(abi::BILEVEL_TYPE) && !is(PALETTE);
        if keeps_alpha && !image.has_alpha() {
            image.add_alpha()?;
        }
        if is(abi::BILEVEL_TYPE) {
            self.operations.normalize(image);
            if has(Behaviour::BilevelHasThreshold) {
                self.operations.threshold(image);
            }
            (options.colours, options.space) = (2, Some(abi::GRAY.on(host)));
        } else if is(PALETTE_BILEVEL_ALPHA) {
            self.operations.threshold_alpha(image)?;
        } else if is(PALETTE_ALPHA) && has(Behaviour::AlphaHasOwnSpace) {
            options.space = Some(TRANSPARENT.on(host));
        }
        if makes_palette(image, kind) {
            has_succeeded = (self.inner)(image, &Call::Quantize(options));
        }
        if !keeps_alpha {
            image.set(image.alpha_field(), 0);
        }
        if has_succeeded {
            image.set(abi::TYPE, kind);
        }
        Ok(has_succeeded)
    }

    fn posterize(&self, image: &Image, levels: usize, channels: u32, options: Options) -> Result<bool> {
        decline_if(!(1..=65536).contains(&levels), Reason::PosterizeLevels)?;
        let is_remapped = options.method != Method::None && (2..=16).contains(&levels);
        if is_remapped && self.behaviours.has(Behaviour::PosterizesByRemapping) {
            let palette = every_combination(image, levels)?;
            (self.inner)(image, &Call::Remap(options, palette.clone()));
            return Ok(true);
        }
        changing(|| round_to_levels(image, levels, channels))?;
        let depth = if self.behaviours.has(Behaviour::PosterizesAtFullDepth) { FULL_DEPTH } else { 0 };
        Ok((self.inner)(
            image,
            &Call::Quantize(Options {
                colours: levels.pow(3).min(colormap_room(image.host)),
                depth,
                ..options
            }),
        ))
    }
}

/// A row with a pixel for each combination of levels.
fn every_combination(image: &Image, levels: usize) -> Result<Owned> {
    let format = image.shape(0)?.format;
    // The host would leave the other channels unset.
    decline_if(format.update != format.all_channels(), Reason::QuantizeUndefined)?;
    let row = image.direct_clone((levels.pow(format.channels as u32), 1))?;
    let step = f64::from(image.host.range) / (levels - 1) as f64;
    row.paint(&row.shape(0)?, |x, _, channel| step * (x / levels.pow(channel as u32) % levels) as f64)?;
    Ok(row)
}

fn round_to_levels(image: &Image, levels: usize, channels: u32) -> Result<()> {
    let (format, scale, steps) = (image.shape(channels)?.format, image.scale(), (levels - 1) as f64);
    let round = |sample: f64| {
        let level = 1.0 / scale.range * sample * steps;
        let nearest = if level - level.floor() < level.ceil() - level { level.floor() } else { level.ceil() };
        scale.stored(scale.range * nearest / steps.max(1.0))
    };
    // A table pays only if it is smaller than the image.
    let entries = Some(colormap_room(image.host) as u32)
        .filter(|&entries| (entries as usize) < image.size().0 * image.size().1);
    let table: Vec<_> = (0..entries.unwrap_or(0)).map(|sample| round(sample.into())).collect();
    let look_up = |sample: f64| {
        table
            .get(sample as usize)
            .filter(|_| sample as u32 as f64 == sample)
            .copied()
            .unwrap_or_else(|| round(sample))
    };
    let covers_all = scale.rounding == Rounding::Whole && table.len() as f64 > scale.range;
    let whole_table = covers_all.then(|| table.iter().map(|&level| level as u16).collect::<Vec<_>>());
    let is_selected = |channel: usize| format.update >> channel & 1 != 0;
    // ImageMagick 6 keeps black, its fourth channel, in a plane of its own.
    let black = (!image.host.is7() && format.colours == 4).then_some(3);
    let in_pixels = (0..format.channels).filter(|&channel| Some(channel) != black);
    let places: Vec<_> =
        in_pixels.enumerate().filter(|&(_, channel)| is_selected(channel)).map(|place| place.0).collect();

    image.touch()?;
    let routes = image.colormap_routes(&format, |_| 0);
    image.edit_colormap(&format, |entry| {
        std::array::from_fn(|c| routes[c].map_or(entry[c], |_| round(entry[c])))
    });
    let change = |area: &Area| {
        let lent = image.lend(area, Access::Update)?;
        let layout = lent.layout;
        lent.change(|[samples, plane]| {
            let time = SAMPLE_TIME * (area.pixels() * places.len()) as f64;
            let pieces = samples.chunks_mut(PIECE * layout.pitch * layout.sample_bytes());
            let pieces: Vec<_> = pieces.map(Mutex::new).collect();
            threads::share_out(
                0..pieces.len(),
                threads::for_work(time, image.host.thread_limit()),
                |piece| match &whole_table {
                    Some(table) => layout.look_up(&mut lock(&pieces[piece]), &places, table),
                    None => layout.edit(&mut lock(&pieces[piece]), &places, look_up),
                },
            );
            if black.is_some_and(is_selected) {
                Layout { pitch: 1, ..layout }.edit(plane, &[0], look_up);
            }
        })
    };
    bands(image).iter().try_for_each(change)
}
