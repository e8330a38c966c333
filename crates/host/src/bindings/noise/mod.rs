//! The noise family: adding noise, and removing it while keeping edges, as in `-despeckle` and `-selective-blur`.

pub mod add;
pub mod despeckle;
pub mod enhance;
pub mod guided;
pub mod wavelet;
