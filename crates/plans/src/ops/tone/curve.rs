//! Tone curves as formulas.

use crate::argument::Reals;
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Channels, Format, Sample, Shape};
use crate::operation::Operation;
use crate::plain::Plain;
use crate::program::{BATCHES, Program};
use base::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;

kernel_enum! {
    /// What a curve makes of a sample P with its terms a to e. Q is the range, and q is 1 / Q.
    pub enum Form {
        /// (P + a)·b·c + d
        Line,
        /// ((P + a)·b)^e·c + d, where a negative base is not raised.
        Power,
        /// ((P + a)·b)^e·c, where the power of a negative base is d times that of its magnitude.
        SignedPower,
        /// Q·(tanh(a·(q·P − b)) − c) / d, or e for black.
        Sigmoid,
        /// Q·(b + a·atanh(d·q·P + c)), or e for black.
        InverseSigmoid,
        /// (Q·exp((a·P + b)·c) + d)·e
        Exponential,
        /// Q·log(a·P + 1) / b
        Logarithm,
        /// Q·(sin(a·P·b) + 1) / 2
        Sine,
        Cosine,
        /// The rest are the operators of `-evaluate` with like names, and a is their value.
        Quotient,
        Magnitude,
        Square,
        Modulus,
        Least,
        Greatest,
        Threshold,
        ThresholdBlack,
        ThresholdWhite,
        And,
        Or,
        Xor,
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Curve {
    pub form: Form,
    pub terms: [f64; 5],
}

impl Curve {
    /// Adding this changes no number, where adding 0 would change −0.
    pub const NOTHING: f64 = -0.0;

    /// The terms that are left out are zero.
    pub fn new(form: Form, terms: &[f64]) -> Self {
        Self { form, terms: std::array::from_fn(|i| terms.get(i).copied().unwrap_or(0.0)) }
    }

    /// P·`factor` + `addend`.
    pub fn line(factor: f64, addend: f64) -> Self {
        Self::new(Form::Line, &[Self::NOTHING, factor, 1.0, addend])
    }

    fn power(terms: [f64; 4], exponent: f64) -> Self {
        let form = if exponent == 1.0 { Form::Line } else { Form::Power };
        Self::new(form, &[&terms[..], &[exponent]].concat())
    }

    /// `LevelImage`, before it clips.
    pub fn level(format: &Format, black: f64, white: f64, gamma: f64) -> Self {
        let terms = [-black, format.reciprocal(white - black), format.range.into(), Self::NOTHING];
        Self::power(terms, format.reciprocal(gamma))
    }

    /// `LevelizeImage`.
    pub fn levelize(format: &Format, black: f64, white: f64, gamma: f64) -> Self {
        Self::power([Self::NOTHING, 1.0 / f64::from(format.range), white - black, black], gamma)
    }

    /// `SigmoidalContrastImage`. `of_black` is the host's result for a black sample, which is a mere rounding error.
    pub fn sigmoid(format: &Format, sharpens: bool, contrast: f64, midpoint: f64, of_black: f64) -> Self {
        let (slope, middle) = (0.5 * contrast, 1.0 / f64::from(format.range) * midpoint);
        // The inverse magnifies any error in these two. `tanh` is the C library's, as the host's is.
        let [low, high] = [0.0, 1.0].map(|end| (slope * (end - middle)).tanh());
        let (form, slope) =
            if sharpens { (Form::Sigmoid, slope) } else { (Form::InverseSigmoid, 2.0 / contrast) };
        Self::new(form, &[slope, middle, low, high - low, of_black])
    }
}

kernel_enum! {
    /// Where alpha is rounded to a sample, on its way from an opacity through a curve and back.
    #[derive(Default)]
    pub enum Rounding {
        Never,
        #[default]
        AfterTheCurve,
        BothWays,
    }
}

/// What happens to each channel.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Treatment {
    pub curved: Channels,
    /// Opacities whose alpha the curve applies to.
    pub inverted: Channels,
    /// The channels that are rounded to whole numbers first.
    pub binned: Channels,
    /// The channels that are limited to the range at the end, whether they are curved or not.
    pub clipped: Channels,
    pub rounding: Rounding,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tone {
    pub shape: Shape,
    pub curve: Curve,
    pub treatment: Treatment,
}

impl Tone {
    fn sets(&self) -> [Channels; 4] {
        let Treatment { curved, inverted, binned, clipped, .. } = self.treatment;
        [curved, inverted, binned, clipped]
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let names = [Form::FOR_KERNELS, Rounding::FOR_KERNELS];
    let files =
        [kernel!("shared/trigonometry.cl"), kernel!("shared/exponential.cl"), kernel!("tone/tone.cl")];
    Program::for_any_channels("tone", &[&names, BATCHES, &files].concat(), format)
}

impl Operation for Tone {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        let all = self.shape.format.all_channels();
        ensure(self.sets().iter().all(|set| set & !all == 0), "a channel is past the pixel")
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    /// The host's time is left at zero. It depends on the operation, so the binding supplies it.
    fn cost(&self) -> Cost {
        use Form::*;
        let cpu = match self.curve.form {
            Power | SignedPower | InverseSigmoid => 5.0,
            Sigmoid | Exponential | Logarithm | Sine | Cosine => 3.5,
            Line => 0.8,
            _ => 1.7,
        };
        Cost::of(self.shape.samples(), 0.0, cpu, 0.006)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let channels = self.shape.format.channels;
        let [curved, inverted, binned, clipped] = self.sets().map(|set| set | set << channels);
        band.launch(
            c"tone",
            Grid::Each(band.target.width * channels, band.rows.len()),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &(channels as i32),
                &[curved, inverted, binned, clipped, self.treatment.rounding as u32],
                &(self.curve.form as i32),
                &Reals(&self.curve.terms),
            ],
        );
    }

    /// A straight line takes less time to apply in Rust than a trip to a GPU would.
    fn plain(&self) -> Option<&dyn Plain> {
        let is_simple =
            self.shape.format.sample == Sample::F32 && self.treatment.inverted | self.treatment.binned == 0;
        (self.curve.form == Form::Line && is_simple).then_some(self)
    }
}

impl Plain for Tone {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        target.copy_from_slice(source);
        self.change(target);
    }

    fn is_pointwise(&self) -> bool {
        true
    }

    fn change(&self, pixels: &mut [u8]) -> bool {
        follow_line(self, bytemuck::cast_slice_mut(pixels));
        true
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn follow_line(tone: &Tone, samples: &mut [f32]) {
    // A run has whole pixels and whole vectors. It is long enough for the compiler to make a loop of vectors of it.
    const RUN: usize = 240;
    let (Treatment { curved, clipped, .. }, [a, b, c, d, _]) = (tone.treatment, tone.curve.terms);
    let (channels, range) = (tone.shape.format.channels, tone.shape.format.range as f32);
    let [curved, clipped] =
        [curved, clipped].map(|set| -> [u32; RUN] { std::array::from_fn(|i| set >> (i % channels) & 1) });
    for run in samples.chunks_mut(RUN) {
        for ((sample, &is_curved), &is_clipped) in run.iter_mut().zip(&curved).zip(&clipped) {
            let made = ((f64::from(*sample) + a) * b * c + d) as f32;
            let value = if is_curved != 0 { made } else { *sample };
            *sample = if is_clipped != 0 { value.clamp(0.0, range) } else { value };
        }
    }
}
