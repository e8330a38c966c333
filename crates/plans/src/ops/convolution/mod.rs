//! The convolution family: weighted sums of neighbouring pixels, as in `-blur`, `-sharpen` and `-convolve`.

pub mod local_contrast;
pub mod matrix;
pub mod motion_blur;
mod pass;
pub(super) mod plan;
pub mod rectangle;
pub mod rotational_blur;
mod rows;
mod step;
mod tiles;
pub mod unsharp;

pub use matrix::Matrix;
pub use pass::Pass;
pub use plan::Convolution;
