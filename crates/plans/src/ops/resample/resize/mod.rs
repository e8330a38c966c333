//! `ResizeImage`: one filtered pass in each direction, with the image between them rounded as if it had been stored.
//!
//! - `function` has the curves that filters are made of, and `filter` combines them into the named filters.
//! - `axis` works out the taps and weights along one direction, and `passes` puts two axes in order.
//! - `plan` has [`Resize`], and `blocks` sizes its scratch on the CPU schedule.

mod axis;
mod blocks;
mod filter;
mod function;
mod passes;
pub(in crate::ops) mod plan;

pub use filter::{Curve, Filter, Scaling, Tuned, Tuning};
pub use passes::{Passes, Sizes};
pub use plan::Resize;
