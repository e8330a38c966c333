//! The resample family: making pixels at new places from those around them, as in `-resize` and `-distort`.

pub mod distort;
pub mod resize;
mod resize_filter;
pub mod rotate;
pub mod sample;
pub mod thumbnail;
