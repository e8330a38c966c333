//! The noise family: adding noise, and removing it while keeping edges, as in `-despeckle` and `-selective-blur`.
//!
//! - `add` adds noise.
//! - `despeckle` and `wavelet` remove it. They share a program and a way of dividing the image, which `strips` has.
//! - `enhance` averages the neighbours whose colours are close to a pixel's own.
//! - `guided` has selective blur, bilateral blur and oil paint, whose taps depend on each neighbour's brightness.

pub mod add;
pub mod despeckle;
pub mod enhance;
pub mod guided;
pub(super) mod strips;
pub mod wavelet;
