//! What values an image's channels hold.

use crate::image::{Channels, Format};
use crate::plain::Stored;
use base::limits::MAX_CHANNELS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// Each channel's least and greatest sample. NaN counts for neither.
    pub ends: [[f32; 2]; MAX_CHANNELS],
    /// The channels with a sample that is not a whole number within the range.
    pub untabled: Channels,
    /// The channels with a NaN.
    pub undefined: Channels,
}

impl Extent {
    /// The extent of no pixels at all.
    pub const EMPTY: Self =
        Self { ends: [[f32::INFINITY, f32::NEG_INFINITY]; MAX_CHANNELS], untabled: 0, undefined: 0 };

    /// `pixels` are packed, and aligned for their samples.
    pub fn of(pixels: &[u8], format: &Format) -> Self {
        for_format!(format, survey(pixels, format.range as f32))
    }

    pub fn with(mut self, other: &Self) -> Self {
        for ([least, most], [low, high]) in self.ends.iter_mut().zip(other.ends) {
            (*least, *most) = (least.min(low), most.max(high));
        }
        Self { untabled: self.untabled | other.untabled, undefined: self.undefined | other.undefined, ..self }
    }

    /// The least and the greatest sample of all these channels.
    pub fn ends_of(&self, channels: Channels) -> [f32; 2] {
        let ends = self.ends.iter().enumerate().filter(|(c, _)| channels >> c & 1 != 0);
        ends.fold(Self::EMPTY.ends[0], |[least, most], (_, &[low, high])| [least.min(low), most.max(high)])
    }
}

const LANES: usize = 8;

/// What has passed through each lane of a vector.
#[derive(Clone, Copy)]
struct Lanes {
    least: [f32; LANES],
    most: [f32; LANES],
    /// Bit 0 is set by a sample that is not a whole number, and bit 1 by a NaN.
    fractions: [u32; LANES],
}

impl Lanes {
    #[inline(always)]
    fn add<T: Stored>(&mut self, samples: &[T; LANES]) {
        const SHIFT: f32 = (1 << 23) as f32;
        for (i, &sample) in samples.iter().enumerate() {
            let value = sample.into() as f32;
            self.least[i] = if value < self.least[i] { value } else { self.least[i] };
            self.most[i] = if value > self.most[i] { value } else { self.most[i] };
            if size_of::<T>() == size_of::<f32>() {
                self.fractions[i] |=
                    u32::from(value + SHIFT - SHIFT != value) | u32::from(value.is_nan()) << 1;
            }
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn survey<T: Stored, const CHANNELS: usize>(pixels: &[u8], range: f32) -> Extent {
    let empty =
        Lanes { least: [f32::INFINITY; LANES], most: [f32::NEG_INFINITY; LANES], fractions: [0; LANES] };
    let (samples, mut vectors): (&[T], _) = (bytemuck::cast_slice(pixels), [empty; CHANNELS]);
    let (runs, rest) = samples.split_at(samples.len() - samples.len() % (LANES * CHANNELS));
    // The last few pixels are repeated until they fill a run.
    let last: Vec<T> = rest.iter().cycle().take(LANES * CHANNELS).copied().collect();
    for part in [runs, &last] {
        for run in part.as_chunks::<LANES>().0.as_chunks::<CHANNELS>().0 {
            for i in 0..CHANNELS {
                vectors[i].add(&run[i]);
            }
        }
    }
    let mut extent = Extent::EMPTY;
    for i in 0..LANES * CHANNELS {
        let (lanes, lane, c) = (&vectors[i / LANES], i % LANES, i % CHANNELS);
        let [least, most] = &mut extent.ends[c];
        (*least, *most) = (least.min(lanes.least[lane]), most.max(lanes.most[lane]));
        extent.untabled |= Channels::from(lanes.fractions[lane] != 0 || *least < 0.0 || *most > range) << c;
        extent.undefined |= (lanes.fractions[lane] >> 1) << c;
    }
    extent
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Sample;

    #[test]
    fn one_odd_sample_is_found_wherever_it_lies() {
        let format = Format::new(Sample::F32, 65535, 3, false);
        for place in 0..3 * 19 {
            for (odd, ends, undefined) in [
                (7.5, [7.0, 7.5], 0),
                (-1.0, [-1.0, 7.0], 0),
                (65536.0, [7.0, 65536.0], 0),
                (f32::NAN, [7.0, 7.0], 1),
            ] {
                let mut samples = [7f32; 3 * 19];
                samples[place] = odd;
                let (extent, c) = (Extent::of(bytemuck::cast_slice(&samples), &format), place % 3);
                assert_eq!((extent.untabled, extent.undefined), (1 << c, undefined << c));
                assert_eq!((extent.ends[c], extent.ends[(c + 1) % 3]), (ends, [7.0; 2]));
            }
        }
    }
}
