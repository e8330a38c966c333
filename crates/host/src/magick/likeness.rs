//! Asking the host whether two colours count as the same, within an image's `-fuzz`. Releases differ on that.

use super::abi::{ABSENT, Code};
use super::colour::CHANNELS_OFFSET;
use super::functions::need;
use super::image::Image;
use base::error::Result;
use plans::image::{Alpha, Format};
use std::ffi::c_void;

/// ImageMagick 6's `MagickPixelPacket` has red, green, blue, opacity and black side by side, from this offset on.
const CHANNELS_OFFSET_6: usize = 32;
const _: [Code; 3] = [
    Code::new("offsetof(MagickPixelPacket, red)", 32, ABSENT),
    Code::new("offsetof(MagickPixelPacket, opacity)", 56, ABSENT),
    Code::new("offsetof(MagickPixelPacket, index)", 64, ABSENT),
];

/// Room for that struct, or for ImageMagick 7's `PixelInfo`.
type Info = [f64; 16];

/// Any thread may use this: the host's function only reads its two arguments.
pub(crate) struct Likeness {
    /// A colour with the image's colourspace, alpha and fuzz.
    blank: Info,
    /// For each sample of a pixel that counts, its channel and its place in an [`Info`].
    places: Vec<(usize, usize)>,
    are_alike: unsafe extern "C" fn(*const c_void, *const c_void) -> u32,
}

impl Likeness {
    /// For pixels of `image`, in `format`.
    pub fn of(image: &Image, format: &Format) -> Result<Self> {
        let (functions, mut blank) = (&image.host.functions, Info::default());
        let (prepare, are_alike, offset, [black, alpha]) = match image.host.is7() {
            true => {
                (functions.GetPixelInfo7, functions.IsFuzzyEquivalencePixelInfo7, CHANNELS_OFFSET, [3, 4])
            }
            false => {
                (functions.GetMagickPixelPacket6, functions.IsMagickColorSimilar6, CHANNELS_OFFSET_6, [4, 3])
            }
        };
        // SAFETY: each series gets its own function, and there is room for the struct that it fills.
        unsafe { need(prepare)?(image.raw(), blank.as_mut_ptr().cast()) };
        let colours = (0..3).map(|c| (if format.bgr { 2 - c } else { c.min(format.colours - 1) }, c));
        let others =
            [(format.colours == 4, (3, black)), (format.alpha != Alpha::None, (format.channels - 1, alpha))];
        let places =
            colours.chain(others.into_iter().filter_map(|(is_there, place)| is_there.then_some(place)));
        let places = places.map(|(channel, place)| (channel, offset / size_of::<f64>() + place)).collect();
        Ok(Self { blank, places, are_alike: need(are_alike)? })
    }

    pub fn are_alike(&self, pixel: &[f64], other: &[f64]) -> bool {
        let [pixel, other] = [pixel, other].map(|samples| {
            let mut info = self.blank;
            self.places.iter().for_each(|&(channel, place)| info[place] = samples[channel]);
            info
        });
        // SAFETY: both are the host's struct, as it has prepared it.
        unsafe { (self.are_alike)(pixel.as_ptr().cast(), other.as_ptr().cast()) != 0 }
    }
}
