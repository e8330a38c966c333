//! The colour family: operations in which a pixel's channels depend on each other, such as `-colorspace` and
//! `-modulate`.

pub(super) mod change;
pub(super) mod colorspace;
pub mod contrast;
mod distinct;
pub mod grayscale;
pub(super) mod hald;
pub mod hue;
pub mod intensity;
pub(super) mod mixing;
pub mod modulate;
mod program;

pub use change::Change;
pub use colorspace::{Conversion, Space};
pub use distinct::{Census, Palette, Repainting};
pub use hald::Hald;
pub use mixing::{Mixing, Mixture, PerChannel};
pub(super) use program::program;
