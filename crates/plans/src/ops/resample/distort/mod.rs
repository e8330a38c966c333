//! `DistortImage`: each pixel of the result is sampled wherever a map puts it in the source.

mod bounds;
mod fit;
mod map;
pub(in crate::ops) mod plan;
mod skew;

pub use map::{Map, Method, Viewport};
pub use plan::{Distort, ELLIPSE_STEPS, Interpolation, Sampler};
pub use skew::{DarkCounts, skew_angle, slope_scores};
