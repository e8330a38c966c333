//! The program of contrast, modulate, grayscale, function and the histograms.

use super::{curve, hue, intensity};
use crate::image::Format;
use crate::program::Program;

const BATCHES: &[&str] = &[kernel!("vector.cl"), kernel!("batch.cl")];
const KERNELS: &[&str] = &[
    hue::Model::FOR_KERNELS,
    curve::Curve::FOR_KERNELS,
    kernel!("trigonometry.cl"),
    kernel!("hue.cl"),
    kernel!("modulate.cl"),
    kernel!("grayscale.cl"),
    kernel!("lookup.cl"),
    kernel!("histogram.cl"),
    kernel!("function.cl"),
];

/// These operations have one program, because their kernels are small beside a compiler's start-up.
pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new("colour", &[BATCHES, intensity::TEXTS, KERNELS].concat(), format)
}
