//! The composite family: laying one image on another, as in `-composite`, `-flatten` and `-extent`.
//!
//! This file has the plan, [`Composite`], which serves every operator but [`ChangeMask`]. `over` does the commonest case in Rust.
//! [`Masked`] does that through a mask. [`Gaps`] and [`Highlights`] are the number and the picture of `-compare`.

mod change_mask;
mod distortion;
mod highlights;
mod masked;
mod over;
mod resemblance;

pub use change_mask::{ChangeMask, ChangedPixels};
pub use distortion::{Gaps, Tally};
pub use highlights::{Criterion, Highlights};
pub use masked::Masked;
pub(super) use over::clipped;
pub use resemblance::{Judge, Resemblance};

use super::colour::intensity::{self, Intensity, Terms};
use crate::argument::{Arg, Layout, Real};
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Format, Shape};
use crate::operation::Operation;
use crate::plain::Plain;
use crate::program::{ANY_LAYOUT, BATCHES, Program};
use base::error::{Reason, Result, decline_if, ensure, finite};
use base::limits::{MAX_DISSOLVE, MAX_SIDE};
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;

kernel_enum! {
    pub enum Operator {
        Over,
        DstOver,
        Copy,
        Src,
        CopyAlpha,
        In,
        DstIn,
        Out,
        DstOut,
        Atop,
        DstAtop,
        Blend,
        Dissolve,
        Plus,
        LinearDodge,
        MinusDst,
        MinusSrc,
        Difference,
        Darken,
        Lighten,
        /// From here on, ImageMagick 6 works on colours from 0 to 1. The kernel goes by this order.
        Multiply,
        Screen,
        ColorDodge,
        ColorBurn,
        DivideDst,
        DivideSrc,
        HardLight,
        Overlay,
        SoftLight,
    }
}

impl Operator {
    /// Whether it is another operator with the two images exchanged.
    fn exchanges(self) -> bool {
        use Operator::*;
        matches!(self, DstOver | DstIn | DstOut | DstAtop | MinusSrc | DivideSrc | Overlay)
    }
}

kernel_enum! {
    /// What becomes of the canvas outside the source.
    pub enum Outside {
        Kept,
        /// Its alpha is multiplied by the canvas's factor.
        Faded,
        /// It keeps its colours, but becomes transparent.
        Transparent,
        /// It becomes transparent black.
        Cleared,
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
    pub outside: Outside,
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
            outside: Outside::Kept,
            by_channel: false,
        }
    }
}

/// Input 0 is the canvas, and input 1 the source. The output is the whole canvas.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Composite {
    canvas: Shape,
    source: Shape,
    /// The result's format.
    format: Format,
    parameters: Parameters,
    /// How CopyAlpha makes alpha from the colours of a source that has none.
    intensity: Option<Terms>,
    quirks: Quirks,
}

impl Composite {
    /// Colours pair up by position, and a gray source serves the first three.
    pub fn new(canvas: Shape, source: Shape, parameters: Parameters, quirks: Quirks) -> Result<Self> {
        Self::unchecked(canvas, source, parameters, quirks).validated()
    }

    /// CopyAlpha, whose result has `format`: the canvas's, with alpha.
    pub fn copy_alpha(
        [canvas, source]: [Shape; 2],
        format: Format,
        parameters: Parameters,
        intensity: Intensity,
        quirks: Quirks,
    ) -> Result<Self> {
        let intensity = Some(Terms::new(intensity, &format, &quirks, false));
        Self { format, intensity, ..Self::unchecked(canvas, source, parameters, quirks) }.validated()
    }

    fn unchecked(canvas: Shape, source: Shape, mut parameters: Parameters, quirks: Quirks) -> Self {
        // A source at any larger offset lies wholly outside the canvas too, so limiting the offset changes nothing.
        let near = |offset: isize| offset.clamp(-(MAX_SIDE as isize), MAX_SIDE as isize);
        parameters.offset = (near(parameters.offset.0), near(parameters.offset.1));
        Self { canvas, source, format: canvas.format, parameters, intensity: None, quirks }
    }

    /// The kernel's `Choices`.
    fn choices(&self) -> [i32; 10] {
        let Self { parameters, quirks, .. } = self;
        [
            parameters.operator as i32,
            parameters.operator.exchanges().into(),
            parameters.outside as i32,
            parameters.clamp.into(),
            parameters.by_channel.into(),
            quirks.multiply_multiplies_alphas.into(),
            quirks.src_copies.into(),
            quirks.screen_adds_the_rest.into(),
            quirks.blends_are_limited.into(),
            quirks.copy_alpha_takes_intensity.into(),
        ]
    }
}

/// The part of `0..length` that a span of `size` at `offset` covers. It may be empty.
pub fn overlap(length: usize, offset: isize, size: usize) -> Range<usize> {
    let inside = |position: isize| position.clamp(0, length as isize) as usize;
    inside(offset)..inside(offset.saturating_add_unsigned(size))
}

