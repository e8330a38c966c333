//! Plans for work that has no kernel at all, such as finding an image's margins. Only the built-in device runs them.
//! They never leave the process, and so need not be plain data.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::plain::Plain;
use crate::program::Program;
use base::error::Result;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Work that exists only in Rust. [`Work::kernelless`](crate::Work::kernelless) makes a plan of it. Every band is given
/// the whole source, unless the work is pointwise.
pub trait Kernelless: Plain {
    /// The shapes of the source and of the result.
    fn shapes(&self) -> [Shape; 2];

    /// About how many nanoseconds each sample of the source takes.
    fn time_per_sample(&self) -> f64 {
        1.0
    }
}

/// The plan of [`Kernelless`] work.
#[derive(Clone)]
pub struct Local(pub(crate) Arc<dyn Kernelless>);

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Local").field(&self.0.shapes()).finish()
    }
}

impl Operation for Local {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.0.shapes()[0]]
    }

    fn output(&self) -> Shape {
        self.0.shapes()[1]
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    fn program(&self) -> Program {
        Program::empty()
    }

    /// Admission has accepted the call by now, so the cost only says how many threads are worth starting.
    fn cost(&self) -> Cost {
        Cost::of(self.0.shapes()[0].samples(), 0.0, self.0.time_per_sample(), 0.0)
    }

    fn record<'a>(&'a self, _: &Band<'a>) {
        unreachable!("only the built-in device is given work that has no kernel");
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        if self.0.is_pointwise() { rows } else { 0..self.0.shapes()[0].height }
    }

    fn works_in_place(&self) -> bool {
        self.0.is_pointwise()
    }

    fn plain(&self) -> Option<&dyn Plain> {
        Some(&*self.0)
    }
}
