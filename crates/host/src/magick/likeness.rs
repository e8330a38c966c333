//! Asking the host whether two colours count as the same, within an image's `-fuzz`. Releases differ on that.

use super::abi::{self, ABSENT, Code};
use super::colour::CHANNELS_OFFSET;
use super::frames::FUZZ;
use super::functions::need;
use super::image::Image;
use base::error::Result;
use plans::image::{Alpha, Format, Sample};
use plans::ops::composite::{Judge, Resemblance};
use plans::packing::Pixel;
use std::ffi::c_void;

/// ImageMagick 6's `MagickPixelPacket` has red, green, blue, opacity and black side by side, from this offset on.
pub(super) const CHANNELS_OFFSET_6: usize = 32;
const _: [Code; 3] = [
    Code::new("offsetof(MagickPixelPacket, red)", 32, ABSENT),
    Code::new("offsetof(MagickPixelPacket, opacity)", 56, ABSENT),
    Code::new("offsetof(MagickPixelPacket, index)", 64, ABSENT),
];

/// Where both series say whether a colour has alpha.
pub(super) const ALPHA_SWITCH: usize = 8;
const _: [Code; 2] = [
    Code::new("offsetof(MagickPixelPacket, matte)", 8, ABSENT),
    Code::new("offsetof(PixelInfo, alpha_trait)", ABSENT, 8),
];

/// Room for that struct, or for ImageMagick 7's `PixelInfo`.
pub(super) type Info = [f64; 16];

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

    /// For the [`Pixel`]s of `image`, which always have an alpha.
    fn with_alpha(image: &Image) -> Result<Self> {
        let format = image.shape(0)?.format;
        let mut likeness =
            Self::of(image, &Format { alpha: Alpha::Alpha, channels: format.colours + 1, ..format })?;
        let on = if image.host.is7() { abi::BLEND_TRAIT.on(image.host) } else { 1 };
        bytemuck::cast_slice_mut(&mut likeness.blank)[ALPHA_SWITCH / size_of::<u32>()] = on;
        Ok(likeness)
    }

    pub fn are_alike(&self, pixel: &[f64], other: &[f64]) -> bool {
        self.are_alike_across(pixel, self, other)
    }

    /// The same where `other` is a pixel of the image that `theirs` is for.
    fn are_alike_across(&self, pixel: &[f64], theirs: &Self, other: &[f64]) -> bool {
        let mut infos = [self.blank, theirs.blank];
        self.places.iter().for_each(|&(channel, place)| infos[0][place] = pixel[channel]);
        theirs.places.iter().for_each(|&(channel, place)| infos[1][place] = other[channel]);
        // SAFETY: both are the host's struct, as it has prepared it.
        unsafe { (self.are_alike)(infos[0].as_ptr().cast(), infos[1].as_ptr().cast()) != 0 }
    }
}

impl Image {
    pub(crate) fn has_fuzz(&self) -> bool {
        self.get(FUZZ) != 0.0
    }

    /// How the host compares our pixels with those of `other`, which has our colourspace.
    pub(crate) fn resemblance(&self, other: &Image) -> Result<Resemblance<'static>> {
        let (own, theirs) = (Likeness::with_alpha(self)?, Likeness::with_alpha(other)?);
        self.judged_by(Box::new(move |pixel, other| {
            own.are_alike_across(&pixel.map(f64::from), &theirs, &other.map(f64::from))
        }))
    }

    /// The same as the ChangeMask operator does it, with this image as the source.
    pub(crate) fn resemblance_in_a_mask<'a>(&'a self, canvas: &'a Image) -> Result<Resemblance<'a>> {
        if self.host.is7() {
            return self.judged_by(match self.host.sample {
                Sample::U8 => self.judge_of_samples(canvas, |value| value as u8)?,
                Sample::U16 => self.judge_of_samples(canvas, |value| value as u16)?,
                Sample::F32 => self.judge_of_samples(canvas, |value| value)?,
            });
        }
        if !self.is(abi::COLORSPACE, abi::CMYK) {
            return self.resemblance(canvas);
        }
        // ImageMagick 6 inverts CMYK samples before it composes them.
        let (own, theirs, range) =
            (Likeness::with_alpha(self)?, Likeness::with_alpha(canvas)?, f64::from(self.host.range));
        let inverted = move |it: &Pixel| -> [f64; 5] {
            std::array::from_fn(|c| if c < 4 { range - f64::from(it[c]) } else { it[c].into() })
        };
        self.judged_by(Box::new(move |pixel, other| {
            own.are_alike_across(&inverted(pixel), &theirs, &inverted(other))
        }))
    }

    /// ImageMagick 7's other comparison, which takes samples as they are stored, and has a formula of its own.
    fn judge_of_samples<'a, T>(
        &'a self,
        other: &'a Image,
        stored: impl Fn(f32) -> T + Send + Sync + 'a,
    ) -> Result<Judge<'a>> {
        let (are_alike, images) =
            (need(self.host.functions.IsFuzzyEquivalencePixel7)?, [self, other].map(Image::as_word));
        Ok(Box::new(move |pixel, other| {
            // The last sample is room for a palette's index, which does not count.
            let [pixel, other] =
                [pixel, other].map(|it| [it[0], it[1], it[2], it[3], it[4], 0.0].map(&stored));
            // SAFETY: the images outlive the closure and are only read, and no image with a shape has more samples.
            unsafe {
                are_alike(images[0] as _, pixel.as_ptr().cast(), images[1] as _, other.as_ptr().cast()) != 0
            }
        }))
    }

    fn judged_by<'a>(&self, judge: Judge<'a>) -> Result<Resemblance<'a>> {
        let is_rgb = self.is(abi::COLORSPACE, abi::SRGB) || self.is(abi::COLORSPACE, abi::RGB);
        Ok(Resemblance::new(judge, &self.packing()?, is_rgb || self.is_gray()))
    }
}
