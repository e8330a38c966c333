//! `EnhanceImage`: each pixel becomes a weighted mean of those neighbours whose colours are close to its own.

use crate::argument::Layout;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Format, Shape};
use crate::operation::Operation;
use crate::ops::colour::check_layout;
use crate::ops::morphology::Window;
use crate::program::{ANY_LAYOUT, BATCHES, Program};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enhance {
    shape: Shape,
    border: Border,
    /// See `Quirks::enhance_truncates`.
    truncates: bool,
}

impl Enhance {
    /// The width and the height of the window. The kernel has a weight for each of its pixels.
    pub const SIDE: usize = 5;

    pub fn new(shape: Shape, border: Border, quirks: &Quirks) -> Result<Self> {
        let truncates = quirks.enhance_truncates;
        decline_if(truncates && shape.width.min(shape.height) < Self::SIDE, Reason::SmallerThanWindow)?;
        Self { shape, border, truncates }.validated()
    }

    fn window(&self) -> Window {
        let (side, reach) = (Self::SIDE, Self::SIDE / 2);
        Window { width: side, height: side, left: reach, top: reach, border: self.border }
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::for_any_channels(
        "enhance",
        &[BATCHES, ANY_LAYOUT, &[kernel!("noise/enhance.cl")]].concat(),
        format,
    )
}

impl Operation for Enhance {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        self.window().validate().and(check_layout(&self.shape.format))
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let format = &self.shape.format;
        Cost::of(
            self.shape.pixels(),
            if format.bgr { 200.0 } else { 290.0 },
            5.0 + 4.0 * format.channels as f64,
            0.3,
        )
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (layout, truncates) = (Layout(&self.shape.format), i32::from(self.truncates));
        band.launch(
            c"enhance",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &layout, &self.border, &truncates],
        );
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window().source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window().least_band_rows()
    }
}
