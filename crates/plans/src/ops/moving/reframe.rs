//! Cropping and padding: taking a rectangle from an image and from the border around it.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Extend, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, ensure};
use base::limits::MAX_SIDE;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reframe {
    input: Shape,
    /// The rectangle's top left corner in the input. It is negative where the result has a margin before the image.
    corner: (isize, isize),
    size: (usize, usize),
    border: Border,
}

impl Reframe {
    pub fn new(input: Shape, corner: (isize, isize), size: (usize, usize), border: Border) -> Result<Self> {
        Self { input, corner, size, border }.validated()
    }
}

impl Operation for Reframe {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { width: self.size.0, height: self.size.1, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        self.output().validate()?;
        self.border.validate()?;
        let (x, y) = self.corner;
        ensure(x.unsigned_abs().max(y.unsigned_abs()) <= MAX_SIDE, "the offset is too large")
    }

    fn program(&self) -> Program {
        super::program(&self.input.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.output().samples(), 2.0, 1.0, 0.004)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (corner, channels) =
            ([self.corner.0 as i32, self.corner.1 as i32], self.input.format.channels as i32);
        band.launch(
            c"reframe",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &channels, &corner, &self.border],
        );
    }

    /// A band in a margin reads only the rows that it repeats, so that a large image can be tiled in bands.
    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        let height = self.input.height as isize;
        let [first, last] = [rows.start, rows.end - 1].map(|row| row as isize + self.corner.1);
        // Copy 0 is the image itself, copy -1 lies above it, and so on. A mirror turns the odd ones over.
        let copy = |row: isize| row.div_euclid(height);
        let mirrored = |row: isize| row.rem_euclid(2 * height).min((-1 - row).rem_euclid(2 * height));
        let (low, high) = match (self.border.y, copy(last) - copy(first)) {
            (Extend::Edge | Extend::Fill, _) => (first.clamp(0, height - 1), last.clamp(0, height - 1)),
            (Extend::Tile, 0) => (first.rem_euclid(height), last.rem_euclid(height)),
            (Extend::Mirror, folds @ (0 | 1)) => {
                let fold = if folds == 0 { first } else { copy(last) * height };
                let [a, b, c] = [first, fold, last].map(mirrored);
                (a.min(b).min(c), a.max(b).max(c))
            }
            _ => (0, height - 1),
        };
        low as usize..high as usize + 1
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
