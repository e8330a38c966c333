//! The animation family: what `-coalesce` and `-layers` do to the rows of their frames, beside compositing.
//!
//! None of it has a plan or a kernel. Frames are small and each depends on the last, so they are worked on where they lie.

mod area;
mod changes;
mod rows;

pub use area::Area;
pub use changes::{Change, Comparison, Shown};
pub use rows::{clear, copy};