pub(super) fn program(
    format: &Format,
    [uses_opacity, unpremultiplies, is_opaque, copies_alpha]: [bool; 4],
) -> Program {
    let own = [
        Operator::FOR_KERNELS,
        Outside::FOR_KERNELS,
        kernel!("composite/operators.cl"),
        kernel!("composite/composite.cl"),
    ];
    // Copying alpha takes none of the operators' formulas.
    Program::for_any_channels("composite", &[BATCHES, ANY_LAYOUT, intensity::TEXTS, &own].concat(), format)
        .define("USES_OPACITY", uses_opacity.into())
        .define("UNPREMULTIPLIES", (unpremultiplies && !uses_opacity && !copies_alpha).into())
        .define("IS_OPAQUE", is_opaque.into())
        .define("COPIES_ALPHA", copies_alpha.into())
}

impl Operation for Composite {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.canvas, self.source]
    }

    fn output(&self) -> Shape {
        Shape { format: self.format, ..self.canvas }
    }

    fn validate(&self) -> Result<()> {
        let Parameters { offset: (x, y), source_factor, canvas_factor, .. } = self.parameters;
        for format in [&self.canvas.format, &self.source.format, &self.format] {
            let is_alike = (format.sample, format.range) == (self.format.sample, self.format.range);
            ensure(is_alike, "source has another sample type than the canvas")?;
            let channels = format.colours + usize::from(format.alpha != Alpha::None);
            ensure(
                format.channels == channels && channels <= 5,
                "there are more channels than colours and alpha",
            )?;
        }
        let copies_alpha = self.parameters.operator == Operator::CopyAlpha;
        ensure(self.intensity.is_some() == copies_alpha, "CopyAlpha, and only that, needs an intensity")?;
        self.intensity.iter().try_for_each(Terms::validate)?;
        for (name, factor) in [("source_factor", source_factor), ("canvas_factor", canvas_factor)] {
            decline_if(finite(name, factor)?.abs() > MAX_DISSOLVE, Reason::FactorTooLarge)?;
        }
        ensure(x.unsigned_abs().max(y.unsigned_abs()) <= MAX_SIDE, "the offset is too large")
    }

    fn program(&self) -> Program {
        let dims = matches!(self.parameters.operator, Operator::Blend | Operator::Dissolve);
        let is_opaque = !dims && !self.source.format.has_alpha() && !self.format.has_alpha();
        let Quirks { composite_uses_opacity, composite_unpremultiplies, .. } = self.quirks;
        program(
            &self.format,
            [composite_uses_opacity, composite_unpremultiplies, is_opaque, self.intensity.is_some()],
        )
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        let (Parameters { outside, offset: (x, y), .. }, canvas) = (self.parameters, &self.canvas);
        let channels = self.format.channels as f64;
        let host = if self.quirks.composite_uses_opacity { 20.0 } else { 7.0 * channels };
        let covered = overlap(canvas.width, x, self.source.width).len()
            * overlap(canvas.height, y, self.source.height).len();
        let outside = if outside == Outside::Kept { 0 } else { canvas.pixels() - covered };
        if self.is_plain_over() {
            return Cost::of(covered, host, 1.0 + 0.5 * channels, 0.03);
        }
        Cost::of(covered, host, 0.8 * channels, 0.02)
            + Cost::of(outside, 8.0, 0.0, 0.0)
            + Cost::of(canvas.pixels(), 0.0, 4.0, 0.01)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let Parameters { offset: (x, y), source_factor, canvas_factor, .. } = self.parameters;
        let [canvas, source, target] = [&self.canvas.format, &self.source.format, &self.format].map(Layout);
        let (offset, edges) = ([x as i32, y as i32], overlap(self.canvas.width, x, self.source.width));
        let (choices, factors) = (self.choices(), [Real(source_factor), Real(canvas_factor)]);
        let intensity = self.intensity.as_ref().map(|intensity| intensity.upload(band));
        let mut arguments: Vec<&dyn Arg> = vec![&band.sources[0], &band.sources[1], &band.target, &band.rows];
        arguments.extend([&canvas as &dyn Arg, &source, &target, &offset, &edges, &choices]);
        arguments.extend([&factors[0] as &dyn Arg, &factors[1]]);
        arguments.extend(intensity.as_ref().map(|intensity| intensity as &dyn Arg));
        band.launch(c"composite", band.each_pixel(), &arguments);
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        if input == 0 {
            return rows;
        }
        let last = self.source.height as isize - 1;
        let nearest = |row: usize| (row as isize - self.parameters.offset.1).clamp(0, last) as usize;
        nearest(rows.start)..nearest(rows.end - 1) + 1
    }

    fn plain(&self) -> Option<&dyn Plain> {
        self.is_plain_over().then_some(self)
    }
}
