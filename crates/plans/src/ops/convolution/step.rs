//! What runs between two stored images. Each schedule has its own way of launching it.

use super::pass::Pass;
use crate::argument::Surface;
use crate::image::{Border, Shape};
use std::ops::Range;

pub(super) struct Step<'a> {
    pub shape: &'a Shape,
    pub border: &'a Border,
    /// A horizontal pass that feeds `pass`, a vertical one, with no image between them.
    pub fused: Option<&'a Pass>,
    pub pass: &'a Pass,
    /// The kernel whose factors those two are, if they carry unrounded sums between them.
    pub whole: Option<&'a Pass>,
    /// The rows to make.
    pub rows: Range<usize>,
}

/// A step's source and target.
pub(super) type Ends<'a> = (&'a Surface, &'a Surface);
