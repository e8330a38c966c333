//! The noise family.

mod add;
mod denoise;
mod enhance;
mod guided;
