//! The integer correlation of one 8-bit channel, as in Arm Compute Library's `convolution_rectangle`.

use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Border, Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Error, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;

kernel_constants! {
    /// The columns that one work-item makes.
    const RUN: usize = 8;
    /// The rows that it makes.
    const ROWS: usize = 4;
}

/// No sum reaches this: 81 * 32768 * 255 is less.
const SUM_BOUND: u64 = 1 << 30;

/// Coefficients, row by row, and what their sums are divided by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coefficients {
    width: usize,
    height: usize,
    /// Every entry, or the row and then the column whose product they are.
    table: Vec<i32>,
    separable: bool,
    scale: u32,
}

/// What becomes of the frame: the pixels whose neighbours are not all in the image.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Frame {
    Computed(Border),
    /// The output is smaller than the input by the frame.
    Cropped,
    /// The frame is that of a second input, which is shaped like the output.
    Kept,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rectangle {
    source: Shape,
    signed: bool,
    coefficients: Coefficients,
    frame: Frame,
}

impl Coefficients {
    /// The number of entries in a matrix of this size, if each side is 3, 5, 7 or 9.
    pub fn count(width: usize, height: usize) -> Result<usize> {
        for (name, side) in [("width", width), ("height", height)] {
            if ![3, 5, 7, 9].contains(&side) {
                return Err(Error::invalid(format!("{name} is not 3, 5, 7 or 9")));
            }
        }
        Ok(width * height)
    }

    /// A `scale` of 0 stands for the magnitude of the entries' sum, or 1 if that is 0.
    pub fn new(width: usize, height: usize, entries: &[i16], scale: u32) -> Result<Self> {
        if Self::count(width, height)? != entries.len() {
            return Err(Error::invalid("coefficients do not fill the matrix"));
        }
        let entries: Vec<i32> = entries.iter().map(|&entry| entry.into()).collect();
        let scale = if scale == 0 { entries.iter().sum::<i32>().unsigned_abs().max(1) } else { scale };
        let factors = factors(&entries, width);
        Ok(Self { width, height, separable: factors.is_some(), table: factors.unwrap_or(entries), scale })
    }

    /// The frame's thickness at the sides, and at the top and bottom.
    pub fn reach(&self) -> (usize, usize) {
        (self.width / 2, self.height / 2)
    }
}

