//! Motion blur: a convolution whose taps trail off along a line.

use super::convolve::{Convolution, Pass, matrix};
use crate::engine::{Band, Cost, Operation, Program};
use crate::error::{Error, Result, decline_if, finite};
use crate::image::{Border, EPSILON, Shape};
use crate::limits::MAX_KERNEL_SIDE;
use crate::settings::Schedule;
use std::f64::consts::PI;
use std::ops::Range;

const ROOT_OF_TAU: f64 = 2.506_628_274_631_000_2;

pub struct MotionBlur {
    convolution: Convolution,
    taps: usize,
}

/// ImageMagick's conversion, which rounds differently from `f64::to_radians`.
pub(super) fn radians(angle: f64) -> Result<f64> {
    finite("angle", PI * angle / 180.0)
}

/// How often the host fetches each tap of the whole image, which is most of its time in motion and
/// rotational blur: once a pixel where those are BGR, as in ImageMagick 6, and else once a sample.
pub(super) fn host_fetches(shape: &Shape) -> usize {
    shape.pixels() * if shape.format.bgr { 1 } else { shape.format.update.count_ones() as usize }
}

impl MotionBlur {
    /// `-motion-blur`. At 0 degrees a pixel takes from those to its right; at 90, from those below.
    pub fn new(shape: Shape, border: Border, radius: f64, sigma: f64, angle: f64) -> Result<Self> {
        let count = matrix::entries(matrix::optimal_width(radius, sigma, 1, &shape.format)?, 1)?;
        let (sigma, angle) = (sigma.max(EPSILON), radians(angle)?);
        let bell = |i: usize| (-((i * i) as f64) / (2.0 * sigma * sigma)).exp() / (ROOT_OF_TAU * sigma);
        let total: f64 = (0..count).map(bell).sum();
        let weights: Vec<f64> = (0..count).map(|i| bell(i) / total).collect();

        // At multiples of 30 degrees, the last bit of these decides between two pixels.
        let (x, y) = (count as f64 * angle.cos(), count as f64 * angle.sin());
        let length = y.hypot(x);
        let offset = |i: usize| [x, y].map(|side| (i as f64 * side / length - 0.5).ceil() as isize);
        Self::from_taps(shape, border, &weights, &(0..count).map(offset).collect::<Vec<_>>())
    }

    /// Each weight multiplies the pixel at its `[x, y]` offset.
    pub fn from_taps(shape: Shape, border: Border, weights: &[f64], offsets: &[[isize; 2]]) -> Result<Self> {
        if matrix::entries(weights.len(), 1)? != offsets.len() {
            return Err(Error::invalid("there is not one offset for each weight"));
        }
        let tap = |(&weight, &[x, y]): (&f64, &[isize; 2])| {
            decline_if(x.unsigned_abs().max(y.unsigned_abs()) >= MAX_KERNEL_SIDE, "an offset is too large")?;
            Ok((x as i32, y as i32, finite("a weight", weight)?))
        };
        let taps = weights.iter().zip(offsets).map(tap).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            convolution: Convolution::new(shape, border, vec![Pass::from_taps(&taps)])?,
            taps: taps.len(),
        })
    }
}

impl Operation for MotionBlur {
    fn output(&self) -> Shape {
        self.convolution.output()
    }

    fn program(&self) -> Program {
        self.convolution.program()
    }

    fn cost(&self) -> Cost {
        Cost { host: (host_fetches(&self.output()) * self.taps) as f64 * 22.0, ..self.convolution.cost() }
    }

    fn host_serial_share(&self) -> f64 {
        0.2
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        self.convolution.enqueue(band)
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        self.convolution.source_rows(input, rows)
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        self.convolution.scratch_bytes(rows, schedule)
    }

    fn least_band_rows(&self) -> usize {
        self.convolution.least_band_rows()
    }

    fn tolerates_fast(&self) -> bool {
        self.convolution.tolerates_fast()
    }
}
