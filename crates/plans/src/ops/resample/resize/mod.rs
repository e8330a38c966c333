//! `ResizeImage`: one filtered pass in each direction, with the image between them rounded as if it
//! had been stored.

mod axis;
mod blocks;
mod filter;
mod function;
mod passes;
pub(in crate::ops) mod plan;

pub use filter::{Curve, Filter, Scaling, Tuned, Tuning};
pub use passes::{Passes, Sizes};
pub use plan::Resize;
