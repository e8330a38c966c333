//! The resample family: making pixels at new places from those around them, as in `-resize` and `-distort`.

pub mod distort;
pub mod resize;
pub mod scale;
