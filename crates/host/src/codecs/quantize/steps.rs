//! Quantizing and remapping, with the host's side effects in the host's order.
//!
//! Some reasons to decline show only once the tree is made. If an image has to be converted for that, a call that could
//! meet one declines beforehand. The exception is a conversion that itself gives a NaN.

use super::behaviours::{Behaviour, Behaviours};
use super::call::{Call, Operations, is_gray_type, is_kind_of_rgb};
use super::recipe::{self, FULL_DEPTH, Recipe};
use super::{grays, look_ahead};
use crate::codecs::gate;
use crate::magick::{Access, Image, Lent, Options, abi};
use base::error::{Kind, Reason, Result, decline_if};
use base::panics;
use process::threads;
use quantize::{Area, Colour, Limits, Mapper, Palette, Pixels, Tree};
use std::cell::Cell;

/// The pixels of an area. An image on disk has each area copied.
const AREA_PIXELS: usize = 1 << 19;
const COPIED_PIXELS: usize = 1 << 18;

/// The nanoseconds that a pixel takes, in the steps that threads can share: measuring it for the tree, a search with no
/// dither, and storing the result.
const MEASURE_TIME: f64 = 10.0;
const SEARCH_TIME: f64 = 20.0;
const PAINT_TIME: f64 = 1.0;

/// One call.
pub(super) struct Steps {
    options: Options,
    behaviours: Behaviours,
    operations: Operations,
    areas: Cell<usize>,
}

/// Chooses the indices of an area.
type Choose<'a> = dyn FnMut(&Area, &Pixels<'_>, &mut [u16]) + 'a;

fn area_pixels(image: &Image) -> usize {
    match image.is_on_disk() {
        _ if gate::is_finely_cut() => 300,
        true => COPIED_PIXELS,
        false => AREA_PIXELS,
    }
}

pub(super) fn bands(image: &Image) -> Vec<Area> {
    Area::bands(image.size(), area_pixels(image))
}

/// Runs work after which the host could not start afresh.
pub(super) fn changing<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::catch(work).map_err(|error| error.with_kind(Kind::Unfinished))
}

impl Steps {
    pub fn new(options: Options, behaviours: Behaviours, operations: Operations) -> Self {
        Self { options, behaviours, operations, areas: Cell::new(0) }
    }

    pub fn make(&mut self, image: &Image, call: &Call) -> Result<()> {
        match (call, call.palette()) {
            (_, Some(palette)) => self.remap(&call.images(image), palette),
            (Call::QuantizeList(_), _) => self.quantize_list(&call.images(image)),
            _ => self.quantize(image),
        }
    }

    /// The areas that it has stored.
    pub fn areas(&self) -> usize {
        self.areas.get()
    }

    fn quantize(&self, image: &Image) -> Result<()> {
        let (options, gray) = (&self.options, abi::GRAY.on(image.host));
        let (is_gray, is_indexed) = self.find_gray(image);
        let is_converted = is_indexed && !image.is(abi::TYPE, abi::GRAYSCALE_TYPE);
        // A further conversion goes by the palette of levels. An image's type can be gray although its colourspace is not.
        let needs_levels = is_indexed
            && match options.space {
                Some(space) => space != if is_converted { gray } else { image.get(abi::COLORSPACE) },
                None => !is_converted && !is_kind_of_rgb(image),
            };
        decline_if(needs_levels && image.has_alpha(), Reason::QuantizeGrayAlpha)?;
        let recipe = Recipe::new(image, options, self.behaviours, is_gray)?;
        if is_converted {
            self.operations.convert(image, gray);
        }
        if needs_levels {
            changing(|| grays::index(image, &bands(image)))?;
        }
        if !is_gray && let Some(frame) = look_ahead::take(image, options, self.behaviours, &recipe) {
            let copy =
                &mut |_: &Area, _: &Pixels<'_>, indices: &mut [u16]| indices.copy_from_slice(&frame.indices);
            let whole = Area::bands(image.size(), usize::MAX);
            return changing(|| self.assign(image, (&frame.entries, recipe.has_alpha), &whole, copy));
        }
        let mut tree = Tree::new(image.scale(), recipe.limits);
        self.classify(image, &mut tree)?;
        let (palette, dither) = recipe.finish(tree)?;
        if is_indexed && !needs_levels {
            changing(|| grays::mark(image))?;
        }
        self.map(image, &palette, &mut Mapper::new(&palette), dither)
    }

    /// Whether the image counts as gray, and whether the host first gives it a palette of its levels. Older releases
    /// relabel it as they look.
    fn find_gray(&self, image: &Image) -> (bool, bool) {
        if self.behaviours.has(Behaviour::ConvertsGrays) {
            let is_gray = is_gray_type(image, image.identify_gray());
            return (is_gray, is_gray);
        }
        let is_gray = (!image.has_alpha() || self.options.depth == 0) && image.set_gray();
        (is_gray, is_gray && !image.has_alpha())
    }

    fn quantize_list(&self, images: &[Image]) -> Result<()> {
        let host = images[0].host;
        let loses_alpha = images.windows(2).any(|pair| pair[0].has_alpha() && !pair[1].has_alpha());
        let is_converted = images.iter().any(|image| self.space_to_count_in(image).is_some());
        decline_if(loses_alpha && is_converted, Reason::QuantizeUndefined)?;
        let mut tree = Tree::new(images[0].scale(), recipe::limits(host, &self.options, self.behaviours));
        images.iter().try_for_each(|image| self.classify(image, &mut tree))?;
        tree.reduce()?;
        self.map_all(images, &tree.into_palette(recipe::colormap(host, self.behaviours))?)
    }

