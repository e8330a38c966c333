//! Grayscale: each pixel's colours are replaced by its intensity. Alpha is kept.

pub use super::colour::intensity::{Encoding, Intensity, Method};
use super::colour::{self, intensity};
use crate::engine::{Band, Cost, Operation, Program};
use crate::error::{Error, Result};
use crate::image::{Alpha, Format, Shape};

pub struct Grayscale {
    input: Shape,
    output: Shape,
    formula: intensity::Formula,
}

impl Grayscale {
    /// The result has the intensity in each of `colours` samples, and then the input's alpha if it has one.
    pub fn new(input: Shape, intensity: Intensity, colours: usize) -> Result<Self> {
        if !(1..=4).contains(&colours) {
            return Err(Error::invalid("the result must have from one to four colours"));
        }
        let Format { sample, range, alpha, bgr, .. } = input.format;
        let carried = alpha != Alpha::None;
        let format =
            Format { alpha, bgr, ..Format::new(sample, range, colours + usize::from(carried), carried) };
        let formula = intensity::Formula::new(intensity, &input.format);
        Ok(Self { input, output: Shape { format, ..input }, formula })
    }
}

impl Operation for Grayscale {
    fn output(&self) -> Shape {
        self.output
    }

    fn program(&self) -> Program {
        colour::program(&self.input.format)
    }

    fn cost(&self) -> Cost {
        let (host, cpu) = if self.formula.is_curved() { (70.0, 11.0) } else { (14.0, 2.5) };
        // On a GPU, the wait is for the host to free the old pixels, not for the kernel.
        Cost::of(self.input.pixels(), host, cpu, 1.5)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let layout = [self.output.format.colours as i32, self.output.format.channels as i32];
        let formula = self.formula.upload(band)?;
        band.launch(
            c"grayscale",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &self.input.format, &formula, &layout],
        )
    }
}
