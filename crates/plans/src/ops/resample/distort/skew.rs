//! The angle search of `DeskewImage`. It sums the dark pixels along lines of many slopes, and takes the slope at
//! which neighbouring lines differ most: there the lines follow the text.

use crate::image::{Format, Sample, Shape};
use crate::kernelless::Kernelless;
use crate::plain::{Plain, Stored};
use std::f64::consts::PI;
use std::ops::Range;

/// Pixels are counted in groups of so many columns.
const GROUP: usize = 8;

/// Makes an image with a byte for each group of a row: how many of its pixels have a colour below the threshold.
pub struct DarkCounts {
    pub input: Shape,
    pub threshold: f64,
}

impl Kernelless for DarkCounts {
    fn shapes(&self) -> [Shape; 2] {
        let format = Format::new(Sample::U8, 255, 1, false);
        [self.input, Shape { width: self.input.width.div_ceil(GROUP), format, ..self.input }]
    }
}

impl Plain for DarkCounts {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        for_format!(self.input.format, count_dark(self, source, target))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn count_dark<T: Stored, const CHANNELS: usize>(work: &DarkCounts, source: &[u8], counts: &mut [u8]) {
    let (source, Shape { width, format, .. }): (&[[T; CHANNELS]], _) =
        (bytemuck::cast_slice(source), work.input);
    // Neither black nor alpha counts.
    let colours = if format.colours == 1 { [0; 3] } else { [0, 1 % CHANNELS, 2 % CHANNELS] };
    let is_dark =
        |pixel: &[T; CHANNELS]| colours.iter().fold(false, |is, &c| is | (pixel[c].into() < work.threshold));
    let groups = source.chunks(width).flat_map(|row| row.chunks(GROUP));
    for (count, group) in counts.iter_mut().zip(groups) {
        *count = group.iter().map(|pixel| u8::from(is_dark(pixel))).sum();
    }
}

/// The score of each slope that leans one way, given an image's [`DarkCounts`] in rows of `groups`.
pub fn slope_scores(counts: &[u8], groups: usize, is_falling: bool) -> Vec<u64> {
    let (width, height) = (groups.next_power_of_two(), counts.len() / groups);
    let mut lines = [vec![0; width * height], vec![0; width * height]];
    // Some rows at a time, so that both the rows and the columns stay in the cache.
    for (block, rows) in counts.chunks(32 * groups).enumerate() {
        for x in 0..groups {
            let column = &mut lines[0][if is_falling { groups - 1 - x } else { x } * height + 32 * block..];
            column.iter_mut().zip(rows.chunks(groups)).for_each(|(to, row)| *to = row[x].into());
        }
    }
    scores(&mut lines, height)
}

/// The degrees by which to turn an image that has these [`slope_scores`].
pub fn skew_angle(falling: &[u64], rising: &[u64]) -> f64 {
    let width = rising.len();
    let skews = falling[1..].iter().rev().chain(rising).zip(1 - width as isize..);
    let (_, skew) =
        skews.fold((0, 0), |best, (&score, skew)| if score > best.0 { (score, skew) } else { best });
    180.0 * -(skew as f64 / width as f64 / GROUP as f64).atan() / PI
}

/// The score of each slope, given the counts in `lines[0]`, column after column.
///
/// Each round joins neighbouring blocks of columns. In a block that is `size` wide, column `i` holds the sums along
/// the lines that drop by `i` rows within it. Like the host's, the sums wrap around.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn scores(lines: &mut [Vec<u16>; 2], height: usize) -> Vec<u64> {
    let width = lines[0].len() / height;
    for size in (0..width.ilog2()).map(|round| 1 << round) {
        let [old, new] = &mut *lines;
        for (x, sums) in new.chunks_mut(height).enumerate() {
            let (block, slope) = (x / (2 * size) * (2 * size), x % (2 * size));
            let column = |x: usize| &old[x * height..][..height];
            let right = &column(block + size + slope / 2)[slope.div_ceil(2).min(height)..];
            let left = column(block + slope / 2);
            sums.iter_mut().zip(left).zip(right).for_each(|((sum, &a), &b)| *sum = a.wrapping_add(b));
            sums[right.len()..].copy_from_slice(&left[right.len()..]);
        }
        lines.swap(0, 1);
    }
    let square = |(&a, &b): (&u16, &u16)| u64::from(u32::from(a.abs_diff(b)).pow(2));
    lines[0].chunks(height).map(|sums| sums.iter().zip(&sums[1..]).map(square).sum()).collect()
}
