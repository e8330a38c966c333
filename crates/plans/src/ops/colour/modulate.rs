//! `ModulateImage`: scales each pixel's brightness and saturation, and turns its hue.

use super::hue::{Colour, Model, Tones};
use crate::argument::Real;
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::ops::colour;
use crate::per_pixel::{Formula, Pixels};
use crate::program::Program;
use base::error::{Result, finite};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

/// This changes the first three colours, whatever the format's `update` says.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Modulate {
    model: Model,
    /// What is added to the hue, and what the others are multiplied by.
    change: Tones,
    quirks: Quirks,
}

impl Modulate {
    /// The three are percentages, where 100 changes nothing. A hue of 0 or 200 is half a turn.
    pub fn new(model: Model, [brightness, saturation, hue]: [f64; 3], quirks: Quirks) -> Result<Self> {
        let change = Tones {
            level: 0.01 * finite("brightness", brightness)?,
            saturation: 0.01 * finite("saturation", saturation)?,
            hue: (finite("hue", hue)? - 100.0) % 200.0 / 200.0,
        };
        Ok(Self { model, change, quirks })
    }

    /// What becomes of one colour before it is stored. A colormap's entries go through this.
    pub fn apply(&self, colour: Colour, format: &Format) -> Colour {
        let mut tones = self.model.split(colour, format, &self.quirks);
        tones.hue += self.change.hue;
        tones.saturation *= self.change.saturation;
        tones.level *= self.change.level;
        self.model.join(tones, format, &self.quirks)
    }
}

impl Formula for Modulate {
    fn program(&self, format: &Format) -> Program {
        colour::program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        Cost::of(shape.pixels(), 43.0, 11.0, 0.03)
    }

    fn record(&self, pixels: Pixels<'_, '_>) {
        pixels.launch(
            c"modulate",
            &[
                &(self.model as i32),
                &Real(self.change.hue),
                &Real(self.change.saturation),
                &Real(self.change.level),
                &i32::from(self.quirks.saturation_divides),
                &i32::from(self.quirks.full_turn_is_black),
            ],
        );
    }
}
