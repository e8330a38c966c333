//! What holds across the families: chains of calls, bands, images on disk, unusual hosts and drivers.

mod bands;
mod chains;
mod defaults;
mod fused;
mod hooks;
mod other_drivers;
mod sequences;
mod streaming;
pub mod symbolic;
