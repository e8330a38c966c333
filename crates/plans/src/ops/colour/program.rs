//! The one program of the operations on colours.

use super::{curve, hue, intensity};
use crate::image::Format;
use crate::program::Program;

const TEXTS: &[&str] = &[
    hue::Model::FOR_KERNELS,
    intensity::Mix::FOR_KERNELS,
    intensity::Transfer::FOR_KERNELS,
    intensity::FOR_KERNELS,
    curve::Curve::FOR_KERNELS,
    kernel!("vector.cl"),
    kernel!("batch.cl"),
    kernel!("trigonometry.cl"),
    kernel!("hue.cl"),
    kernel!("intensity.cl"),
    kernel!("grayscale.cl"),
    kernel!("lookup.cl"),
    kernel!("histogram.cl"),
    kernel!("function.cl"),
];

/// These operations have one program, because their kernels are small beside a compiler's start-up.
pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new("colour", TEXTS, format)
}
