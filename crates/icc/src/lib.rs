//! Converting colours from one ICC profile to another, exactly as the host's Little CMS does. It reads no profile, and
//! knows no `Image`.
//!
//! - [`borrow_during`] watches the host convert a small image, and keeps the [`Transform`] that it has had made.
//! - A [`Transform`] converts a [`Batch`] of colours on any thread. `stages` does that many times sooner than Little CMS
//!   where both profiles are made of curves and a matrix, as nearly all RGB profiles are.
//! - `lcms` is the border with the library.

mod borrowing;
mod lcms;
mod stages;
mod transform;

pub use borrowing::borrow_during;
pub use transform::Transform;

/// The most colours that are converted at a time.
pub const RUN: usize = 128;

/// Some colours, as a row for each channel: gray; red, green and blue; or four inks. Samples run from 0 to 1.
pub type Batch = [[f32; RUN]; 4];
