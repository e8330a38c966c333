//! `DistortImage`: each pixel of the result is sampled wherever a map puts it in the source.
//!
//! - `map` turns the arguments of `-distort` into a [`Map`], and `fit` solves for one that is given by control points.
//! - `plan` has [`Distort`], and `bounds` tells it how far a map reaches.
//! - `skew` finds the angle by which `-deskew` turns an image.

mod bounds;
mod fit;
mod map;
pub(in crate::ops) mod plan;
mod skew;

pub use map::{Map, Method, Viewport};
pub use plan::{Distort, ELLIPSE_WEIGHTS, Interpolation, Sampler};
pub use skew::{DarkCounts, skew_angle, slope_scores};
