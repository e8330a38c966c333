//! How far apart the pixels of two images are, and the tallies of that which `-metric` asks for.

use crate::image::{Channels, Format};
use crate::packing::Packing;
use crate::plain::Stored;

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
}

impl Gaps {
    /// The tally of one row of each image.
    pub fn tally(&self, tally: Tally, first: &[u8], second: &[u8]) -> f64 {
        for_colours!(self.images[0].format, tally_row(*self, tally, [first, second]))
    }

    /// Has `work` use these gaps. It is compiled apart for photos, which have no alpha and have all their colours compared.
    #[inline(always)]
    pub(super) fn with_constants<const COLOURS: usize, R>(self, work: impl FnOnce(Self) -> R) -> R {
        let (all, first) = ((1 << COLOURS) - 1, self.images[0]);
        let is_photo =
            self.have_alpha == [false; 2] && self.channels == all && self.images[1].pitch == first.pitch;
        let photo = |bgr, pitch| {
            let images = self.images.map(|image| Packing { format: Format { bgr, ..image.format }, pitch });
            Self { images, have_alpha: [false; 2], channels: all }
        };
        match (first.format.bgr, first.pitch) {
            (true, 4) if is_photo && COLOURS == 3 => work(photo(true, 4)),
            (false, 3) if is_photo && COLOURS == 3 => work(photo(false, 3)),
            _ => work(self),
        }
    }

    /// The pixels of two rows, in pairs.
    #[inline(always)]
    pub(super) fn pairs<'a, T>(
        &self,
        rows: [&'a [T]; 2],
    ) -> impl Iterator<Item = (&'a [T], &'a [T])> + use<'a, T> {
        rows[0].chunks_exact(self.images[0].pitch).zip(rows[1].chunks_exact(self.images[1].pitch))
    }

    /// Folds the gaps between two pixels in the host's order, on which the last bits of a sum depend.
    #[inline(always)]
    fn fold<T: Stored, const COLOURS: usize, A>(
        &self,
        (first, second): (&[T], &[T]),
        start: A,
        add: impl Fn(A, f64) -> A,
    ) -> A {
        let Packing { format, .. } = self.images[0];
        let range = f64::from(format.range);
        let weight = |has_alpha: bool, pixel: &[T]| {
            let alpha = match (has_alpha, format.bgr) {
                (false, _) => range,
                (true, true) => range - pixel[COLOURS].into(),
                (true, false) => pixel[COLOURS].into(),
            };
            1.0 / range * alpha
        };
        let weights = [weight(self.have_alpha[0], first), weight(self.have_alpha[1], second)];
        let (first_colours, second_colours) = (&first[..COLOURS], &second[..COLOURS]);
        let colour = |all: A, c: usize| match self.channels >> c & 1 {
            0 => all,
            _ => add(all, weights[0] * first_colours[c].into() - weights[1] * second_colours[c].into()),
        };
        let alpha = |all: A| match self.channels >> COLOURS & 1 {
            0 => all,
            _ => add(all, first[COLOURS].into() - second[COLOURS].into()),
        };
        if COLOURS == 1 || !format.bgr {
            return alpha((0..COLOURS).fold(start, colour));
        }
        // ImageMagick 6 goes from red to blue, and takes opacity before black.
        let all = alpha(colour(colour(colour(start, 2), 1), 0));
        if COLOURS == 4 { colour(all, 3) } else { all }
    }

    /// Whether the square of any gap reaches `threshold`.
    #[inline(always)]
    pub(super) fn reach<T: Stored, const COLOURS: usize>(&self, pair: (&[T], &[T]), threshold: f64) -> bool {
        self.fold::<T, COLOURS, _>(pair, false, |any, gap| any | (gap * gap >= threshold))
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn tally_row<T: Stored, const COLOURS: usize>(gaps: Gaps, tally: Tally, rows: [&[u8]; 2]) -> f64 {
    gaps.with_constants::<COLOURS, _>(
        #[inline(always)]
        |gaps| tally_pairs::<T, COLOURS>(gaps, tally, rows),
    )
}

#[inline(always)]
fn tally_pairs<T: Stored, const COLOURS: usize>(gaps: Gaps, tally: Tally, rows: [&[u8]; 2]) -> f64 {
    let (pairs, unit) =
        (gaps.pairs::<T>(rows.map(bytemuck::cast_slice)), 1.0 / f64::from(gaps.images[0].format.range));
    let (mut total, mut count) = (0.0, 0u32);
    match tally {
        Tally::Pixels(threshold) => {
            for pair in pairs {
                count += u32::from(gaps.reach::<T, COLOURS>(pair, threshold));
            }
            total = count.into();
        }
        Tally::Sum => {
            for pair in pairs {
                total = gaps.fold::<T, COLOURS, _>(pair, total, |sum, gap| sum + unit * gap.abs());
            }
        }
        Tally::Squares => {
            for pair in pairs {
                total = gaps.fold::<T, COLOURS, _>(pair, total, |sum, gap| sum + (unit * gap) * (unit * gap));
            }
        }
        Tally::Peak => {
            let wider = |peak: f64, gap: f64| if gap.abs() > peak { gap.abs() } else { peak };
            for pair in pairs {
                total = wider(total, gaps.fold::<T, COLOURS, _>(pair, 0.0, wider));
            }
            total *= unit;
        }
    }
    total
}
