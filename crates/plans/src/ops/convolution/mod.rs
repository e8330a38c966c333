//! The convolution family: weighted sums of neighbouring pixels, as in `-blur`, `-sharpen` and `-convolve`.
//!
//! - `matrix` has ImageMagick's kernels of weights, and `pass` turns one of them into a list of taps.
//! - `plan` has [`Convolution`], which is a list of passes. It launches them one `pass_group` at a time, through `rows`
//!   on the CPU schedule and through `tiles` on the GPU schedule.
//! - `motion_blur` and `unsharp` are built on that plan.
//! - `local_contrast`, `rotational_blur` and `rectangle` are plans with kernels of their own.

pub mod local_contrast;
pub mod matrix;
pub mod motion_blur;
mod pass;
mod pass_group;
pub(super) mod plan;
pub mod rectangle;
pub mod rotational_blur;
mod rows;
mod tiles;
pub mod unsharp;

pub use matrix::Matrix;
pub use pass::Pass;
pub use plan::Convolution;
