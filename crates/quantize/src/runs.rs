//! The host counts equal neighbours in a row together, as one *run*. That changes how its sums are rounded.

use crate::lanes::{Lanes, Plain};
use crate::pixels::{Layout, Pixels};

/// The bits of [`Lanes::likeness`] for all components, and for the last.
const ALL: u32 = 0b1111;
const LAST: u32 = 0b1000;

/// The runs of one row.
pub(crate) struct Runs {
    /// The first pixel of each.
    firsts: Vec<[f32; 4]>,
    /// The column at which each starts, and then the width.
    starts: Vec<u32>,
}

impl Layout {
    /// An alpha that is not in use never tells pixels apart.
    fn tolerances(&self, tolerance: f32) -> [f32; 4] {
        [tolerance, tolerance, tolerance, if self.has_alpha { tolerance } else { f32::INFINITY }]
    }

    #[inline(always)]
    fn is_clear(&self, pixel: [f32; 4]) -> bool {
        self.scale.alpha(pixel[3].into()).abs() < self.tolerance.into()
    }
}

impl Runs {
    pub fn new(width: usize) -> Self {
        Self { firsts: vec![[0.0; 4]; width], starts: vec![0; width + 1] }
    }

    /// The first pixel of each run in a row, and the columns at which they start and the last one ends.
    #[inline(always)]
    pub fn of_row<L: Lanes>(&mut self, pixels: &Pixels<'_>, y: usize) -> (&[[f32; 4]], &[u32]) {
        let quick = if pixels.layout.black.is_none() { self.by_neighbours::<L>(pixels, y) } else { None };
        let count = quick.unwrap_or_else(|| self.by_firsts(pixels, y));
        self.starts[count] = pixels.width as u32;
        (&self.firsts[..count], &self.starts[..=count])
    }

    /// The host's way: a run lasts while its pixels are like its first. Returns the number of runs.
    #[inline(never)]
    fn by_firsts(&mut self, pixels: &Pixels<'_>, y: usize) -> usize {
        let (layout, Self { firsts, starts }, mut run) = (pixels.layout, self, 0);
        pixels.read(0, y, pixels.width, [&mut firsts[..]]);
        for x in 1..pixels.width {
            let (first, next) = (firsts[run], firsts[x]);
            let likeness = Plain::likeness(first, next, layout.tolerances(layout.tolerance));
            let has_black_of_first = |place| {
                (pixels.sample(starts[run] as usize, y, place) - pixels.sample(x, y, place)).abs()
                    < layout.tolerance
            };
            let is_clear = layout.joins_transparent
                && layout.has_alpha
                && (layout.is_clear(first) || layout.is_clear(next));
            if !(likeness == ALL && layout.black.is_none_or(has_black_of_first)
                || likeness >= LAST && is_clear)
            {
                run += 1;
                (firsts[run], starts[run]) = (next, x as u32);
            }
        }
        run + 1
    }

    /// The same with no branch, which nobody could predict in a photo. It compares each pixel with the one before, and so
    /// gives up if two are alike but not equal.
    #[inline(always)]
    fn by_neighbours<L: Lanes>(&mut self, pixels: &Pixels<'_>, y: usize) -> Option<usize> {
        let (layout, width) = (*pixels.layout, pixels.width);
        let (firsts, starts) = (&mut self.firsts[..width], &mut self.starts[..width]);
        pixels.read(0, y, width, [&mut *firsts]);
        let [near, equal] =
            [layout.tolerance, f32::MIN_POSITIVE].map(|tolerance| layout.tolerances(tolerance));
        let joins_transparent = layout.joins_transparent && layout.has_alpha;
        let (mut count, mut before, mut doubt) = (1, firsts[0], 0);
        for x in 1..width {
            let next = firsts[x];
            let likeness = L::likeness(before, next, equal);
            doubt |= likeness ^ L::likeness(before, next, near);
            let needed = if joins_transparent && layout.is_clear(next) { LAST } else { ALL };
            // The place after the last run is written each time, and kept if a new one starts.
            (firsts[count], starts[count], before) = (next, x as u32, next);
            count += usize::from(likeness < needed);
        }
        (doubt == 0).then_some(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{FLOATS, pixels_of};

    #[test]
    fn both_ways_find_the_same_runs() {
        let (mut random, mut quick) = (fastrand::Rng::with_seed(1), 0);
        for case in 0..2000 {
            let layout = Layout { has_alpha: random.bool(), joins_transparent: random.bool(), ..FLOATS };
            let values = &[0.0, 65535.0, 6e-13, 12e-13][..2 + 2 * (case % 2)];
            let mut pixel = [0.0; 4];
            let mut next = |_| {
                pixel[random.usize(..4)] = *random.choice(values).unwrap();
                pixel
            };
            let samples: Vec<f32> = (0..12).flat_map(&mut next).collect();
            let (pixels, mut runs) = (pixels_of(&layout, &samples, 12), Runs::new(12));
            quick += usize::from(runs.by_neighbours::<Plain>(&pixels, 0).is_some());
            let count = runs.by_firsts(&pixels, 0);
            let (firsts, starts) = (runs.firsts[..count].to_vec(), [&runs.starts[..count], &[12]].concat());
            assert_eq!(runs.of_row::<Plain>(&pixels, 0), (&firsts[..], &starts[..]));
        }
        assert!((1000..1900).contains(&quick));
    }
}
