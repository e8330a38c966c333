//! Contrast: each pixel's brightness moves halfway to a sine curve, or as far away from it.

use super::colour;
use super::colour::hue::{Colour, Model, Quirks};
use crate::engine::{Band, Cost, Operation, Program, Real};
use crate::error::Result;
use crate::image::Shape;
use std::f64::consts::PI;

/// Changes the first three colours, whatever the format's `update` says.
pub struct Contrast {
    shape: Shape,
    pull: f64,
}

impl Contrast {
    pub fn new(shape: Shape, sharpen: bool) -> Self {
        Self { shape, pull: if sharpen { 0.5 } else { -0.5 } }
    }

    /// What becomes of one colour, before it is stored.
    pub fn apply(&self, colour: Colour) -> Colour {
        let (format, quirks) = (&self.shape.format, Quirks::default());
        let mut tones = Model::Hsb.split(colour, format, quirks);
        let curve = 0.5 * ((PI * (tones.level - 0.5)).sin() + 1.0);
        tones.level = (tones.level + self.pull * (curve - tones.level)).clamp(0.0, 1.0);
        Model::Hsb.join(tones, format, quirks)
    }
}

impl Operation for Contrast {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        colour::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels(), 33.0, 13.0, 0.03)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        band.launch(
            c"contrast",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &self.shape.format, &Real(self.pull)],
        )
    }
}
