//! `GrayscaleImage`: each pixel's colours are replaced by its intensity. Alpha is kept.

use super::intensity::{Intensity, Terms};
use crate::cost::Cost;
use crate::image::{Alpha, Format, Shape};
use crate::ops::colour;
use crate::per_pixel::{Formula, PerPixel, Pixels};
use crate::program::Program;
use base::error::{Result, ensure};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grayscale {
    intensity: Terms,
    colours: usize,
}

impl Grayscale {
    /// The result has the intensity in each of `colours` samples, and then the input's alpha if it has one.
    pub fn plan(
        shape: Shape,
        intensity: Intensity,
        colours: usize,
        quirks: &Quirks,
    ) -> Result<PerPixel<Self>> {
        let intensity =
            Terms::new(intensity, &shape.format, quirks, quirks.grayscale_leaves_squares_unscaled);
        PerPixel::new(shape, Self { intensity, colours })
    }
}

impl Formula for Grayscale {
    fn validate(&self, _: &Format) -> Result<()> {
        ensure((1..=4).contains(&self.colours), "the result must have from one to four colours")?;
        self.intensity.validate()
    }

    fn output(&self, Format { sample, range, alpha, bgr, .. }: Format) -> Format {
        let carried = alpha != Alpha::None;
        Format { alpha, bgr, ..Format::new(sample, range, self.colours + usize::from(carried), carried) }
    }

    fn program(&self, format: &Format) -> Program {
        colour::program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (host, cpu) = if self.intensity.is_curved() { (70.0, 11.0) } else { (14.0, 2.5) };
        // On a GPU, the wait is for the host to free the old pixels, not for the kernel.
        Cost::of(shape.pixels(), host, cpu, 1.5)
    }

    fn record<'a>(&'a self, pixels: Pixels<'_, 'a>) {
        let layout = [self.colours, self.output(*pixels.format).channels].map(|count| count as i32);
        pixels.launch(c"grayscale", &[&self.intensity.upload(pixels.band), &layout]);
    }
}
