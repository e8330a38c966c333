//! The convolution family.

mod blurs;
mod convolve;
mod emboss;
mod shadow;
