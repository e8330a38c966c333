//! What the operations on single pixels share: colour models, intensities and tables.

pub mod hue;
pub mod intensity;
pub mod lookup;

use crate::engine::Program;
use crate::image::{Format, Sample};

const VECTOR: &str = include_str!("../../../kernels/vector.cl");
const BATCH: &str = include_str!("../../../kernels/batch.cl");

/// A program whose `texts` may use `kernels/batch.cl`.
pub(super) fn program(name: &'static str, texts: &[&'static str], format: &Format) -> Program {
    Program::new(name, &[&[VECTOR, BATCH], texts].concat(), format)
}

/// The sample that the host stores for `value`: `to_sample` in `kernels/common.cl`.
pub fn stored(format: &Format, value: f64) -> f64 {
    match format.sample {
        Sample::F32 => f64::from(value as f32),
        _ => f64::from(((value + 0.5) as u32).min(format.range)),
    }
}
