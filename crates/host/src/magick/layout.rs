//! Where the colours of an image lie in a row of its pixel cache, as a coder's loop finds them.
//!
//! A plan needs to know what every sample means. A coder only picks the colours out, so it also takes an image with masks
//! or meta channels, or with an alpha that ImageMagick 7 has yet to drop.

use super::abi;
use super::image::Image;
use base::error::{Reason, Result, decline_if};

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The samples of a pixel.
    pub pitch: usize,
    /// The places of red, green and blue among those. In ImageMagick 7 a gray pixel has all three in one.
    pub colours: [usize; 3],
    /// The place of black, if it is among them.
    pub black: Option<usize>,
    /// Whether there is a second plane, in which ImageMagick 6 keeps the black or a palette's indices.
    pub has_plane: bool,
}

impl Image {
    pub(crate) fn layout(&self) -> Result<Layout> {
        let is_cmyk = self.is(abi::COLORSPACE, abi::CMYK);
        if !self.host.is7() {
            return Ok(Layout {
                pitch: 4,
                colours: [2, 1, 0],
                black: None,
                has_plane: is_cmyk || self.has_palette(),
            });
        }
        let (pitch, map) = (self.get(abi::NUMBER_CHANNELS), self.get(abi::CHANNEL_MAP));
        // SAFETY: an image has a map, with an entry for every channel that the host knows. These four come first.
        let [red, green, blue, black] = unsafe { map.cast::<[abi::ChannelMap; 4]>().read() };
        decline_if(is_cmyk && black.traits == 0, Reason::ChannelsOutOfDate)?;
        let colours = [red, green, blue].map(|channel| channel.offset as usize);
        Ok(Layout { pitch, colours, black: is_cmyk.then_some(black.offset as usize), has_plane: false })
    }

    /// Whether the host may hand out a copy of the rows that it is asked for. A mask is one reason.
    pub(crate) fn may_copy_rows(&self) -> bool {
        self.is_on_disk() || self.shape(0).is_err()
    }
}
