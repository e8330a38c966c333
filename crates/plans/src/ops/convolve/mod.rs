//! Convolution, as in `MorphologyImage` with Convolve. Blur, sharpen and motion blur are made of it.

pub mod matrix;
mod pass;
pub(super) mod plan;
mod rows;
mod step;
mod tiles;

pub use matrix::Matrix;
pub use pass::Pass;
pub use plan::Convolution;
pub(super) use plan::host_fetches;
