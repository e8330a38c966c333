//! The noise family: adding noise, and removing it while keeping edges, as in `-despeckle` and `-selective-blur`.

pub mod add;
pub mod despeckle;
pub mod guided;
pub(super) mod strips;
pub mod wavelet;
