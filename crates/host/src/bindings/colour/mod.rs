//! The colour family: operations in which a pixel's channels depend on each other, such as `-colorspace` and
//! `-modulate`.

pub mod alpha;
pub mod color_matrix;
pub mod colorize;
pub mod colorspace;
pub mod contrast;
pub mod grayscale;
pub mod hald;
pub mod icc;
pub mod modulate;
pub mod threshold;
