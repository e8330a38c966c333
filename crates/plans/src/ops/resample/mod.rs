//! The resample family: making pixels at new places from those around them, as in `-resize` and `-distort`.
//!
//! - `resize` filters along each axis in turn.
//! - `scale` averages the area that each new pixel covers.
//! - `distort` samples the source wherever a map leads, as in a rotation or a perspective.

pub mod distort;
pub mod resize;
pub mod scale;
