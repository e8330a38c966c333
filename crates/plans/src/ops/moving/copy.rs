//! The operation that changes nothing: it moves an image to, from or within the device.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Duplicate(pub Shape);

impl Operation for Duplicate {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.0]
    }

    fn output(&self) -> Shape {
        self.0
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    fn program(&self) -> Program {
        Program::empty()
    }

    fn cost(&self) -> Cost {
        Cost::of(self.0.bytes(), 0.1, 0.1, 0.001)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        band.copy_from(&band.sources[0], &self.0);
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
