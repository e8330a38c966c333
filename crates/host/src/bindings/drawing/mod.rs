//! The drawing family: painting on a canvas.

mod course;
pub(super) mod fill;
pub(super) mod gradient;
