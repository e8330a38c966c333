//! From a row of the host's samples to a file's bytes, as the JPEG coder's loop does it.
//!
//! Each sample is rounded to the nearest byte. Gray is first a weighted sum of red, green and blue, and CMYK is inverted.

#![forbid(unsafe_code)]

use crate::magick::{Host, Image, Layout, abi};
use base::Vectors;
use base::error::{Reason, Result, decline_if};
use bytemuck::{Pod, cast_slice};
use jpeg::Colours;
use plans::image::Sample;

/// Where channels have to be picked out, this many pixels are worked on at a time.
const RUN: usize = 256;

const LUMA: [f64; 3] = [0.212656, 0.715158, 0.072186];

pub(super) struct Narrowing {
    /// What the bytes will be.
    pub colours: Colours,
    layout: Layout,
    host: &'static Host,
    vectors: Vectors,
}

/// A type of sample.
trait Level: Pod + Into<f32> {
    /// What the host keeps of a sum.
    fn of_sum(sum: f64) -> Self;
    fn inverted(self, range: u32) -> Self;
}

macro_rules! whole_levels {
    ($($type:ty)*) => {$(
        impl Level for $type {
            #[inline(always)]
            fn of_sum(sum: f64) -> Self {
                whole(sum + 0.5) as Self
            }

            #[inline(always)]
            fn inverted(self, _: u32) -> Self {
                !self
            }
        }
    )*};
}
whole_levels!(u8 u16);

impl Level for f32 {
    #[inline(always)]
    fn of_sum(sum: f64) -> Self {
        sum as f32
    }

    #[inline(always)]
    fn inverted(self, range: u32) -> Self {
        range as f32 - self
    }
}

// `as` saturates, which keeps a loop from using vectors. But once a whole number has been added to 2 to the power of a
// float's precision, it is the low bits of the sum.

/// The whole part of a value from 0 to 65536.
#[inline(always)]
fn whole(value: f64) -> u32 {
    (value.floor() + (1u64 << 52) as f64).to_bits() as u32
}

/// The whole part of a float, held between 0 and `most`. NaN gives 0.
#[inline(always)]
fn whole_up_to(value: f32, most: f32) -> u32 {
    let raised = if value > 0.0 { value } else { 0.0 };
    let held = if raised < most { raised } else { most };
    let nearest = held + (1 << 23) as f32;
    (nearest.to_bits() & 0x7f_ffff) - u32::from(nearest - (1 << 23) as f32 > held)
}

/// The whole part of a number below 65,792, divided by 257.
#[inline(always)]
fn by_257(value: u32) -> u8 {
    ((value - (value >> 8)) >> 8) as u8
}

impl Narrowing {
    /// `colours` are those that the coder has promised libjpeg.
    pub fn new(image: &Image, colours: Colours) -> Result<Self> {
        decline_if(
            (colours == Colours::Cmyk) != image.is(abi::COLORSPACE, abi::CMYK),
            Reason::JpegImageNotReady,
        )?;
        let layout = image.layout()?;
        // libjpeg can pass over a fourth byte itself.
        let colours = match (colours, layout.pitch, layout.colours) {
            (Colours::Rgb, 4, [2, 1, 0]) => Colours::Bgrx,
            (Colours::Rgb, 4, [0, 1, 2]) => Colours::Rgbx,
            _ => colours,
        };
        Ok(Self { colours, layout, host: image.host, vectors: Vectors::best() })
    }

    pub fn run(&self, pixels: &[u8], plane: &[u8], bytes: &mut [u8]) {
        // A float plus a half is exact in double. So there the result follows from the whole part of twice the float.
        let rounded = |sample: f32, most: f32| whole_up_to(2.0 * sample, 2.0 * most).div_ceil(2);
        self.vectors.run(
            #[inline(always)]
            || match self.host.sample {
                Sample::U8 => self.empty(pixels, plane, bytes, |sample: u8| sample),
                Sample::U16 => {
                    self.empty(pixels, plane, bytes, |sample: u16| by_257(sample.saturating_add(128).into()))
                }
                Sample::F32 if self.host.range == 255 => {
                    self.empty(pixels, plane, bytes, |sample| rounded(sample, 255.0) as u8)
                }
                Sample::F32 if self.host.quirks.bytes_round_in_float => {
                    self.empty(pixels, plane, bytes, |sample: f32| {
                        whole_up_to(sample / 257.0 + 0.5, 255.0) as u8
                    })
                }
                Sample::F32 => {
                    self.empty(pixels, plane, bytes, |sample| by_257(rounded(sample, 65535.0) + 128))
                }
            },
        );
    }

