//! The colour family.

mod colorspace;
mod hue;
mod icc;
mod mixing;
