//! A finished result in memory of our own, waiting to be committed to the caller's image.

use super::{HostPixels, copy};
use crate::error::{Error, Result};
use crate::image::Shape;
use std::alloc::{self, Layout};
use std::ptr::NonNull;

pub struct Gathered {
    start: NonNull<u8>,
    layout: Layout,
    shape: Shape,
    threads: Option<usize>,
}

impl Gathered {
    pub(super) fn new(shape: Shape, threads: Option<usize>) -> Result<Self> {
        let no_memory = || Error::unsupported("there is no memory for the result");
        let layout = Layout::from_size_align(shape.bytes(), 128).map_err(|_| no_memory())?;
        // SAFETY: a shape is never empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(no_memory)?;
        Ok(Self { start, layout, shape, threads })
    }

    /// # Safety
    /// The result is not used once `self` is dropped or committed.
    pub(super) unsafe fn pixels(&mut self) -> HostPixels {
        // SAFETY: the allocation holds exactly this shape.
        unsafe { HostPixels::new(self.start.as_ptr(), self.shape.row_bytes() as isize, self.shape) }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Copies the result from `first_row` on into `image`, which has the same width and pixel size.
    /// This cannot fail, so the image is never left half done.
    pub fn commit(&self, first_row: usize, image: &HostPixels) {
        assert_eq!(image.shape.row_bytes(), self.shape.row_bytes());
        // SAFETY: `gather` hands a result out only after a run has written all of it.
        let all = unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.layout.size()) };
        copy::write(image, &all[first_row * self.shape.row_bytes()..][..image.shape.bytes()], self.threads);
    }
}

impl Drop for Gathered {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