    fn remap(&mut self, images: &[Image], colours: &Image) -> Result<()> {
        if self.behaviours.has(Behaviour::RemapsInPaletteSpace) {
            self.options.space = Some(colours.get(abi::COLORSPACE)).filter(|&space| space != 0);
        }
        // No smaller image has too many colours or nodes.
        let is_large = colours.size().0 * colours.size().1 > recipe::colormap_room(colours.host).min(1 << 15);
        decline_if(is_large && self.space_to_count_in(colours).is_some(), Reason::QuantizePaletteTooLarge)?;
        let limits = Limits { colours: self.options.colours, depth: FULL_DEPTH, spares_nodes: false };
        let mut tree = Tree::new(colours.scale(), limits);
        self.classify(colours, &mut tree)?;
        // Releases differ on what they then keep.
        decline_if(tree.has_overflowed(), Reason::QuantizePaletteTooLarge)?;
        self.options.colours = tree.colours();
        self.map_all(images, &tree.into_palette(recipe::colormap(colours.host, self.behaviours))?)
    }

    fn lend<'a>(&self, image: &'a Image, area: &Area, access: Access) -> Result<Lent<'a>> {
        let mut lent = image.lend(area, access)?;
        lent.layout.joins_transparent = self.behaviours.has(Behaviour::JoinsTransparent);
        Ok(lent)
    }

    /// The colourspace that an image has to be converted to before its colours are counted. The tree has no component for
    /// black.
    fn space_to_count_in(&self, image: &Image) -> Option<u32> {
        match self.options.space {
            space if space.unwrap_or(0) == image.get(abi::COLORSPACE) => None,
            Some(space) if space != abi::CMYK.on(image.host) => Some(space),
            _ => (!is_kind_of_rgb(image)).then(|| abi::SRGB.on(image.host)),
        }
    }

    fn classify(&self, image: &Image, tree: &mut Tree) -> Result<()> {
        tree.begin(recipe::alpha_counts(image, &self.options));
        if let Some(space) = self.space_to_count_in(image) {
            self.operations.convert(image, space);
        }
        for area in bands(image) {
            let threads = gate::threads_for(image.host, MEASURE_TIME * area.pixels() as f64);
            tree.add(&self.lend(image, &area, Access::Read)?.pixels(), threads::on_idle_cores(threads))?;
        }
        // Some conversions leave the image with another label than was asked for.
        if self.options.space.is_some() && self.space_to_count_in(image) == self.options.space {
            self.operations.convert(image, abi::SRGB.on(image.host));
        }
        Ok(())
    }

    fn map_all(&self, images: &[Image], palette: &Palette) -> Result<()> {
        let dithers = images.iter().map(|image| recipe::dither(image, &self.options, self.behaviours));
        let mut mapper = Mapper::new(palette);
        let mut pairs = images.iter().zip(dithers.collect::<Result<Vec<_>>>()?);
        pairs.try_for_each(|(image, dither)| self.map(image, palette, &mut mapper, dither))
    }

    fn map(
        &self,
        image: &Image,
        palette: &Palette,
        mapper: &mut Mapper<'_>,
        dither: quantize::Dither,
    ) -> Result<()> {
        let areas = mapper.begin(image.size(), dither, area_pixels(image));
        let choose = &mut |area: &Area, pixels: &Pixels<'_>, indices: &mut [u16]| {
            mapper.map(area, pixels, indices, || {
                gate::threads_for(image.host, SEARCH_TIME * area.pixels() as f64)
            })
        };
        changing(|| self.assign(image, (palette.entries(), palette.has_alpha()), &areas, choose))
    }

    /// Gives the image a palette of these entries, in whose choice alpha may have counted.
    fn assign(
        &self,
        image: &Image,
        (entries, has_alpha): (&[Colour], bool),
        areas: &[Area],
        choose: &mut Choose<'_>,
    ) -> Result<()> {
        let (host, Options { space, measures_error, .. }) = (image.host, self.options);
        let (first_space, was_rgb) = (image.get(abi::COLORSPACE), is_kind_of_rgb(image));
        if let Some(space) = space.filter(|&space| space != first_space) {
            self.operations.convert(image, space);
        }
        // A coder may count on the room that the host leaves, up to a byte's worth.
        image.replace_colormap(entries, self.options.colours.min(256))?;
        let mut last_entries = entries.to_vec();
        if recipe::is_bilevel(host, &self.options) {
            grays::make_bilevel(image, &mut last_entries, self.behaviours);
        }
        // To measure the error, the host needs the old colours beside the new indices.
        let components = if measures_error { 0 } else { 3 + usize::from(has_alpha || image.has_alpha()) };
        // This may move the pixels, even to disk.
        image.touch()?;
        let mut indices = Vec::new();
        for area in areas {
            let lent = self.lend(image, area, Access::Update)?;
            indices.resize(area.pixels(), 0);
            choose(area, &lent.pixels(), &mut indices);
            let (layout, widths) = (lent.layout, (lent.stride, area.width));
            let threads = gate::threads_for(host, PAINT_TIME * area.pixels() as f64);
            lent.change(|parts| layout.paint(parts, widths, &indices, (&last_entries, components), threads))?;
        }
        self.areas.set(self.areas.get() + areas.len());
        if measures_error {
            image.measure_palette_error()?;
        }
        image.set_entries(last_entries.into_iter());
        // We have not stored a black.
        if measures_error || image.is(abi::COLORSPACE, abi::CMYK) {
            image.refresh_from_colormap()?;
        }
        if space.is_some() && !was_rgb {
            self.operations.convert(image, first_space);
        }
        Ok(())
    }
}
