//! The drawing family: painting on a canvas. It has no kernels, since it reads no image that would be worth sending to a
//! GPU.

mod fill;
mod gradient;

pub use fill::Fill;
pub use gradient::{Course, Gradient, Point};
