//! Unsharp masking: adding back what a blur takes away, where that is more than a threshold.

use super::convolve::{Convolution, Matrix, Pass};
use crate::engine::{Band, Cost, Operation, Program, Real};
use crate::error::{Result, finite};
use crate::image::{Border, Shape};
use crate::settings::Schedule;
use std::ops::Range;

/// Always exact: the least error in the blur could put a sample on the wrong side of the threshold.
pub struct UnsharpMask {
    blur: Convolution,
    gain: f64,
    /// In sample units. It is compared with twice the difference from the blur.
    threshold: f64,
}

impl UnsharpMask {
    /// `-unsharp`. The threshold is a share of the range.
    pub fn new(
        shape: Shape,
        border: Border,
        radius: f64,
        sigma: f64,
        gain: f64,
        threshold: f64,
    ) -> Result<Self> {
        let passes = Matrix::blur(radius, sigma, &shape.format)?.iter().map(Pass::from).collect();
        Self::with_blur(Convolution::new(shape, border, passes)?, gain, threshold)
    }

    /// Sharpens the channels that `blur` updates.
    pub fn with_blur(blur: Convolution, gain: f64, threshold: f64) -> Result<Self> {
        let threshold = f64::from(blur.output().format.range) * finite("threshold", threshold)?;
        Ok(Self { blur, gain: finite("gain", gain)?, threshold })
    }
}

impl Operation for UnsharpMask {
    fn output(&self) -> Shape {
        self.blur.output()
    }

    fn program(&self) -> Program {
        self.blur.program()
    }

    fn cost(&self) -> Cost {
        self.blur.cost() + Cost::of(self.output().samples(), 3.0, 0.5, 0.004)
    }

    fn host_serial_share(&self) -> f64 {
        0.25
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let (source, target) = (&band.sources[0], &band.target);
        self.blur.enqueue_between(band, source, target, band.rows.clone())?;
        let (format, gain, threshold) = (self.output().format, Real(self.gain), Real(self.threshold));
        band.launch(c"unsharp", band.each_pixel(), &[source, target, &band.rows, &format, &gain, &threshold])
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        self.blur.source_rows(input, rows)
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        self.blur.scratch_bytes(rows, schedule)
    }

    fn least_band_rows(&self) -> usize {
        self.blur.least_band_rows()
    }
}
