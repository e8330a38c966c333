//! Plans: descriptions of work as plain data, which know neither a host nor a driver.
//!
//! A plan for a blur, say, holds the image's [`Shape`](image::Shape) and two lists of taps. It can be
//! checked, priced, sent to another process, and asked which kernels make any band of its result.
//!
//! - [`ops`] has one plan type for each kind of work. Each implements [`Operation`], or, if it treats
//!   every pixel alone, the smaller [`per_pixel::Formula`].
//! - A [`Plan`] is any of those, once it has been validated.
//! - A [`Sequence`] is plans that run one after another. It is what an executor takes.
//! - A [`Work`] is a sequence whose tables have not been made yet. It is what admission weighs.

#![forbid(unsafe_code)]

#[macro_use]
mod kernel_macros;
#[macro_use]
mod plain;

pub mod argument;
pub mod band;
mod cost;
mod excerpt;
pub mod findings;
pub mod image;
mod kernelless;
mod operation;
pub mod ops;
mod options;
pub mod per_pixel;
mod plan;
mod program;
mod raw;
mod report;
mod sequence;
pub mod tables;
mod work;

pub use cost::Cost;
pub use excerpt::Part;
pub use operation::{Conclusion, Draft, Operation, Outline, Repeats, Survey};
pub use options::Options;
pub use plain::Plain;
pub use plan::Plan;
pub use program::Program;
pub use report::{Progress, Report};
pub use sequence::{Link, Origin, Sequence};
pub use work::Work;
