//! Finding what `-trim` keeps: the box around the pixels that differ from the image's corners.

use crate::image::{Format, Sample, Shape};
use crate::kernelless::Kernelless;
use crate::plain::{Plain, Stored};
use std::ops::Range;

/// What a row holds for a search that found nothing.
const NONE: f32 = -1.0;

type AreAlike = dyn Fn(&[f64], &[f64]) -> bool + Send + Sync;

/// Makes four floats for each row of an image, one for each corner: top left, top right, bottom left and bottom right.
/// Each is a column at which the row differs from that corner's pixel: the last such column for the top right corner,
/// and the first for the others.
pub struct Margins {
    pub shape: Shape,
    pub are_alike: Box<AreAlike>,
}

impl Margins {
    /// The columns and rows to keep, given what the search has made. This is `None` where releases disagree, or warn:
    /// if there is next to nothing to keep, or if the bottom corners do not give the same margin.
    pub fn kept(found: &[[f32; 4]]) -> Option<(Range<usize>, Range<usize>)> {
        let columns = |corner: usize| {
            found.iter().map(move |row| row[corner]).filter(|&x| x != NONE).map(|x| x as usize)
        };
        let [bottom, other_bottom] = [2, 3].map(|corner| found.iter().rposition(|row| row[corner] != NONE));
        let (left, right, top) =
            (columns(0).min()?, columns(1).max()?, found.iter().position(|row| row[0] != NONE)?);
        let bottom = bottom.filter(|&row| row >= top.max(1) && other_bottom <= bottom)?;
        (right >= left.max(1)).then_some((left..right + 1, top..bottom + 1))
    }
}

impl Kernelless for Margins {
    fn shapes(&self) -> [Shape; 2] {
        [self.shape, Shape { width: 1, format: Format::new(Sample::F32, 1, 4, false), ..self.shape }]
    }
}

impl Plain for Margins {
    fn fill(&self, _: usize, source: &[u8], rows: Range<usize>, target: &mut [u8]) {
        for_format!(self.shape.format, search(self, source, rows, bytemuck::cast_slice_mut(target)))
    }
}

fn search<T: Stored, const CHANNELS: usize>(
    plan: &Margins,
    source: &[u8],
    rows: Range<usize>,
    found: &mut [[f32; 4]],
) {
    let (pixels, width): (&[[T; CHANNELS]], _) = (bytemuck::cast_slice(source), plan.shape.width);
    let corners = [0, width - 1, pixels.len() - width, pixels.len() - 1].map(|place| pixels[place]);
    let is_same = |a: &[T; CHANNELS], b: &[T; CHANNELS]| bytemuck::bytes_of(a) == bytemuck::bytes_of(b);
    for (found, row) in found.iter_mut().zip(pixels.chunks_exact(width).skip(rows.start)) {
        for (i, corner) in corners.iter().enumerate() {
            if i > 1 && is_same(corner, &corners[0]) {
                found[i] = found[0];
                continue;
            }
            // A margin is mostly runs of one colour, so the host is asked to compare only the first pixel of each run.
            let mut known = None;
            let differs = |pixel: &[T; CHANNELS]| {
                let is_known = known.replace(*pixel).is_some_and(|last| is_same(&last, pixel));
                !is_known && !(plan.are_alike)(&pixel.map(T::into), &corner.map(T::into))
            };
            let column = if i == 1 { row.iter().rposition(differs) } else { row.iter().position(differs) };
            found[i] = column.map_or(NONE, |x| x as f32);
        }
    }
}
