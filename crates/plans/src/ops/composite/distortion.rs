//! How far apart the pixels of two images are, and the tallies of that which `-metric` asks for.

use crate::image::{Channels, Sample};
use crate::packing::Packing;
use crate::plain::Stored;
use base::limits::MAX_CHANNELS;

/// The pixels whose gaps are computed at a time.
pub(super) const RUN: usize = 128;

/// What is added up along a row. The gaps in the last three are shares of the range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tally {
    /// The pixels with a gap whose square reaches this.
    Pixels(f64),
    Sum,
    Squares,
    Peak,
}

/// The differences between two pixels, channel by channel. Each colour is first multiplied by its pixel's alpha.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    /// Both images have as many colours.
    pub images: [Packing; 2],
    /// Whether each one's alpha counts.
    pub have_alpha: [bool; 2],
    /// The samples that are compared. Alpha is among them only if both images store one.
    pub channels: Channels,
    /// `Quirks::alpha_gap_is_float`.
    pub alpha_gap_is_float: bool,
}

impl Gaps {
    /// The tally of one row of each image.
    pub fn tally(&self, tally: Tally, first: &[u8], second: &[u8]) -> f64 {
        match self.images[0].format.sample {
            Sample::U8 => tally_row::<u8>(self, tally, [first, second]),
            Sample::U16 => tally_row::<u16>(self, tally, [first, second]),
            Sample::F32 => tally_row::<f32>(self, tally, [first, second]),
        }
    }

    /// Cuts a row of each image into runs.
    pub(super) fn runs<'a, T: Stored>(
        &self,
        rows: [&'a [u8]; 2],
    ) -> impl Iterator<Item = (&'a [T], &'a [T])> + use<'a, T> {
        let [first, second] =
            [0, 1].map(|i| bytemuck::cast_slice(rows[i]).chunks(RUN * self.images[i].pitch));
        first.zip(second)
    }
}

/// The gaps of one run at a time. They lie as the first image's samples do.
pub(super) struct Table {
    gaps: Gaps,
    /// The channels that count, in the host's order, on which the last bits of a sum depend.
    order: Vec<usize>,
    values: [f64; RUN * MAX_CHANNELS],
    length: usize,
}

impl Table {
    pub fn new(gaps: &Gaps) -> Self {
        let format = gaps.images[0].format;
        // ImageMagick 6 goes from red to blue, and takes opacity before black.
        let all = if format.bgr { [2, 1, 0, format.colours, 3] } else { [0, 1, 2, 3, 4] };
        let order = all.into_iter().take(format.channels).filter(|c| gaps.channels >> c & 1 != 0).collect();
        Self { gaps: *gaps, order, values: [0.0; _], length: 0 }
    }

    /// Holds what `term` makes of each gap in this run.
    #[inline(always)]
    fn load<T: Stored>(&mut self, (first, second): (&[T], &[T]), term: impl Fn(f64) -> f64) {
        let Gaps { images: [own, other], have_alpha, channels, alpha_gap_is_float } = self.gaps;
        let (range, colours) = (f64::from(own.format.range), own.format.colours);
        self.length = first.len();
        // An opaque pixel's weight is exactly 1.
        if have_alpha == [false; 2] && own.pitch == other.pitch {
            for ((value, &a), &b) in self.values.iter_mut().zip(first).zip(second) {
                *value = term(a.into() - b.into());
            }
            return;
        }
        let weight = |has_alpha: bool, pixel: &[T]| match (has_alpha, own.has_opacity()) {
            (false, _) => 1.0,
            (true, true) => 1.0 / range * (range - pixel[colours].into()),
            (true, false) => 1.0 / range * pixel[colours].into(),
        };
        let pairs = first.chunks_exact(own.pitch).zip(second.chunks_exact(other.pitch));
        for (values, (a, b)) in self.values.chunks_exact_mut(own.pitch).zip(pairs) {
            let weights = [weight(have_alpha[0], a), weight(have_alpha[1], b)];
            for c in 0..colours {
                values[c] = term(weights[0] * a[c].into() - weights[1] * b[c].into());
            }
            if channels >> colours != 0 {
                let gap = a[colours].into() - b[colours].into();
                values[colours] = term(if alpha_gap_is_float { f64::from(gap as f32) } else { gap });
            }
        }
    }

    /// Adds the terms to `total`, one at a time.
    #[inline(always)]
    fn fold(&self, mut total: f64, add: impl Fn(f64, f64) -> f64) -> f64 {
        let pixels = self.values[..self.length].chunks_exact(self.gaps.images[0].pitch);
        if let [a, b, c] = self.order[..] {
            for pixel in pixels {
                total = add(add(add(total, pixel[a]), pixel[b]), pixel[c]);
            }
            return total;
        }
        for pixel in pixels {
            for &c in &self.order {
                total = add(total, pixel[c]);
            }
        }
        total
    }

    /// For each pixel of a run, whether the square of any gap reaches `threshold`. The rest of the result is false.
    #[inline(always)]
    pub fn marks<T: Stored>(&mut self, run: (&[T], &[T]), threshold: f64) -> [bool; RUN] {
        self.load(run, |gap| gap * gap);
        let mut marks = [false; RUN];
        let pixels = marks.iter_mut().zip(self.values[..self.length].chunks_exact(self.gaps.images[0].pitch));
        if let [a, b, c] = self.order[..] {
            for (mark, pixel) in pixels {
                *mark = (pixel[a] >= threshold) | (pixel[b] >= threshold) | (pixel[c] >= threshold);
            }
            return marks;
        }
        for (mark, pixel) in pixels {
            *mark = self.order.iter().fold(false, |any, &c| any | (pixel[c] >= threshold));
        }
        marks
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn tally_row<T: Stored>(gaps: &Gaps, tally: Tally, rows: [&[u8]; 2]) -> f64 {
    let (mut table, unit, mut total) = (Table::new(gaps), 1.0 / f64::from(gaps.images[0].format.range), 0.0);
    for run in gaps.runs::<T>(rows) {
        total = match tally {
            Tally::Pixels(threshold) => {
                total + f64::from(table.marks(run, threshold).into_iter().map(u32::from).sum::<u32>())
            }
            Tally::Sum => {
                table.load(run, |gap| unit * gap.abs());
                table.fold(total, |sum, term| sum + term)
            }
            Tally::Squares => {
                table.load(run, |gap| (unit * gap) * (unit * gap));
                table.fold(total, |sum, term| sum + term)
            }
            Tally::Peak => {
                table.load(run, |gap| unit * gap.abs());
                table.fold(total, |peak, term| if term > peak { term } else { peak })
            }
        };
    }
    total
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hosts_weight_for_an_opaque_pixel_is_one() {
        assert_eq!([255.0, 65535.0].map(|range: f64| 1.0 / range * range), [1.0; 2]);
    }
}
