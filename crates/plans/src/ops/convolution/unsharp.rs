//! `UnsharpMaskImage`: adds back what a blur takes away, where that is more than a threshold.

use super::Convolution;
use crate::argument::Real;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, finite};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// This is always exact, because the least error in the blur could put a sample on the wrong side of
/// the threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
        Self::with_blur(Convolution::blur(shape, border, radius, sigma)?, gain, threshold)
    }

    /// Sharpens the channels that `blur` updates.
    pub fn with_blur(blur: Convolution, gain: f64, threshold: f64) -> Result<Self> {
        let threshold = f64::from(blur.output().format.range) * finite("threshold", threshold)?;
        Ok(Self { blur, gain: finite("gain", gain)?, threshold })
    }
}

impl Operation for UnsharpMask {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.blur.output()]
    }

    fn output(&self) -> Shape {
        self.blur.output()
    }

    fn validate(&self) -> Result<()> {
        self.blur.validate()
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

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (source, target) = (&band.sources[0], &band.target);
        self.blur.record(band);
        let (format, gain, threshold) = (self.output().format, Real(self.gain), Real(self.threshold));
        band.launch(c"unsharp", band.each_pixel(), &[source, target, &band.rows, &format, &gain, &threshold])
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        self.blur.source_rows(input, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.blur.least_band_rows()
    }
}
