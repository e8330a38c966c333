//! A finished result in memory of our own, waiting to be committed to the caller's image.

use super::block::Block;
use super::{HostPixels, copy};
use crate::error::{Error, Result};
use crate::image::Shape;

pub struct Gathered {
    block: Option<Block>,
    shape: Shape,
    threads: Option<usize>,
}

impl Gathered {
    pub(super) fn new(shape: Shape, threads: Option<usize>) -> Result<Self> {
        let block = Block::new(shape.bytes())
            .ok_or_else(|| Error::unsupported("there is no memory for the result"))?;
        Ok(Self { block: Some(block), shape, threads })
    }

    fn start(&self) -> *mut u8 {
        self.block.as_ref().expect("taken only on drop").start()
    }

    /// # Safety
    /// The result is not used once `self` is dropped or committed.
    pub(super) unsafe fn pixels(&mut self) -> HostPixels {
        // SAFETY: the block holds this shape.
        unsafe { HostPixels::new(self.start(), self.shape.row_bytes() as isize, self.shape) }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Copies the result from `first_row` on into `image`, which has the same width and pixel size.
    /// This cannot fail, so the image is never left half done.
    pub fn commit(&self, first_row: usize, image: &HostPixels) {
        assert_eq!(image.shape.row_bytes(), self.shape.row_bytes());
        // SAFETY: `gather` hands a result out only after a run has written all of it.
        let all = unsafe { std::slice::from_raw_parts(self.start(), self.shape.bytes()) };
        copy::write(image, &all[first_row * self.shape.row_bytes()..][..image.shape.bytes()], self.threads);
    }
}

impl Drop for Gathered {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            block.recycle();
        }
    }
}
