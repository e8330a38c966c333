//! How each release of ImageMagick behaves, wherever releases differ.
//!
//! This is the only place that compares version numbers. Bindings and plans read a named field of the
//! [`Quirks`], and so say which quirk they depend on.

mod quirks;
mod version;

pub use quirks::Quirks;
pub use version::{Major, Version};
