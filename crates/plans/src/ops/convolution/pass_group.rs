//! The passes that run between two stored images. Each schedule has its own way of launching them.

use super::pass::Pass;
use crate::argument::Surface;
use crate::image::{Border, Shape};
use std::ops::Range;

/// One pass, or a horizontal pass that is joined to the vertical one after it.
pub(super) struct PassGroup<'a> {
    pub shape: &'a Shape,
    pub border: &'a Border,
    /// A horizontal pass that feeds `pass`, a vertical one, with no image between them.
    pub joined: Option<&'a Pass>,
    pub pass: &'a Pass,
    /// The kernel whose factors those two are, if they carry unrounded sums between them.
    pub whole: Option<&'a Pass>,
    /// The rows to make.
    pub rows: Range<usize>,
}

/// A group's source and target.
pub(super) type Ends<'a> = (&'a Surface, &'a Surface);