    #[inline(always)]
    fn empty<T: Level>(&self, pixels: &[u8], plane: &[u8], bytes: &mut [u8], narrow: impl Fn(T) -> u8) {
        let (pixels, plane, count) =
            (cast_slice::<u8, T>(pixels), cast_slice::<u8, T>(plane), self.colours.bytes());
        let (is_cmyk, range) = (self.colours == Colours::Cmyk, self.host.range);
        if self.colours == Colours::Bgrx || (count == self.layout.pitch && self.layout.colours == [0, 1, 2]) {
            return match is_cmyk {
                true => each(pixels, bytes, |sample| narrow(sample.inverted(range))),
                false => each(pixels, bytes, narrow),
            };
        }
        let (mut picked, mut narrowed) = ([[T::zeroed(); RUN]; 3], [0; RUN]);
        for (i, (pixels, bytes)) in
            pixels.chunks(RUN * self.layout.pitch).zip(bytes.chunks_mut(RUN * count)).enumerate()
        {
            if self.colours == Colours::Gray {
                for (picked, place) in picked.iter_mut().zip(self.layout.colours) {
                    self.pick(pixels, place, picked);
                }
                self.weigh(&mut picked);
                each(&picked[0], bytes, &narrow);
                continue;
            }
            for channel in 0..count {
                let samples = match self.layout.colours.get(channel).copied().or(self.layout.black) {
                    Some(place) => self.pick(pixels, place, &mut picked[0]),
                    None => &plane[i * RUN..],
                };
                each(samples, &mut narrowed, |sample| {
                    narrow(if is_cmyk { sample.inverted(range) } else { sample })
                });
                bytes.chunks_exact_mut(count).zip(narrowed).for_each(|(pixel, byte)| pixel[channel] = byte);
            }
        }
    }

    /// Copies one channel of a run of pixels.
    #[inline(always)]
    fn pick<'a, T: Copy>(&self, pixels: &[T], place: usize, picked: &'a mut [T; RUN]) -> &'a [T] {
        #[inline(always)]
        fn of_every<T: Copy, const N: usize>(pixels: &[T], place: usize, picked: &mut [T]) {
            each(pixels.as_chunks::<N>().0, picked, |pixel| pixel[place]);
        }
        match (self.layout.pitch, place) {
            (1, 0) => of_every::<T, 1>(pixels, 0, picked),
            (2, 0) => of_every::<T, 2>(pixels, 0, picked),
            _ => picked
                .iter_mut()
                .zip(pixels.chunks_exact(self.layout.pitch))
                .for_each(|(to, pixel)| *to = pixel[place]),
        }
        picked
    }

    /// Replaces red with the gray of all three. A compiler that fuses keeps only the second product apart.
    #[inline(always)]
    fn weigh<T: Level>(&self, [red, green, blue]: &mut [[T; RUN]; 3]) {
        let ([x, y, z], [a, b, c]) = (LUMA, LUMA.map(|weight| weight as f32));
        macro_rules! by {
            ($type:ty, |$r:ident, $g:ident, $b:ident| $sum:expr) => {
                for i in 0..RUN {
                    let [$r, $g, $b] = [red[i], green[i], blue[i]].map(|sample| <$type>::from(sample.into()));
                    red[i] = T::of_sum($sum.into());
                }
            };
        }
        match (self.host.quirks.luma_is_float, self.host.quirks.fuses_arithmetic) {
            (true, false) => by!(f32, |red, green, blue| a * red + b * green + c * blue),
            (true, true) => by!(f32, |red, green, blue| c.mul_add(blue, a.mul_add(red, b * green))),
            (false, false) => by!(f64, |red, green, blue| x * red + y * green + z * blue),
            (false, true) => by!(f64, |red, green, blue| z.mul_add(blue, x.mul_add(red, y * green))),
        }
    }
}

#[inline(always)]
fn each<A: Copy, B>(from: &[A], to: &mut [B], make: impl Fn(A) -> B) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = make(from);
    }
}

#[cfg(test)]
mod tests {
    use super::{by_257, whole_up_to};

    #[test]
    fn the_quick_forms_equal_the_plain_ones() {
        assert!((0..65_792).all(|value| u32::from(by_257(value)) == value / 257));
        let around = |value: f32| [value.next_down(), value, value.next_up(), -value];
        for value in (0..300_000).flat_map(|half| around(half as f32 / 2.0)).chain([f32::NAN, f32::INFINITY])
        {
            assert_eq!(whole_up_to(value, 131_070.0), (value as u32).min(131_070), "{value}");
        }
    }
}
