//! Composite: a source image laid on a canvas, at any offset.

use crate::engine::{Band, Cost, Operation, Program, Real};
use crate::error::{Error, Result, decline_if, finite};
use crate::image::Shape;
use crate::limits::{MAX_DISSOLVE, MAX_SIDE};
use std::ops::Range;

/// The numbers are those of `kernels/composite.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Over = 0,
    Multiply = 1,
    Screen = 2,
    ColorDodge = 3,
    Blend = 4,
    Dissolve = 5,
    /// Every sample as it is: ImageMagick 6's Over between opaque images.
    Copy = 6,
}

/// Whose formulas apply. The numbers are those of `kernels/composite.cl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// ImageMagick 6 without the Sync flag: Multiply and Screen treat each channel alone.
    Unsynced6 = 0,
    Version6 = 1,
    /// ImageMagick 7 before 7.1.0-14, where Multiply multiplies the alphas.
    Early7 = 2,
    /// From 7.1.0-14.
    Middle7 = 3,
    /// From 7.1.2-16, with new Multiply, Screen and ColorDodge.
    Late7 = 4,
    /// From 7.1.2-28, with a new Screen.
    #[default]
    Newest = 5,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub dialect: Dialect,
}

impl Parameters {
    /// At the top left corner, with factors of 1, and clamped.
    pub fn new(operator: Operator) -> Self {
        Self {
            operator,
            offset: (0, 0),
            source_factor: 1.0,
            canvas_factor: 1.0,
            clamp: true,
            fades_outside: false,
            dialect: Dialect::default(),
        }
    }
}

/// Input 0 is the canvas, and input 1 the source. The output is the whole canvas.
pub struct Composite {
    canvas: Shape,
    source: Shape,
    parameters: Parameters,
}

impl Composite {
    /// Colours pair up by position. A gray source serves the first three, and one that the source
    /// lacks counts as zero.
    pub fn new(canvas: Shape, source: Shape, mut parameters: Parameters) -> Result<Self> {
        if (canvas.format.sample, canvas.format.range) != (source.format.sample, source.format.range) {
            return Err(Error::invalid("source has another sample type than the canvas"));
        }
        let factors =
            [("source_factor", parameters.source_factor), ("canvas_factor", parameters.canvas_factor)];
        for (name, factor) in factors {
            decline_if(finite(name, factor)?.abs() > MAX_DISSOLVE, "a factor is too large")?;
        }
        // Any offset beyond this misses the canvas just the same.
        let near = |offset: isize| offset.clamp(-(MAX_SIDE as isize), MAX_SIDE as isize);
        parameters.offset = (near(parameters.offset.0), near(parameters.offset.1));
        Ok(Self { canvas, source, parameters })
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
    fn output(&self) -> Shape {
        self.canvas
    }

    fn program(&self) -> Program {
        Program::new("composite", &[include_str!("../../kernels/composite.cl")], &self.canvas.format)
    }

    fn cost(&self) -> Cost {
        let (Parameters { operator, dialect, offset: (x, y), .. }, canvas) = (self.parameters, &self.canvas);
        let channels = canvas.format.channels as f64;
        let (host, cpu) = match (operator, dialect) {
            (Operator::Copy, _) => (1.0, 2.0),
            (_, Dialect::Unsynced6 | Dialect::Version6) => (20.0, 11.0),
            _ => (10.0 * channels, 3.0 + channels),
        };
        let covered = overlap(canvas.width, x, self.source.width).len()
            * overlap(canvas.height, y, self.source.height).len();
        let outside = if self.parameters.fades_outside { canvas.pixels() - covered } else { 0 };
        Cost::of(covered, host, cpu, 0.02)
            + Cost::of(outside, 8.0, 0.0, 0.0)
            + Cost::of(canvas.pixels(), 0.0, 7.0, 0.01)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let Parameters { operator, offset: (x, y), clamp, fades_outside, dialect, .. } = self.parameters;
        let layer = [x as i32, y as i32, self.source.format.channels as i32, self.source.format.alpha as i32];
        let rules = [operator as i32, dialect as i32, clamp.into(), fades_outside.into()];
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
                &rules,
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
