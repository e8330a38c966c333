//! The colour family: operations in which a pixel's channels depend on each other, such as `-colorspace` and
//! `-modulate`.
//!
//! - `contrast`, `modulate` and `grayscale` are per-pixel formulas, which share one program.
//! - `colorspace`, `hald` and `mixing` may give their result other channels than its source has. `change` has what
//!   those three share.
//! - `hue` converts one colour to HSL, HSB or HSV and back. `intensity` gives a pixel's brightness, for other families
//!   too.
//! - `converting` applies the caller's own function to each colour, as for an ICC profile. `distinct` finds an image's
//!   distinct colours and repaints it with new ones, so that each is converted only once.

mod change;
pub(super) mod colorspace;
pub mod contrast;
mod converting;
mod distinct;
pub mod grayscale;
pub(super) mod hald;
pub mod hue;
pub mod intensity;
pub(super) mod mixing;
pub mod modulate;

pub use change::Change;
pub(super) use change::check_layout;
pub use colorspace::{Conversion, Space};
pub use converting::Converting;
pub use distinct::{Census, Palette, Repainting};
pub use hald::Hald;
pub use mixing::{Mixing, Mixture, PerChannel};

use crate::image::Format;
use crate::program::{BATCHES, Program};

/// Contrast, modulate and grayscale share one program, because their kernels are small beside a compiler's start-up.
pub(super) fn program(format: &Format) -> Program {
    let own = [
        hue::Model::FOR_KERNELS,
        kernel!("shared/trigonometry.cl"),
        kernel!("colour/hue.cl"),
        kernel!("colour/contrast.cl"),
        kernel!("colour/modulate.cl"),
        kernel!("colour/grayscale.cl"),
    ];
    Program::new("colour", &[BATCHES, intensity::TEXTS, &own].concat(), format)
}
