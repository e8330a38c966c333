//! `SetImageDepth` for floats: rounding each sample to the nearest of a few levels.

use crate::image::Shape;
use crate::kernelless::Kernelless;
use crate::plain::Plain;
use std::ops::Range;

pub struct Levelling {
    /// The channels that its format updates are the ones that change.
    pub shape: Shape,
    /// What the host stores for each level, from black to white. There are at least two.
    pub levels: Vec<f32>,
}

impl Kernelless for Levelling {
    fn shapes(&self) -> [Shape; 2] {
        [self.shape; 2]
    }
}

impl Plain for Levelling {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        target.copy_from_slice(source);
        self.change(target);
    }

    fn is_pointwise(&self) -> bool {
        true
    }

    fn change(&self, pixels: &mut [u8]) -> bool {
        round(self, bytemuck::cast_slice_mut(pixels));
        true
    }
}

/// The samples whose levels are found at a time, which vectors can do. Every number of channels divides this.
const RUN: usize = 120;

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn round(plan: &Levelling, samples: &mut [f32]) {
    let (format, levels) = (&plan.shape.format, &plan.levels[..]);
    let (range, top) = (format.range as f32, (levels.len() - 1) as f64);
    let is_changed: [bool; RUN] = std::array::from_fn(|i| format.update >> (i % format.channels) & 1 != 0);
    for run in samples.chunks_mut(RUN) {
        let mut numbers = [0u16; RUN];
        for (number, &sample) in numbers.iter_mut().zip(&*run) {
            // A NaN becomes black.
            let low = if sample > 0.0 { sample } else { 0.0 };
            let clamped = f64::from(if low < range { low } else { range });
            *number = crate::plain::Stored::store(top * clamped / f64::from(range));
        }
        for ((sample, number), is_changed) in run.iter_mut().zip(numbers).zip(is_changed) {
            if is_changed {
                *sample = levels[usize::from(number)];
            }
        }
    }
}
