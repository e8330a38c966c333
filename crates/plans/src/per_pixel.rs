//! The plan that serves every operation which makes each pixel from that pixel alone.

use crate::argument::Arg;
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use serde::{Deserialize, Serialize};
use std::ffi::CStr;

/// What is particular to one such operation. `ops/colour/contrast.rs` is a small example.
pub trait Formula: Send + Sync {
    /// The kernels, built for pixels in `format`.
    fn program(&self, format: &Format) -> Program;

    fn cost(&self, shape: &Shape) -> Cost;

    /// Calls [`Pixels::launch`] with the kernel's name and its own arguments.
    fn record<'a>(&'a self, pixels: Pixels<'_, 'a>);

    /// As [`Operation::validate`], for an image in `format`.
    fn validate(&self, _format: &Format) -> Result<()> {
        Ok(())
    }

    /// The result's format.
    fn output(&self, input: Format) -> Format {
        input
    }

    /// As [`Operation::tolerates_fast`].
    fn tolerates_fast(&self) -> bool {
        false
    }
}

/// The pixels of one band.
#[derive(Clone, Copy)]
pub struct Pixels<'b, 'a> {
    pub band: &'b Band<'a>,
    pub format: &'b Format,
}

impl Pixels<'_, '_> {
    /// Launches a kernel for each pixel. It takes the source, the target, the rows and the source's
    /// format, and then `own`.
    pub fn launch(self, kernel: &'static CStr, own: &[&dyn Arg]) {
        self.launch_on(self.band.each_pixel(), kernel, own);
    }

    /// The same for a kernel that takes a row as a run of samples.
    pub fn launch_for_samples(self, kernel: &'static CStr, own: &[&dyn Arg]) {
        let samples = self.band.target.width * self.format.channels;
        self.launch_on(Grid::Each(samples, self.band.rows.len()), kernel, own);
    }

    fn launch_on(self, grid: Grid, kernel: &'static CStr, own: &[&dyn Arg]) {
        let Self { band, format } = self;
        let common: [&dyn Arg; 4] = [&band.sources[0], &band.target, &band.rows, format];
        band.launch(kernel, grid, &[&common, own].concat());
    }
}

/// A formula, and the image that it is applied to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PerPixel<F> {
    pub shape: Shape,
    pub formula: F,
}

impl<F: Formula> PerPixel<F> {
    pub fn new(shape: Shape, formula: F) -> Result<Self> {
        Self { shape, formula }.validated()
    }
}

impl<F: Formula> Operation for PerPixel<F> {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        Shape { format: self.formula.output(self.shape.format), ..self.shape }
    }

    fn validate(&self) -> Result<()> {
        self.formula.validate(&self.shape.format)
    }

    fn program(&self) -> Program {
        self.formula.program(&self.shape.format)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        self.formula.cost(&self.shape)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        self.formula.record(Pixels { band, format: &self.shape.format });
    }

    fn tolerates_fast(&self) -> bool {
        self.formula.tolerates_fast()
    }
}
