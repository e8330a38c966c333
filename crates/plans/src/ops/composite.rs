//! `CompositeImage`: a source image laid on a canvas, at any offset.

use crate::argument::Real;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, decline_if, ensure, finite};
use base::limits::{MAX_DISSOLVE, MAX_SIDE};
use profile::Profile;
use serde::{Deserialize, Serialize};
use std::ops::Range;

kernel_enum! {
    pub enum Operator {
        Over,
        Multiply,
        Screen,
        ColorDodge,
        Blend,
        Dissolve,
        /// Takes every sample as it is. This is ImageMagick 6's Over between opaque images.
        Copy,
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parameters {
    pub operator: Operator,
    /// Where the source's top left corner lies on the canvas.
    pub offset: (isize, isize),
    /// What Blend and Dissolve multiply the source's alpha by.
    pub source_factor: f64,
    /// The same for the canvas.
    pub canvas_factor: f64,
    /// Whether float results are limited to the range.
    pub clamp: bool,
    /// Whether the canvas's alpha is multiplied by its factor outside the source too.
    pub fades_outside: bool,
    /// Whether Multiply and Screen treat each channel alone, as in ImageMagick 6 without the Sync flag.
    pub by_channel: bool,
}

impl Parameters {
    /// The source lies at the top left corner, both factors are 1, and results are clamped.
    pub fn new(operator: Operator) -> Self {
        Self {
            operator,
            offset: (0, 0),
            source_factor: 1.0,
            canvas_factor: 1.0,
            clamp: true,
            fades_outside: false,
            by_channel: false,
        }
    }
}

/// Input 0 is the canvas, and input 1 the source. The output is the whole canvas.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Composite {
    canvas: Shape,
    source: Shape,
    parameters: Parameters,
    profile: Profile,
}

impl Composite {
    /// Colours pair up by position. A gray source serves the first three, and one that the source
    /// lacks counts as zero.
    pub fn new(canvas: Shape, source: Shape, mut parameters: Parameters, profile: Profile) -> Result<Self> {
        // Any offset beyond this misses the canvas just the same.
        let near = |offset: isize| offset.clamp(-(MAX_SIDE as isize), MAX_SIDE as isize);
        parameters.offset = (near(parameters.offset.0), near(parameters.offset.1));
        Self { canvas, source, parameters, profile }.validated()
    }

    /// The kernel's `Choices`.
    fn choices(&self) -> [i32; 8] {
        let Self { parameters, profile, .. } = self;
        [
            parameters.operator as i32,
            parameters.clamp.into(),
            parameters.fades_outside.into(),
            parameters.by_channel.into(),
            profile.composite_uses_opacity.into(),
            profile.multiply_multiplies_alphas.into(),
            profile.composite_unpremultiplies.into(),
            profile.screen_adds_the_rest.into(),
        ]
    }

    /// For each sample of the canvas, the source's that it meets, or -1.
    fn pairing(&self) -> [i32; 8] {
        let (canvas, source) = (&self.canvas.format, &self.source.format);
        let mut positions = [source.channels as i32 - 1; 8];
        for (c, position) in positions.iter_mut().enumerate().take(canvas.colours) {
            *position = match source.colours {
                1 | 2 if c < 3 && canvas.colours > 2 => 0,
                colours if c < colours => c as i32,
                _ => -1,
            };
        }
        positions
    }
}

/// The part of `0..length` that a span of `size` at `offset` covers. It may be empty.
pub fn overlap(length: usize, offset: isize, size: usize) -> Range<usize> {
    let inside = |position: isize| position.clamp(0, length as isize) as usize;
    inside(offset)..inside(offset.saturating_add_unsigned(size))
}

impl Operation for Composite {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.canvas, self.source]
    }

    fn output(&self) -> Shape {
        self.canvas
    }

    fn validate(&self) -> Result<()> {
        let Parameters { offset: (x, y), source_factor, canvas_factor, .. } = self.parameters;
        let [canvas, source] =
            [self.canvas, self.source].map(|shape| (shape.format.sample, shape.format.range));
        ensure(canvas == source, "source has another sample type than the canvas")?;
        for (name, factor) in [("source_factor", source_factor), ("canvas_factor", canvas_factor)] {
            decline_if(finite(name, factor)?.abs() > MAX_DISSOLVE, "a factor is too large")?;
        }
        ensure(x.unsigned_abs().max(y.unsigned_abs()) <= MAX_SIDE, "the offset is too large")
    }

    fn program(&self) -> Program {
        Program::new("composite", &[Operator::FOR_KERNELS, kernel!("composite.cl")], &self.canvas.format)
    }

    fn cost(&self) -> Cost {
        let (Parameters { operator, offset: (x, y), .. }, canvas) = (self.parameters, &self.canvas);
        let channels = canvas.format.channels as f64;
        let (host, cpu) = match operator {
            Operator::Copy => (1.0, 2.0),
            _ if self.profile.composite_uses_opacity => (20.0, 11.0),
            _ => (10.0 * channels, 3.0 + channels),
        };
        let covered = overlap(canvas.width, x, self.source.width).len()
            * overlap(canvas.height, y, self.source.height).len();
        let outside = if self.parameters.fades_outside { canvas.pixels() - covered } else { 0 };
        Cost::of(covered, host, cpu, 0.02)
            + Cost::of(outside, 8.0, 0.0, 0.0)
            + Cost::of(canvas.pixels(), 0.0, 7.0, 0.01)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (x, y) = self.parameters.offset;
        let layer = [x as i32, y as i32, self.source.format.channels as i32, self.source.format.alpha as i32];
        band.launch(
            c"composite",
            band.each_pixel(),
            &[
                &band.sources[0],
                &band.sources[1],
                &band.target,
                &band.rows,
                &self.canvas.format,
                &layer,
                &self.pairing(),
                &self.choices(),
                &Real(self.parameters.source_factor),
                &Real(self.parameters.canvas_factor),
            ],
        )
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        if input == 0 {
            return rows;
        }
        let last = self.source.height as isize - 1;
        let nearest = |row: usize| (row as isize - self.parameters.offset.1).clamp(0, last) as usize;
        nearest(rows.start)..nearest(rows.end - 1) + 1
    }
}
