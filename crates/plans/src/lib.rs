//! Plans: descriptions of work as plain data, which know neither a host nor a driver.
//!
//! A plan for a blur, say, holds the image's [`Shape`](image::Shape) and two lists of taps. It can be validated, asked
//! for its [`Cost`], sent to another process, and asked which kernels make any band of its result. Running those
//! kernels is an executor's job.
//!
//! # From a call to a sequence
//!
//! - [`ops`] has one plan type for each kind of work. Each implements [`Operation`], or, if it makes every pixel from
//!   that pixel alone, the smaller [`per_pixel::Formula`].
//! - A [`Work`] is what a caller proposes: one or more of those, any of which may still be a [`Draft`] whose tables
//!   have not been made. Admission decides from their [`Outline`]s where the call should run.
//! - [`Work::finish`] makes the tables and validates each plan, which is a [`Plan`] from then on. The kernels of a
//!   `Plan` stay within their buffers.
//! - The result is a [`Sequence`], which is what an executor takes. Each of its [`Link`]s has a plan, and the
//!   [`Origin`] of each of that plan's inputs: an image that the caller gives, or an earlier plan's result.
//!
//! # Running a sequence
//!
//! - The caller passes [`Options`] along with the sequence, such as the precision and the most threads.
//! - Each plan names its [`Program`], which is the text of its kernels and the options to compile them with.
//! - The executor cuts a plan's result into [`Band`](band::Band)s of rows. [`Operation::record`] lists the launches
//!   that make one band, with their [`argument`]s, and the executor then runs them.
//! - A plan that is also [`Plain`] can fill rows in Rust instead, which the built-in device prefers.
//! - The caller hears of the [`Progress`] while the sequence runs, and gets a [`Report`] at the end. That says how it
//!   ran, and holds any [`Findings`](findings::Findings), such as the levels of a histogram.

#![forbid(unsafe_code)]

#[macro_use]
mod kernel_macros;
#[macro_use]
pub mod packing;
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
