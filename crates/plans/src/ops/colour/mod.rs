//! What the operations on colours share: colour models, intensities, tables, and their program.

pub mod curve;
pub mod hue;
pub mod intensity;
pub mod lookup;
mod program;

pub(super) use program::program;
