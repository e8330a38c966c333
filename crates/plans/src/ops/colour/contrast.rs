//! `ContrastImage`: each pixel's brightness moves halfway to a sine curve, or as far away from it.

use super::hue::{Colour, Model};
use crate::argument::Real;
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::ops::colour;
use crate::per_pixel::{Formula, Pixels};
use crate::program::Program;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// This changes the first three colours, whatever the format's `update` says.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contrast {
    /// True adds contrast, and false removes it.
    pub sharpen: bool,
}

impl Contrast {
    /// The share of the way to the curve that the brightness goes.
    fn pull(&self) -> f64 {
        if self.sharpen { 0.5 } else { -0.5 }
    }

    /// What becomes of one colour before it is stored. A colormap's entries go through this.
    pub fn apply(&self, colour: Colour, format: &Format, quirks: &Quirks) -> Colour {
        let mut tones = Model::Hsb.split(colour, format, quirks);
        let curve = 0.5 * ((PI * (tones.level - 0.5)).sin() + 1.0);
        tones.level = (tones.level + self.pull() * (curve - tones.level)).clamp(0.0, 1.0);
        Model::Hsb.join(tones, format, quirks)
    }
}

impl Formula for Contrast {
    fn program(&self, format: &Format) -> Program {
        colour::program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        Cost::of(shape.pixels(), 33.0, 13.0, 0.03)
    }

    fn record(&self, pixels: Pixels<'_, '_>) {
        pixels.launch(c"contrast", &[&Real(self.pull())]);
    }
}
