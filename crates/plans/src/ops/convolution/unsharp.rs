//! `UnsharpMaskImage`: adds back what a blur takes away, where that is more than a threshold.

use super::{Convolution, Pass};
use crate::argument::Real;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, finite};
use base::settings::Schedule;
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

    /// The passes and the `calm` of the kernel `unsharp_faint`, if that applies and would seldom have to blur.
    ///
    /// A blur whose middle weight is 0.94 moves a sample by at most 0.06 of what its neighbours span, and by less than
    /// two steps of rounding. So under a threshold of 6.5%, as in WordPress, they must span over half the range.
    fn faint(&self) -> Option<([&Pass; 2], i32)> {
        let (passes @ [across, down], range) =
            (self.blur.smallest_blur()?, f64::from(self.output().format.range));
        let calm = (self.threshold / 2.0 - 2.0) / (1.0 - across.weights[1] * down.weights[1]).max(1e-6);
        (calm >= range / 4.0).then_some((passes, calm.min(range) as i32))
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
        let samples = self.output().samples();
        let cost = self.blur.cost() + Cost::of(samples, 3.0, 0.5, 0.004);
        if self.faint().is_some() { Cost { cpu: 0.4 * samples as f64, ..cost } } else { cost }
    }

    fn host_serial_share(&self) -> f64 {
        0.25
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (source, target) = (&band.sources[0], &band.target);
        let (format, gain, threshold) = (self.output().format, Real(self.gain), Real(self.threshold));
        if let Some((passes, calm)) = self.faint().filter(|_| band.device.schedule == Schedule::Cpu) {
            let [across, down] = passes.map(|pass| pass.upload(band));
            return band.launch(
                c"unsharp_faint",
                band.each_pixel(),
                &[source, target, &band.rows, &format, &gain, &threshold, &across, &down, &calm],
            );
        }
        self.blur.record(band);
        band.launch(c"unsharp", band.each_pixel(), &[source, target, &band.rows, &format, &gain, &threshold])
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        self.blur.source_rows(input, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.blur.least_band_rows()
    }
}
