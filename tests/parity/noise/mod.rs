//! The noise family.

mod add;
mod denoise;
mod guided;
