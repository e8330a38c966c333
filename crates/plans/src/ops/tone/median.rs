//! The median of several frames. The host sorts whole pixels by one number each, their *key*, and takes the middle one.
//! Pixels with equal keys stay in the order of their frames, since glibc's `qsort` is a merge sort.
//!
//! Here a sorting network finds the middle key for a block of pixels at once, and counting then finds its frame.

use super::stack::{BLOCK, Frames};
use crate::plain::Stored;
use std::ops::Range;

/// How the host sorts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// By the sum of all samples, alpha among them.
    RisingSum,
    /// By the luma of blue, green and red, without its fraction.
    FallingLuma,
    /// By the red, without its fraction.
    FallingGray,
}

/// Zero and the floats of these magnitudes are multiples of 2⁻²⁹, so a double holds any sum of ten of them exactly.
const EXACTLY_SUMMED: Range<f64> = 1.0 / 64.0..(1 << 20) as f64;

impl Order {
    /// What a falling order goes by, with its fraction.
    #[inline(always)]
    fn brightness<T: Stored, const CHANNELS: usize>(self, pixel: &[T; CHANNELS]) -> f64 {
        let [blue, green, red] = [0, 1, 2].map(|c| pixel[c % CHANNELS].into());
        if self == Self::FallingGray { red } else { 0.212656 * red + 0.715158 * green + 0.072186 * blue }
    }

    /// Keys rise in the host's order, as long as all samples are [ordinary](is_ordinary).
    #[inline(always)]
    fn find_keys<T: Stored, const CHANNELS: usize>(
        self,
        pixels: &[[T; CHANNELS]; BLOCK],
        keys: &mut [f64; BLOCK],
    ) {
        // Only ImageMagick 6's four samples come in a falling order.
        if CHANNELS == 4 && self != Self::RisingSum {
            for (key, pixel) in keys.iter_mut().zip(pixels) {
                *key = -self.brightness(pixel).trunc();
            }
        } else {
            for (key, pixel) in keys.iter_mut().zip(pixels) {
                *key = pixel[1..].iter().fold(pixel[0].into(), |sum, &sample| sum + sample.into());
            }
        }
    }

    /// The host's comparison of any two pixels. With a NaN or an overflow it is no consistent order.
    fn is_after<T: Stored, const CHANNELS: usize>(self, a: &[T; CHANNELS], b: &[T; CHANNELS]) -> bool {
        if self == Self::RisingSum {
            return a.iter().zip(b).fold(0.0, |sum, (&a, &b)| sum + (a.into() - b.into())) > 0.0;
        }
        // C's cast gives the least `int` on x86-64 for a value that none holds. On aarch64 it saturates, as Rust's does.
        let fits = |value: f64| value < -f64::from(i32::MIN) || cfg!(target_arch = "aarch64");
        let [a, b] =
            [a, b].map(|it| self.brightness(it)).map(|it| if fits(it) { it as i32 } else { i32::MIN });
        b.wrapping_sub(a) > 0
    }
}

/// Whether comparing keys is the same as the host's comparison, for pixels with these samples.
#[inline(always)]
fn is_ordinary<T: Stored>(samples: &[T]) -> bool {
    let [least, end] = [EXACTLY_SUMMED.start, EXACTLY_SUMMED.end].map(|limit| (limit as f32).to_bits());
    let is_fine = |magnitude: u32| (magnitude == 0) | (magnitude.wrapping_sub(least) < end - least);
    size_of::<T>() < 4 || samples.iter().fold(true, |all, sample| all & is_fine(sample.bits() << 1 >> 1))
}

/// The exchanges of Batcher's sorting network for `count` values, without those that the middle one does not depend on.
/// Each puts the lesser of two values in the earlier place.
fn network(count: usize) -> Vec<[u32; 2]> {
    let mut exchanges = Vec::new();
    for run in (0..count.next_power_of_two().ilog2()).map(|power| 1 << power) {
        // Sorted runs of this length are merged in pairs.
        for gap in std::iter::successors(Some(run), |gap| (*gap > 1).then_some(gap / 2)) {
            let firsts = (gap % run..count).step_by(2 * gap).flat_map(|start| start..start + gap);
            let within = firsts.filter(|i| i + gap < count && i / (2 * run) == (i + gap) / (2 * run));
            exchanges.extend(within.map(|i| [i as u32, (i + gap) as u32]));
        }
    }
    let mut matters: Vec<_> = (0..count).map(|i| i == count / 2).collect();
    exchanges.reverse();
    exchanges.retain(|&[a, b]| {
        let is_needed = matters[a as usize] || matters[b as usize];
        (matters[a as usize], matters[b as usize]) = (is_needed, is_needed);
        is_needed
    });
    exchanges.reverse();
    exchanges
}

