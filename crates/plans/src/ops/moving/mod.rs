//! Plans that move samples about, with next to no arithmetic. They share one program.

mod channels;
mod margins;
mod reframe;
mod remap;
mod scale;
mod silhouette;

pub use channels::Rechannel;
pub(super) use channels::pick;
pub use margins::Margins;
pub use reframe::Reframe;
pub use remap::{Remap, Turn};
pub use scale::Scale;
pub use silhouette::Silhouette;

use crate::band::{Band, Grid};
use crate::image::Format;
use crate::program::Program;

pub(super) fn program(format: &Format) -> Program {
    Program::for_any_channels("moving", &[kernel!("moving.cl")], format)
}

/// The grid of a kernel that makes a row as a run of samples.
fn each_sample(band: &Band<'_>, format: &Format) -> Grid {
    Grid::Each(band.target.width * format.channels, band.rows.len())
}

/// How many times longer the plain form takes because ImageMagick 6 keeps a fifth sample in a plane of its own.
fn scattering(format: &Format) -> f64 {
    if format.bgr && format.channels > 4 { 4.0 } else { 1.0 }
}
