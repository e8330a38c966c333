//! From a row of a file's bytes to the host's samples, as the JPEG coder's loop does it.
//!
//! A byte v becomes 257·v in Q16. Gray is a palette image, whose index is v. CMYK is stored inverted. ImageMagick 6 has
//! blue, green, red and an opacity of 0 in each pixel, and keeps the index or the black in a plane of its own.

#![forbid(unsafe_code)]

use crate::magick::{Image, abi};
use base::Vectors;
use base::error::{Reason, Result, decline_if};
use bytemuck::{Pod, cast_slice_mut};
use jpeg::Colours;
use plans::image::{Format, Sample};

/// Where bytes have to change places first, this many pixels are worked on at a time.
const RUN: usize = 256;

pub(super) struct Widening {
    /// What the bytes are to be.
    pub colours: Colours,
    format: Format,
    vectors: Vectors,
}

impl Widening {
    /// `colours` are those that the coder has asked libjpeg for. If `may_choose`, it can be asked for others.
    pub fn new(image: &Image, colours: Colours, may_choose: bool) -> Result<Self> {
        let (format, is_gray) = (image.stored_shape()?.format, colours == Colours::Gray);
        let is_as_expected = !format.has_alpha()
            && format.colours == if format.bgr { colours.bytes().max(3) } else { colours.bytes() }
            && image.has_palette() == is_gray
            && (!is_gray || image.get(abi::COLORS) == 256);
        decline_if(!is_as_expected, Reason::JpegImageNotReady)?;
        let colours =
            if may_choose && format.bgr && colours == Colours::Rgb { Colours::Bgrx } else { colours };
        Ok(Self { colours, format, vectors: Vectors::best() })
    }

    pub fn run(&self, bytes: &mut [u8], pixels: &mut [u8], plane: &mut [u8]) {
        self.vectors.run(
            #[inline(always)]
            || match self.format.sample {
                Sample::U8 => self.fill(bytes, pixels, plane, |value| value as u8),
                Sample::U16 => self.fill(bytes, pixels, plane, |value| value),
                Sample::F32 => self.fill(bytes, pixels, plane, f32::from),
            },
        );
    }

    #[inline(always)]
    fn fill<T: Pod>(&self, bytes: &mut [u8], pixels: &mut [u8], plane: &mut [u8], sample: impl Fn(u16) -> T) {
        let (pixels, plane, factor) = (
            cast_slice_mut::<u8, T>(pixels),
            cast_slice_mut::<u8, T>(plane),
            (self.format.range / 255) as u16,
        );
        let wide = |byte: u8| sample(u16::from(byte) * factor);
        match (self.colours, self.format.bgr) {
            (Colours::Gray, false) => each(bytes, pixels, |[gray]| [wide(gray), sample(gray.into())]),
            (Colours::Gray, true) => {
                each(bytes, pixels, |[gray]| [wide(gray), wide(gray), wide(gray), T::zeroed()]);
                each(bytes, plane, |[gray]| [sample(gray.into())]);
            }
            (Colours::Cmyk, false) => each(bytes, pixels, |[ink]| [wide(!ink)]),
            (Colours::Cmyk, true) => {
                each(bytes, pixels, |[cyan, magenta, yellow, _]| {
                    [wide(!yellow), wide(!magenta), wide(!cyan), T::zeroed()]
                });
                each(bytes, plane, |[_, _, _, black]| [wide(!black)]);
            }
            (Colours::Bgrx, _) => {
                // Two simple loops are quicker than one that takes pixels apart.
                bytes
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .for_each(|pixel| *pixel = (u32::from_le_bytes(*pixel) & 0xff_ffff).to_le_bytes());
                each(bytes, pixels, |[byte]| [wide(byte)]);
            }
            (_, false) => each(bytes, pixels, |[byte]| [wide(byte)]),
            (_, true) => {
                let mut turned = [0; 4 * RUN];
                for (bytes, pixels) in bytes.chunks(3 * RUN).zip(pixels.chunks_mut(4 * RUN)) {
                    each(bytes, &mut turned, |[red, green, blue]| [blue, green, red, 0]);
                    each(&turned, pixels, |[byte]| [wide(byte)]);
                }
            }
        }
    }
}

/// Makes `M` samples of each `N` bytes.
#[inline(always)]
fn each<T, const N: usize, const M: usize>(
    bytes: &[u8],
    samples: &mut [T],
    make: impl Fn([u8; N]) -> [T; M],
) {
    for (to, from) in samples.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks().0) {
        *to = make(*from);
    }
}
