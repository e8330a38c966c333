//! The colormap of a palette image, which some operations change along with the pixels.

use super::abi::{self, ABSENT, Code};
use super::image::Image;
use base::error::Result;
use plans::image::{Alpha, Format, Sample, Shape};
use plans::ops::colour::hue::Colour;

const ENTRY_BYTES: Code = Code::new("sizeof(PixelInfo)", ABSENT, 88);
const OFFSETS: [Code; 4] = [
    Code::new("offsetof(PixelInfo, red)", ABSENT, 40),
    Code::new("offsetof(PixelInfo, green)", ABSENT, 48),
    Code::new("offsetof(PixelInfo, blue)", ABSENT, 56),
    Code::new("offsetof(PixelInfo, alpha)", ABSENT, 72),
];

/// Where ImageMagick 6 has the components of an [`Entry`], in an entry and in a pixel.
const POSITIONS_6: [usize; 4] = [2, 1, 0, 3];

/// Red, green, blue, and alpha or opacity.
type Entry = [f64; 4];

/// For each component of an [`Entry`], the channel whose table it goes through, if any.
pub type Routes = [Option<usize>; 4];

const UPDATE_TRAIT: Code = Code::new("UpdatePixelTrait", ABSENT, 2);

impl Image {
    /// Where each entry's components lie. There are none unless the image is PseudoClass.
    fn colormap_places(&self) -> impl Iterator<Item = [*mut u8; 4]> {
        let (host, start, bytes) = (self.host, self.get(abi::COLORMAP), self.host.sample.bytes());
        let count = if self.has_palette() && !start.is_null() { self.get(abi::COLORS) } else { 0 };
        let (size, offsets) = match host.is7() {
            true => (ENTRY_BYTES.on(host) as usize, OFFSETS.map(|offset| offset.on(host) as usize)),
            false => (4 * bytes, POSITIONS_6.map(|position| position * bytes)),
        };
        (0..count).map(move |i| offsets.map(|offset| start.wrapping_add(i * size + offset)))
    }

    pub(crate) fn colormap(&self) -> Vec<Entry> {
        // SAFETY: the colormap has `colors` entries: of doubles in ImageMagick 7, and of samples in 6.
        let read = |place: *mut u8| unsafe {
            match self.host.sample {
                _ if self.host.is7() => place.cast::<f64>().read(),
                Sample::U8 => place.read().into(),
                Sample::U16 => place.cast::<u16>().read().into(),
                Sample::F32 => place.cast::<f32>().read().into(),
            }
        };
        self.colormap_places().map(|places| places.map(read)).collect()
    }

    /// Changes each entry, if this is a palette image. ImageMagick 6 stores the results as samples.
    pub fn edit_colormap(&self, format: &Format, edit: impl Fn(Entry) -> Entry) {
        self.set_colormap(format, self.colormap().into_iter().map(edit));
    }

    /// Makes this a palette image with these entries, and with room for at least `room`. Its indices have yet to be set.
    pub(crate) fn replace_colormap(&self, entries: &[Entry], room: usize) -> Result<()> {
        let acquire = self.host.functions.AcquireImageColormap;
        // SAFETY: the image is the host's.
        super::image::allocated(unsafe { acquire(self.raw(), room.max(entries.len()), self.exception()) })?;
        self.set(abi::COLORS, entries.len());
        self.set_entries(entries.iter().copied());
        Ok(())
    }

    /// Copies the entries of a clone's colormap.
    pub(super) fn take_colormap_of(&self, clone: &Image) {
        self.set_entries(clone.colormap().into_iter());
    }

    pub(crate) fn set_entries(&self, entries: impl Iterator<Item = Entry>) {
        self.set_colormap(&Format::new(self.host.sample, self.host.range, 1, false), entries);
    }

    fn set_colormap(&self, format: &Format, entries: impl Iterator<Item = Entry>) {
        for (places, entry) in self.colormap_places().zip(entries) {
            for (place, value) in places.into_iter().zip(entry) {
                // SAFETY: as for reading, and an in-place operation may change its image.
                unsafe {
                    match self.host.sample {
                        _ if self.host.is7() => place.cast::<f64>().write(value),
                        Sample::U8 => place.write(format.stored(value) as u8),
                        Sample::U16 => place.cast::<u16>().write(format.stored(value) as u16),
                        Sample::F32 => place.cast::<f32>().write(value as f32),
                    }
                }
            }
        }
    }

    /// [`Self::edit_colormap`] for an operation that leaves alpha alone.
    pub fn recolour_colormap(&self, format: &Format, recolour: impl Fn(Colour) -> Colour) {
        self.edit_colormap(format, |[red, green, blue, alpha]| {
            let [red, green, blue] = recolour([red, green, blue]);
            [red, green, blue, alpha]
        });
    }

    /// The channels that an operation on an image of `format` sends the colormap's components through.
    /// In ImageMagick 7, `position` picks a channel from the component's entry in the channel map.
    pub fn colormap_routes(&self, format: &Format, position: impl Fn(abi::ChannelMap) -> usize) -> Routes {
        if !self.has_palette() {
            return [None; 4];
        }
        if !self.host.is7() {
            let [red, green, blue, _] = POSITIONS_6;
            return [red, green, blue, format.channels - 1]
                .map(|c| (format.update >> c & 1 != 0).then_some(c));
        }
        [0, 1, 2, abi::ALPHA_CHANNEL.on(self.host)].map(|component| {
            // SAFETY: an image has a map, with an entry for every channel that the host knows.
            let entry = unsafe { self.get(abi::CHANNEL_MAP).add(component as usize).read() };
            (entry.traits & UPDATE_TRAIT.on(self.host) != 0).then(|| position(entry))
        })
    }

    /// Whether this is a palette image in which every pixel has the colour of its entry.
    pub fn agrees_with_colormap(&self, shape: &Shape) -> Result<bool> {
        let (format, colormap) = (shape.format, self.colormap());
        if colormap.is_empty() {
            return Ok(false);
        }
        let indexed =
            Format { channels: format.colours + 1 + usize::from(format.alpha != Alpha::None), ..format };
        let positions: &[usize] =
            if format.bgr { &POSITIONS_6[..3] } else { &[0, 1, 2][..format.colours.min(3)] };
        self.every_pixel(&Shape { format: indexed, ..*shape }, |pixel| {
            colormap.get(pixel[format.colours] as usize).is_some_and(|entry| {
                // Earlier operations round the pixels, and not always the entries.
                let near = |c: usize, value: f64| (f64::from(pixel[c]) - format.stored(value)).abs() <= 1.0;
                positions.iter().zip(entry).all(|(&c, &value)| near(c, value))
            })
        })
    }
}
