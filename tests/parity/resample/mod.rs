//! The resample family.

mod distort;
mod resize;
mod sample;
