//! Describing a host's image to the plans: its channels, and what lies beyond its edges.
//!
//! ImageMagick 7 interleaves the colours, alpha and a palette's index. ImageMagick 6 always stores blue, green, red and
//! opacity, and keeps black or the index in a second plane.

use super::abi::{self, ABSENT, ChannelMap, Code, Field};
use super::image::Image;
use base::error::{Reason, Result, decline_if};
use base::limits::MAX_CHANNELS;
use base::release::Quirks;
use plans::image::{Alpha, Border, Channels, Extend, Format, Shape};

/// The bytes that a program keeps beside each pixel. The host carries them from image to image in ways of its own.
const METACONTENT_BYTES: Field<usize> = Field::new("metacontent_extent", [ABSENT, ABSENT, ABSENT], 848);

const BLACK_CHANNEL: Code = Code::new("BlackPixelChannel", ABSENT, 3);

const RED: Code = Code::new("RedChannel", 1, 1);
const GREEN: Code = Code::new("GreenChannel", 2, 2);
const BLUE: Code = Code::new("BlueChannel", 4, 4);
const BLACK: Code = Code::new("BlackChannel", 0x20, 8);

/// Each virtual pixel method but the random ones, and how it extends x and y.
const BORDERS: [(Code, Extend, Extend); 15] = [
    (Code::new("UndefinedVirtualPixelMethod", 0, 0), Extend::Edge, Extend::Edge),
    (abi::BACKGROUND_PIXELS, Extend::Fill, Extend::Fill),
    (abi::EDGE_PIXELS, Extend::Edge, Extend::Edge),
    (Code::new("MirrorVirtualPixelMethod", 5, 4), Extend::Mirror, Extend::Mirror),
    (Code::new("TileVirtualPixelMethod", 7, 6), Extend::Tile, Extend::Tile),
    (abi::TRANSPARENT_PIXELS, Extend::Fill, Extend::Fill),
    (Code::new("MaskVirtualPixelMethod", 9, 8), Extend::Fill, Extend::Fill),
    (Code::new("BlackVirtualPixelMethod", 10, 9), Extend::Fill, Extend::Fill),
    (Code::new("GrayVirtualPixelMethod", 11, 10), Extend::Fill, Extend::Fill),
    (Code::new("WhiteVirtualPixelMethod", 12, 11), Extend::Fill, Extend::Fill),
    (Code::new("HorizontalTileVirtualPixelMethod", 13, 12), Extend::Tile, Extend::Fill),
    (Code::new("VerticalTileVirtualPixelMethod", 14, 13), Extend::Fill, Extend::Tile),
    (Code::new("HorizontalTileEdgeVirtualPixelMethod", 15, 14), Extend::Tile, Extend::Edge),
    (Code::new("VerticalTileEdgeVirtualPixelMethod", 16, 15), Extend::Edge, Extend::Tile),
    (CHECKER, Extend::Tile, Extend::Tile),
];
const CHECKER: Code = Code::new("CheckerTileVirtualPixelMethod", 17, 16);

impl Image {
    /// The image's colours and alpha, without any palette index.
    ///
    /// On ImageMagick 7, `update` and `weighted` are the image's traits. On 6, `update` is what
    /// `selection` names, and nothing is weighted: each operation has its own rule there.
    pub fn shape(&self, selection: u32) -> Result<Shape> {
        let format = if self.host.is7() { self.format7()? } else { self.format6(selection)? };
        let Quirks { reciprocal_keeps_sign: signed_reciprocal, fuses_arithmetic: fused, .. } =
            self.host.quirks;
        Shape::new(self.get(abi::COLUMNS), self.get(abi::ROWS), Format { signed_reciprocal, fused, ..format })
    }

    /// The shape of every sample that the image stores, a palette's index among them. ImageMagick 6 keeps
    /// the index of a CMYK image in its black.
    pub(crate) fn stored_shape(&self) -> Result<Shape> {
        let mut shape = self.shape(0)?;
        shape.format.channels +=
            usize::from(self.has_palette() && (self.host.is7() || shape.format.colours < 4));
        Ok(shape)
    }

