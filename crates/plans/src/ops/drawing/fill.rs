//! A canvas of one colour.

use crate::image::Shape;
use crate::kernelless::Kernelless;
use crate::plain::{Plain, Stored};
use base::limits::MAX_CHANNELS;
use std::ops::Range;

pub struct Fill {
    /// The image that the canvas replaces, which is never read, and the canvas.
    pub shapes: [Shape; 2],
    pub pixel: [f32; MAX_CHANNELS],
}

impl Kernelless for Fill {
    fn shapes(&self) -> [Shape; 2] {
        self.shapes
    }
}

impl Plain for Fill {
    fn fill(&self, _: usize, _: &[u8], _: Range<usize>, target: &mut [u8]) {
        for_format!(self.shapes[1].format, fill(&self.pixel, target))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn fill<T: Stored, const CHANNELS: usize>(pixel: &[f32; MAX_CHANNELS], target: &mut [u8]) {
    let pixel: [T; CHANNELS] = std::array::from_fn(|c| T::store(pixel[c].into()));
    bytemuck::cast_slice_mut(target).as_chunks_mut().0.fill(pixel);
}