/// A row followed by a column, in whole numbers, whose product is every entry of the matrix.
fn factors(entries: &[i32], width: usize) -> Option<Vec<i32>> {
    fn gcd(a: i32, b: i32) -> i32 {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    let first = entries.iter().position(|&entry| entry != 0)?;
    let (pivot, row) = (first % width, &entries[first / width * width..][..width]);
    let common = row.iter().copied().fold(0, gcd);
    let row: Vec<i32> = row.iter().map(|entry| entry / common).collect();
    let column: Vec<i32> = entries.chunks(width).map(|other| other[pivot] / row[pivot]).collect();
    let exact = entries.iter().enumerate().all(|(i, &entry)| row[i % width] * column[i / width] == entry);
    exact.then(|| [row, column].concat())
}

/// A multiplier and a shift such that `n * multiplier >> 31 >> shift` is `n / scale` for every sum.
fn divider(scale: u32) -> [u32; 2] {
    let scale = u64::from(scale).min(SUM_BOUND);
    let shift = scale.next_power_of_two().trailing_zeros();
    [(1u64 << (31 + shift)).div_ceil(scale) as u32, shift]
}

impl Rectangle {
    /// `source` has one 8-bit channel. A `signed` output holds `i16` in its 16-bit samples.
    pub fn new(source: Shape, signed: bool, coefficients: Coefficients, frame: Frame) -> Result<Self> {
        let rectangle = Self { source, signed, coefficients, frame }.validated()?;
        rectangle.output().validate().map(|()| rectangle)
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new("rectangle", &[FOR_KERNELS, kernel!("convolution/rectangle.cl")], format)
}

impl Operation for Rectangle {
    fn inputs(&self) -> Vec<Shape> {
        match self.frame {
            Frame::Kept => vec![self.source, self.output()],
            _ => vec![self.source],
        }
    }

    fn output(&self) -> Shape {
        let Shape { width, height, format } = self.source;
        let format = if self.signed { Format::new(Sample::U16, 65535, 1, false) } else { format };
        let (x, y) = if matches!(self.frame, Frame::Cropped) { self.coefficients.reach() } else { (0, 0) };
        Shape { width: width.saturating_sub(2 * x), height: height.saturating_sub(2 * y), format }
    }

    fn validate(&self) -> Result<()> {
        ensure(self.source.format.pixel_bytes() == 1, "source is not one channel of 8 bits")?;
        let Coefficients { width, height, ref table, separable, scale } = self.coefficients;
        let entries = Coefficients::count(width, height)?;
        let is_whole = table.len() == if separable { width + height } else { entries };
        ensure(is_whole && scale > 0, "coefficients do not fill the matrix, or have no scale")
    }

    fn program(&self) -> Program {
        program(&self.source.format)
    }

    fn cost(&self) -> Cost {
        let products = self.output().pixels() * self.coefficients.table.len();
        Cost::of(products, 0.5, 0.08, 0.0001)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let Coefficients { width, height, ref table, separable, scale } = self.coefficients;
        let (x, y) = self.coefficients.reach();
        let (mut columns, mut rows) = (0..self.output().width, band.rows.clone());
        let (mut border, mut corner) = (Border::EDGE, [-(x as i32), -(y as i32)]);
        match self.frame {
            Frame::Computed(chosen) => border = chosen,
            Frame::Cropped => corner = [0, 0],
            Frame::Kept => {
                band.copy_from(&band.sources[1], &self.output());
                columns = x..columns.end.saturating_sub(x);
                rows = rows.start.max(y)..rows.end.min(self.output().height.saturating_sub(y));
            }
        }
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let matrix = [width as i32, height as i32, separable.into(), self.signed.into()];
        let source = &band.sources[0];
        let table: [i32; 81] = std::array::from_fn(|i| table.get(i).copied().unwrap_or(0));
        band.launch(
            c"rectangle",
            Grid::Each(columns.end.div_ceil(RUN), rows.len().div_ceil(ROWS)),
            &[source, &band.target, &columns, &rows, &corner, &border, &table, &matrix, &divider(scale)],
        )
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        let (reach, height) = (self.coefficients.reach().1, self.source.height);
        match self.frame {
            Frame::Computed(border) => border.rows(rows, reach, reach, height),
            Frame::Cropped => rows.start..rows.end + 2 * reach,
            Frame::Kept if input == 0 => Border::EDGE.rows(rows, reach, reach, height),
            Frame::Kept => rows,
        }
    }

    /// The kernel has no floating-point arithmetic, so the precision makes no difference.
    fn tolerates_fast(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_product_has_factors() {
        assert_eq!(factors(&[0, 0, 0, -2, 0, 4, 3, 0, -6], 3), Some(vec![-1, 0, 2, 0, 2, -3]));
        let mut nearly = [1; 25];
        nearly[..5].copy_from_slice(&[2, 3, 2, 2, 2]);
        assert_eq!(factors(&nearly, 5), None);
        nearly[1] = 2;
        assert!(factors(&nearly, 5).is_some());
        nearly[24] = 0;
        assert_eq!(factors(&nearly, 5), None);
        assert_eq!(factors(&[0; 9], 3), None);
    }

    #[test]
    fn multiplying_divides_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        let around_powers = (0..32).flat_map(|bit| [(1 << bit), (1 << bit) + 1, u32::MAX >> bit]);
        for scale in around_powers.chain(1..3000) {
            let [multiplier, shift] = divider(scale);
            let scale = u64::from(scale);
            let top = (SUM_BOUND - 1) / scale * scale;
            for n in [0, top.saturating_sub(1), top, SUM_BOUND - 1, random.u64(..SUM_BOUND)] {
                assert_eq!((n * u64::from(multiplier)) >> 31 >> shift, n / scale, "{n} / {scale}");
            }
        }
    }
}
