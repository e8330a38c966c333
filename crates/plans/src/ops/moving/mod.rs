//! The moving family: copying samples to new places with next to no arithmetic, as in `-flip`, `-crop` and `-append`.
//!
//! - `remap` mirrors, turns, rolls and samples an image, `reframe` crops and pads it, and `copy` leaves it as it is.
//! - `channels` gives a pixel other channels, and `reformat` changes the type of its samples too.
//! - `margins` finds what `-trim` keeps, and `silhouette` makes the image that `-shadow` blurs.

mod channels;
pub mod copy;
mod margins;
pub mod reformat;
mod reframe;
mod remap;
mod silhouette;

pub use channels::Rechannel;
pub use margins::Margins;
pub use reframe::Reframe;
pub use remap::{Remap, Turn};
pub use silhouette::Silhouette;

use crate::band::{Band, Grid};
use crate::image::Format;
use crate::program::Program;

pub(super) fn program(format: &Format) -> Program {
    Program::for_any_channels("moving", &[kernel!("moving/moving.cl"), kernel!("resample/scale.cl")], format)
}

/// The grid of a kernel that makes a row as a run of samples.
pub(super) fn each_sample(band: &Band<'_>, format: &Format) -> Grid {
    Grid::Each(band.target.width * format.channels, band.rows.len())
}

/// How many times longer the plain form takes because ImageMagick 6 keeps a fifth sample in a plane of its own.
pub(super) fn black_plane_slowdown(format: &Format) -> f64 {
    if format.bgr && format.channels > 4 { 4.0 } else { 1.0 }
}
