//! The geometry of a resize: everything but its weights, which are the costly part to work out.

use super::axis::Axis;
use super::filter::Filter;
use crate::cost::Cost;
use crate::image::{Format, Sample, Shape};
use base::error::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The two shapes of a resize.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub input: Shape,
    pub output: Shape,
    /// Whether a factor is a true quotient: `Quirks::resize_divides`.
    pub divides: bool,
}

impl Sizes {
    pub fn new(input: Shape, width: usize, height: usize) -> Result<Self> {
        Ok(Self { input, output: Shape::new(width, height, input.format)?, divides: false })
    }

    pub fn are_equal(&self) -> bool {
        (self.input.width, self.input.height) == (self.output.width, self.output.height)
    }

    /// The filter that the host takes when none is named.
    pub fn default_filter(&self, palette: bool) -> Filter {
        match self.factors() {
            (1.0, 1.0) => Filter::Point,
            (x, y) if palette || self.input.format.has_alpha() || x * y > 1.0 => Filter::Mitchell,
            _ => Filter::Lanczos,
        }
    }

    /// The new width and height over the old.
    pub fn factors(&self) -> (f64, f64) {
        let factor =
            |to, from| if self.divides { to as f64 / from as f64 } else { to as f64 * (1.0 / from as f64) };
        (factor(self.output.width, self.input.width), factor(self.output.height, self.input.height))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Passes {
    pub(super) output: Shape,
    pub(super) across: Axis,
    pub(super) down: Axis,
    pub(super) across_first: bool,
}

impl Passes {
    /// The passes for a filter that reaches so far.
    pub fn new(sizes: Sizes, reach: f64) -> Result<Self> {
        let (Sizes { input, output, .. }, (x, y)) = (sizes, sizes.factors());
        let across = Axis::new(input.width, output.width, x, reach)?;
        let down = Axis::new(input.height, output.height, y, reach)?;
        Ok(Self { output, across, down, across_first: x > y })
    }

    /// The same resize, from and to pixels in `format`.
    pub fn with_format(self, format: Format) -> Self {
        Self { output: Shape { format, ..self.output }, ..self }
    }

    /// Whether either pass is wider than a pixel. If not, the host keeps an image's palette.
    pub fn blends(&self) -> bool {
        self.across.blends || self.down.blends
    }

    /// For each pass in turn, the size of its result, and whether it or an earlier one blends.
    pub fn stages(&self) -> [((usize, usize), bool); 2] {
        let (between, first) =
            (self.between(self.input()), if self.across_first { self.across } else { self.down });
        [
            ((between.width, between.height), first.blends),
            ((self.output.width, self.output.height), self.blends()),
        ]
    }

    /// The image between the passes, if they start from `input`.
    pub(super) fn between(&self, input: Shape) -> Shape {
        match self.across_first {
            true => Shape { height: input.height, ..self.output },
            false => Shape { width: input.width, ..self.output },
        }
    }

    pub(super) fn input(&self) -> Shape {
        Shape { width: self.across.from, height: self.down.from, ..self.output }
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.output.validate()?;
        let makes_the_output = (self.across.to, self.down.to) == (self.output.width, self.output.height);
        ensure(makes_the_output, "the passes make another size")?;
        self.across.validate().and(self.down.validate())
    }

    pub(super) fn cost(&self) -> Cost {
        let (first, second) =
            if self.across_first { (self.across, self.down) } else { (self.down, self.across) };
        let weighting = if self.output.format.weighted == 0 { 1.0 } else { 1.6 };
        let (host_sample, host_tap) =
            if self.output.format.sample == Sample::F32 { (12.0, 2.0) } else { (4.0, 1.15) };
        let pass = |shape: Shape, axis: Axis| {
            let taps = axis.taps();
            Cost::of(shape.samples(), host_sample, 0.25, 0.004)
                + Cost::of(shape.samples(), host_tap * taps, 0.18 * weighting * taps, 0.001 * taps)
                + Cost::of(axis.to, 15.0 * taps, 15.0 * taps, 15.0 * taps)
        };
        pass(self.between(self.input()), first) + pass(self.output, second)
    }

    /// Whether floats are good enough, given the largest sum of absolute weights in each direction.
    pub(super) fn tolerate_fast(&self, [across, down]: [f64; 2]) -> bool {
        let format = &self.output.format;
        let never_negative = across.max(down) <= 1.0 + 1e-9;
        let steady = match (format.sample, format.weighted) {
            (Sample::F32, 0) => true,
            // Negative weights make the division by coverage ill-conditioned, and magnify a rounding
            // that flips between the passes. With both, a flipped alpha decides a whole colour.
            (Sample::F32, _) | (_, 0) => never_negative,
            _ => false,
        };
        // Float rounding is 1/256 of a step for each addition, and grows with the gain.
        let error = self.across.taps().sqrt() + self.down.taps().sqrt();
        steady && error * across * down <= 128.0
    }
}