    fn format7(&self) -> Result<Format> {
        let (host, count) = (self.host, self.get(abi::NUMBER_CHANNELS));
        let unusual = Reason::ImageHasMaskOrMetaChannels;
        let map = self.get(abi::CHANNEL_MAP);
        if map.is_null() || !(1..=MAX_CHANNELS).contains(&count) {
            return Err(unusual.into());
        }
        decline_if(self.get(METACONTENT_BYTES) != 0, Reason::ImageHasMetacontent)?;
        // SAFETY: every host's map has more entries than this.
        let map: &[ChannelMap] = unsafe { std::slice::from_raw_parts(map, MAX_CHANNELS) };
        let mut order: Vec<u32> = map[..count].iter().map(|entry| entry.channel).collect();
        order.pop_if(|last| *last == abi::INDEX_CHANNEL.on(host));
        let alpha = order.last() == Some(&abi::ALPHA_CHANNEL.on(host));
        let colours = &order[..order.len() - usize::from(alpha)];
        if !matches!(colours.len(), 1 | 3 | 4)
            || colours != &[0, 1, 2, BLACK_CHANNEL.on(host)][..colours.len()]
        {
            return Err(unusual.into());
        }
        let alpha_trait = self.get(abi::ALPHA_TRAIT);
        decline_if(alpha != (alpha_trait != 0), Reason::ChannelsOutOfDate)?;
        let having = |wanted: Code| {
            let has = |&(_, &channel): &(usize, &u32)| map[channel as usize].traits & wanted.on(host) != 0;
            order.iter().enumerate().filter(has).map(|(c, _)| 1 << c).sum::<Channels>()
        };
        let format = Format::new(host.sample, host.range, order.len(), alpha);
        let update = format.all_channels() & !having(abi::COPY_TRAIT);
        Ok(Format { update, weighted: format.weighted & update & having(abi::BLEND_TRAIT), ..format })
    }

    fn format6(&self, selection: u32) -> Result<Format> {
        decline_if(self.get(abi::CLIP_MASK) != 0 || self.get(abi::MASK) != 0, Reason::ImageHasMask)?;
        let matte = self.get(abi::MATTE) != 0;
        let order: &[Code] = match self.is(abi::COLORSPACE, abi::CMYK) {
            true => &[BLUE, GREEN, RED, BLACK, abi::OPACITY_CHANNEL],
            false => &[BLUE, GREEN, RED, abi::OPACITY_CHANNEL],
        };
        let format = Format {
            alpha: if matte { Alpha::Opacity } else { Alpha::Unused },
            bgr: true,
            weighted: 0,
            ..Format::new(self.host.sample, self.host.range, order.len(), true)
        };
        let selected = order.iter().enumerate().filter(|(_, code)| selection & code.on(self.host) != 0);
        let update = selected.map(|(c, _)| 1 << c).sum::<Channels>();
        Ok(Format { update: update & (format.colour_channels() | format.alpha_channel()), ..format })
    }

    /// Whether ImageMagick 7's channel mask leaves out none that an image may have. ImageMagick 6 has no such mask.
    pub(crate) fn has_every_channel_selected(&self) -> bool {
        let all = abi::COMPOSITE_CHANNELS.on(self.host);
        !self.host.is7() || self.get(abi::CHANNEL_MASK) & all == all
    }

    /// Whether ImageMagick 7 has yet to add or drop an alpha channel, which it does when it next writes to the image.
    pub(crate) fn has_a_pending_alpha(&self) -> bool {
        // SAFETY: an image has a map, with an entry for every channel that the host knows.
        let is_stored = || unsafe {
            self.get(abi::CHANNEL_MAP).add(abi::ALPHA_CHANNEL.on(self.host) as usize).read().traits != 0
        };
        self.host.is7() && !self.get(abi::CHANNEL_MAP).is_null() && is_stored() != self.has_alpha()
    }

    /// Whether ImageMagick 7 keeps an alpha channel that does not count, as after `-alpha deactivate`. Its
    /// functions disagree on what that means.
    pub(crate) fn alpha_is_switched_off(&self) -> bool {
        self.host.is7() && ![0, abi::BLEND_TRAIT.on(self.host)].contains(&self.get(abi::ALPHA_TRAIT))
    }

    /// Declines an alpha that is switched off. ImageMagick 7's functions disagree on whether it counts.
    pub(crate) fn check_alpha(&self) -> Result<()> {
        decline_if(self.alpha_is_switched_off(), Reason::AlphaSwitchedOff)
    }

    /// The host's number for it.
    pub(crate) fn virtual_pixel_method(&self) -> u32 {
        // SAFETY: the image is the host's.
        unsafe { (self.host.functions.GetImageVirtualPixelMethod)(self.raw()) }
    }

    /// The image's virtual pixel method, for pixels in `format`.
    pub fn border(&self, format: &Format) -> Result<Border> {
        let method = self.virtual_pixel_method();
        let known = BORDERS.iter().find(|border| border.0.on(self.host) == method);
        let &(_, x, y) = known.ok_or(Reason::RandomVirtualPixels)?;
        let mut border = Border { checker: method == CHECKER.on(self.host), ..Border::new(x, y) };
        // The host knows the fill colour best: read a pixel that has it.
        if x == Extend::Fill || border.checker {
            border.fill = self.virtual_pixel(-1, 0, format)?;
        } else if y == Extend::Fill {
            border.fill = self.virtual_pixel(0, -1, format)?;
        }
        Ok(border)
    }
}
