//! How each release of ImageMagick behaves, wherever releases differ.
//!
//! This is the only place that compares version numbers. Bindings and plans read a named field of the
//! [`Profile`], and so say which behaviour they depend on.

#![forbid(unsafe_code)]

mod behaviours;
mod version;

pub use behaviours::Profile;
pub use version::{Major, Version};
