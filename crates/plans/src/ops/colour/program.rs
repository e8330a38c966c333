//! The program of contrast, modulate, grayscale, function and the histograms.

use super::{hue, intensity};
use crate::image::Format;
use crate::ops::tone::function_curve;
use crate::program::Program;

const BATCHES: &[&str] = &[kernel!("shared/vector.cl"), kernel!("shared/batch.cl")];
const KERNELS: &[&str] = &[
    hue::Model::FOR_KERNELS,
    function_curve::Curve::FOR_KERNELS,
    kernel!("shared/trigonometry.cl"),
    kernel!("colour/hue.cl"),
    kernel!("colour/modulate.cl"),
    kernel!("colour/grayscale.cl"),
    kernel!("tone/lookup.cl"),
    kernel!("tone/histogram.cl"),
    kernel!("tone/function.cl"),
];

/// These operations have one program, because their kernels are small beside a compiler's start-up.
pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new("colour", &[BATCHES, intensity::TEXTS, KERNELS].concat(), format)
}
