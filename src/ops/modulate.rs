//! Modulate: scales each pixel's brightness and saturation, and turns its hue.

use super::colour;
use super::colour::hue::{Colour, Tones};
pub use super::colour::hue::{Model, Quirks};
use crate::engine::{Band, Cost, Operation, Program, Real};
use crate::error::{Result, finite};
use crate::image::Shape;

/// Changes the first three colours, whatever the format's `update` says.
pub struct Modulate {
    shape: Shape,
    model: Model,
    /// What is added to the hue, and the factors of the others.
    change: Tones,
    pub quirks: Quirks,
}

impl Modulate {
    /// The three are percentages, where 100 changes nothing. A hue of 0 or 200 is half a turn.
    pub fn new(shape: Shape, model: Model, brightness: f64, saturation: f64, hue: f64) -> Result<Self> {
        let change = Tones {
            level: 0.01 * finite("brightness", brightness)?,
            saturation: 0.01 * finite("saturation", saturation)?,
            hue: (finite("hue", hue)? - 100.0) % 200.0 / 200.0,
        };
        Ok(Self { shape, model, change, quirks: Quirks::default() })
    }

    /// What becomes of one colour, before it is stored.
    pub fn apply(&self, colour: Colour) -> Colour {
        let mut tones = self.model.split(colour, &self.shape.format, self.quirks);
        tones.hue += self.change.hue;
        tones.saturation *= self.change.saturation;
        tones.level *= self.change.level;
        self.model.join(tones, &self.shape.format, self.quirks)
    }
}

impl Operation for Modulate {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        colour::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels(), 43.0, 11.0, 0.03)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        band.launch(
            c"modulate",
            band.each_pixel(),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &self.shape.format,
                &(self.model as i32),
                &Real(self.change.hue),
                &Real(self.change.saturation),
                &Real(self.change.level),
                &i32::from(self.quirks.divides),
                &i32::from(self.quirks.full_turn_is_black),
            ],
        )
    }
}
