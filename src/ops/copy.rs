//! The operation that changes nothing: it moves an image to, from or within the device.

use crate::engine::{Band, Cost, Operation, Program};
use crate::error::Result;
use crate::image::Shape;

pub struct Duplicate(pub Shape);

impl Operation for Duplicate {
    fn output(&self) -> Shape {
        self.0
    }

    /// Never built, since no kernel is launched.
    fn program(&self) -> Program {
        Program::new("copy", &[], &self.0.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.0.bytes(), 0.1, 0.1, 0.001)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        band.copy_from(&band.sources[0])
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
