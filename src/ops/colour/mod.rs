//! What the operations on single pixels share: colour models, intensities and tables.

pub mod hue;
pub mod intensity;
pub mod lookup;

use crate::engine::Program;
use crate::image::{Format, Sample};

const TEXTS: [&str; 9] = [
    include_str!("../../../kernels/vector.cl"),
    include_str!("../../../kernels/batch.cl"),
    include_str!("../../../kernels/trigonometry.cl"),
    include_str!("../../../kernels/hue.cl"),
    include_str!("../../../kernels/intensity.cl"),
    include_str!("../../../kernels/grayscale.cl"),
    include_str!("../../../kernels/lookup.cl"),
    include_str!("../../../kernels/histogram.cl"),
    include_str!("../../../kernels/function.cl"),
];

/// All of these operations have one program: their kernels are small beside a compiler's start-up.
pub(super) fn program(format: &Format) -> Program {
    Program::new("colour", &TEXTS, format)
}

/// The sample that the host stores for `value`: `to_sample` in `kernels/common.cl`.
pub fn stored(format: &Format, value: f64) -> f64 {
    match format.sample {
        Sample::F32 => f64::from(value as f32),
        _ => f64::from(((value + 0.5) as u32).min(format.range)),
    }
}