/// Sorts with the very comparisons that a top-down merge sort makes. Rust's own sort demands a consistent order.
fn merge_sort<P: Copy>(items: &mut [P], spare: &mut Vec<P>, is_after: &impl Fn(&P, &P) -> bool) {
    if items.len() < 2 {
        return;
    }
    let half = items.len() / 2;
    merge_sort(&mut items[..half], spare, is_after);
    merge_sort(&mut items[half..], spare, is_after);
    spare.clear();
    spare.extend(&items[..half]);
    let (mut left, mut right) = (0, half);
    while left < half {
        let takes_right = right < items.len() && is_after(&spare[left], &items[right]);
        items[left + right - half] = if takes_right { items[right] } else { spare[left] };
        *(if takes_right { &mut right } else { &mut left }) += 1;
    }
}

pub(super) struct Median {
    order: Order,
    frames: usize,
    exchanges: Vec<[u32; 2]>,
}

impl Median {
    pub fn new(order: Order, frames: usize) -> Self {
        Self { order, frames, exchanges: network(frames) }
    }

    /// The nanoseconds for one pixel of one frame, apart from reading it.
    pub fn time(&self) -> f64 {
        1.0 + 0.3 * self.exchanges.len() as f64 / self.frames as f64
    }

    #[inline(always)]
    pub fn fill<T: Stored, const CHANNELS: usize>(
        &self,
        frames: &Frames<'_, T, CHANNELS>,
        target: &mut [[T; CHANNELS]],
    ) {
        let (mut keys, mut sorted) = (vec![[0.0; BLOCK]; self.frames], vec![[0.0; BLOCK]; self.frames]);
        let (mut spare, mut pixels, mut merged) = ([[T::zeroed(); CHANNELS]; BLOCK], Vec::new(), Vec::new());
        let has_opacity = CHANNELS == 4 && frames.format.bgr;
        for (start, target) in (0..).step_by(BLOCK).zip(target.chunks_mut(BLOCK)) {
            let mut is_unusual = [false; BLOCK];
            for (frame, keys) in keys.iter_mut().enumerate() {
                let block = frames.block(frame, &(start..start + target.len()), &mut spare);
                self.order.find_keys(block, keys);
                if !is_ordinary(block.as_flattened()) {
                    is_unusual.iter_mut().zip(block).for_each(|(is, pixel)| *is |= !is_ordinary(pixel));
                }
            }
            let middle = self.middle_frames(&keys, &mut sorted);
            for (i, pixel) in target.iter_mut().enumerate() {
                *pixel = if is_unusual[i] {
                    pixels.clear();
                    pixels.extend((0..self.frames).map(|frame| frames.pixel(frame, start + i)));
                    merge_sort(&mut pixels, &mut merged, &|a, b| self.order.is_after(a, b));
                    pixels[self.frames / 2]
                } else {
                    frames.pixel(middle[i] as usize, start + i)
                };
            }
            // The host adds each float to zero, which drops the sign of a zero. An opacity is rounded twice on its way.
            if size_of::<T>() == 4 {
                target.as_flattened_mut().iter_mut().for_each(|it| *it = T::store((*it).into() + 0.0));
                for pixel in target.iter_mut().filter(|_| has_opacity) {
                    pixel[CHANNELS - 1] = frames.inverted(frames.inverted(pixel[CHANNELS - 1]));
                }
            }
        }
    }

    /// For each pixel of a block, the frame that a stable sort of its keys puts in the middle.
    #[inline(always)]
    fn middle_frames(&self, keys: &[[f64; BLOCK]], sorted: &mut [[f64; BLOCK]]) -> [i64; BLOCK] {
        sorted.copy_from_slice(keys);
        for &[first, second] in &self.exchanges {
            let (before, after) = sorted.split_at_mut(second as usize);
            for (a, b) in before[first as usize].iter_mut().zip(&mut after[0]) {
                (*a, *b) = (if *a < *b { *a } else { *b }, if *a > *b { *a } else { *b });
            }
        }
        // These count the frames with the middle key that come before the middle frame.
        let (middle, mut ties) = (&sorted[self.frames / 2], [(self.frames / 2) as i64; BLOCK]);
        for keys in keys {
            for i in 0..BLOCK {
                ties[i] -= i64::from(keys[i] < middle[i]);
            }
        }
        // A frame comes before the middle one unless it uses up the last of those.
        let mut earlier = [0; BLOCK];
        for keys in &keys[..self.frames - 1] {
            for i in 0..BLOCK {
                ties[i] -= i64::from(keys[i] == middle[i]);
                earlier[i] += i64::from(ties[i] >= 0);
            }
        }
        earlier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_frame_is_that_of_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in (1..70).chain([255, 1000]) {
            let mut key = |pixel: usize| random.usize(..=pixel * pixel) as f64;
            let keys: Vec<[f64; BLOCK]> = (0..count).map(|_| std::array::from_fn(&mut key)).collect();
            let found = Median::new(Order::RisingSum, count).middle_frames(&keys, &mut keys.clone());
            for (pixel, found) in found.into_iter().enumerate() {
                let [mut stable, mut merged] = [(); 2].map(|()| Vec::from_iter(0..count));
                stable.sort_by_key(|&frame| keys[frame][pixel] as usize);
                merge_sort(&mut merged, &mut Vec::new(), &|&a, &b| keys[a][pixel] > keys[b][pixel]);
                assert_eq!((found as usize, merged), (stable[count / 2], stable), "{count} frames");
            }
        }
    }
}
