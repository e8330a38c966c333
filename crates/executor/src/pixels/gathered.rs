//! A finished result in memory of our own, waiting to be committed to the caller's image.
//!
//! An operation that works in place must change all of its image or nothing. So it is run into this
//! memory first, and the image is written only once nothing can fail any more.

use super::Pixels;
use super::host_buffer::HostBuffer;
use super::host_pixels::HostPixels;
use base::error::{Kind, Result};
use plans::image::Shape;
use process::threads;
use std::ops::Range;

pub struct Gathered {
    buffer: HostBuffer,
    shape: Shape,
    threads: Option<usize>,
}

impl Gathered {
    /// Has `run` fill new memory with an image of this shape. Committing will use up to `threads`.
    ///
    /// # Safety
    /// If `run` succeeds, it has written every pixel. It keeps no copy of its argument, unless it
    /// fails as `Abandoned`. The memory is then never freed.
    pub(crate) unsafe fn filled_by<T>(
        shape: Shape,
        threads: Option<usize>,
        run: impl FnOnce(Pixels) -> Result<T>,
    ) -> Result<(Self, T)> {
        let buffer = HostBuffer::new(shape, threads)?;
        let gathered = Self { buffer, shape, threads };
        // SAFETY: nothing else uses the buffer, and it leaks below if need be.
        match run(Pixels::Host(unsafe { gathered.buffer.pixels() })) {
            Ok(value) => Ok((gathered, value)),
            Err(error) => {
                if error.kind == Kind::Abandoned {
                    std::mem::forget(gathered);
                }
                Err(error)
            }
        }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The image's packed rows.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the buffer is this long, and `filled_by` has had all of it written.
        unsafe { std::slice::from_raw_parts(self.buffer.start(), self.shape.bytes()) }
    }

    /// The result as an input.
    ///
    /// # Safety
    /// It is only read, and only while `self` lives.
    pub unsafe fn pixels(&self) -> HostPixels {
        // SAFETY: the buffer holds this shape, and the caller vouches for the rest.
        unsafe { HostPixels::new(self.buffer.start(), self.shape.row_bytes() as isize, self.shape) }
    }

    /// Copies the result into `image`, which has the same size and pixel size.
    /// This cannot fail, so the image is never left half done.
    pub fn commit(&self, image: &HostPixels) {
        self.commit_rows(0..self.shape.height, image)
    }

    /// [`Self::commit`] for some rows of the result. `image` holds only those rows.
    pub fn commit_rows(&self, rows: Range<usize>, image: &HostPixels) {
        let row = self.shape.row_bytes();
        assert_eq!((image.shape.row_bytes(), image.shape.height), (row, rows.len()));
        image.write_on(
            threads::for_copying_now(self.threads),
            0,
            &self.bytes()[rows.start * row..rows.end * row],
        );
    }
}
