//! Changing the type of an image's samples and the layout of its pixels, as from 8-bit RGB to 16-bit BGRA.

use super::channels::pick;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The colours stay as they are, but for their order. Gray may become three colours, and a new alpha is opaque.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reformat {
    input: Shape,
    format: Format,
}

impl Reformat {
    pub fn new(input: Shape, format: Format) -> Result<Self> {
        Self { input, format }.validated()
    }

    /// Whether pixels in one format can be given the other without mixing their colours.
    pub fn keeps_colours(from: &Format, to: &Format) -> bool {
        from.colours == to.colours || (from.colours, to.colours) == (1, 3)
    }
}

/// Whether a pixel is just colours and perhaps alpha, and its floats run from 0 to 1.
fn is_simple(format: &Format) -> bool {
    format.channels <= 5
        && format.channels - usize::from(format.alpha == Alpha::Alpha) == format.colours
        && (!format.bgr || format.colours == 3)
        && (format.sample != Sample::F32 || format.range == 1)
}

pub(in crate::ops) fn program() -> Program {
    Program::new("reformat", &[kernel!("moving/reformat.cl")], &Format::new(Sample::U8, 255, 1, false))
}

impl Operation for Reformat {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { format: self.format, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        let (from, to) = (&self.input.format, &self.format);
        self.output().validate()?;
        ensure(is_simple(from) && is_simple(to), "a format is not one of the pixel API's")?;
        ensure(Self::keeps_colours(from, to), "the colours cannot be carried over")
    }

    /// The formats are arguments, so the program is built for the same one every time.
    fn program(&self) -> Program {
        program()
    }

    fn cost(&self) -> Cost {
        Cost::of(self.output().samples(), 4.0, 1.0, 0.004)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (from, to) = (&self.input.format, &self.format);
        let reordered = |c: usize| if from.bgr != to.bgr && c < 3 { 2 - c } else { c };
        let picks: [i32; 8] = std::array::from_fn(|c| pick(from, to, reordered(c)).map_or(-1, |c| c as i32));
        let channels = [from, to].map(|format| format.channels as i32);
        let bytes = [from, to].map(|format| format.sample.bytes() as i32);
        band.launch(
            c"reformat",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &channels, &picks, &bytes],
        );
    }

    /// The kernel is exact without doubles.
    fn tolerates_fast(&self) -> bool {
        true
    }
}
