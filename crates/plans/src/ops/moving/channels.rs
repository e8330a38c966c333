//! Giving an image other channels, as when a gray one becomes RGB, or gains an opaque alpha.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, ensure};
use base::limits::MAX_CHANNELS;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rechannel {
    input: Shape,
    format: Format,
}

impl Rechannel {
    /// Returns `None` if the samples would stay as they are.
    pub fn to(input: Shape, format: Format) -> Result<Option<Self>> {
        let is_same = (input.format.channels, input.format.alpha) == (format.channels, format.alpha);
        (!is_same).then(|| Self { input, format }.validated()).transpose()
    }

    /// What becomes of one pixel.
    pub fn pixel(from: &Format, to: &Format, samples: [f32; MAX_CHANNELS]) -> [f32; MAX_CHANNELS] {
        if (from.channels, from.alpha) == (to.channels, to.alpha) {
            return samples;
        }
        std::array::from_fn(|c| pick(from, to, c).map_or(opaque(to), |c| samples[c]))
    }
}

/// The channel of `from` that channel `c` of `to` is a copy of, unless it is a new alpha.
pub(super) fn pick(from: &Format, to: &Format, c: usize) -> Option<usize> {
    if c < to.colours { Some(c.min(from.colours - 1)) } else { from.has_alpha().then_some(from.channels - 1) }
}

fn opaque(format: &Format) -> f32 {
    if format.alpha == Alpha::Alpha { format.range as f32 } else { 0.0 }
}

impl Operation for Rechannel {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { format: self.format, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        let (from, to) = (&self.input.format, &self.format);
        let is_alike =
            (from.sample, from.range) == (to.sample, to.range) && [1, to.colours].contains(&from.colours);
        ensure(is_alike, "the colours cannot be carried over")
    }

    fn program(&self) -> Program {
        super::program(&self.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.output().samples(), 4.0, 1.0, 0.004)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (from, to) = (&self.input.format, &self.format);
        let picks: [i32; 8] = std::array::from_fn(|c| pick(from, to, c).map_or(-1, |c| c as i32));
        let channels = [from.channels as i32, to.channels as i32];
        band.launch(
            c"rechannel",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &channels, &picks, &opaque(to)],
        );
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
