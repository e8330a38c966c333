//! Asking the host what a call does, by having it make that call on a small image.
//!
//! The small image is a *probe*: it has the format and the settings of the caller's. What the host makes of it is called
//! `probed`, and the real result takes its colourspace, alpha, colormap and type from that.
//!
//! - [`one_pixel`] learns only those side effects. The samples come from a formula of ours.
//! - [`ramp`] also learns what becomes of every whole sample value, and so needs no formula.

#![forbid(unsafe_code)]

pub mod one_pixel;
pub mod ramp;
mod work;

pub(crate) use work::ProbedWork;
