//! The last stage of morphology's edges and hats: the Difference composite of two images of one shape.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use base::release::Quirks;
use serde::{Deserialize, Serialize};

/// Input 0 is the canvas, and input 1 the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub shape: Shape,
    pub quirks: Quirks,
}

impl Operation for Difference {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape; 2]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    fn program(&self) -> Program {
        super::extremes::program(&self.shape.format)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        Cost::of(
            self.shape.samples(),
            if self.quirks.composite_uses_opacity { 5.0 } else { 12.0 },
            2.5,
            0.008,
        )
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (Self { shape: Shape { format, .. }, quirks }, sources) = (self, &band.sources);
        let choices = [format.channels as i32, quirks.composite_unpremultiplies.into()];
        band.launch(
            c"difference",
            band.each_pixel(),
            &[&sources[0], &sources[1], &band.target, &band.rows, format, &choices],
        );
    }
}
