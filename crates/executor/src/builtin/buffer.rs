//! Memory of one thread's own, for rows, scratch and tables.

use crate::pixels::HostPixels;
use base::error::{Reason, Result};
use pages::Block;
use std::ops::Range;

/// Memory with any contents, which is aligned for any vector and grows as needed.
#[derive(Default)]
pub(super) struct Buffer(Option<Block>);

impl Buffer {
    pub fn of(&mut self, bytes: usize) -> Result<&mut [u8]> {
        let block = match self.0.take().filter(|block| block.bytes() >= bytes) {
            Some(block) => block,
            None => Block::new(bytes).ok_or(Reason::NoMemoryForBand)?,
        };
        // SAFETY: the block has so many bytes, and is borrowed with `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0.insert(block).start(), bytes) })
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_ref().map_or(std::ptr::null_mut(), Block::start)
    }

    /// Some rows of an image, packed. They are borrowed from the image if it is packed already and `must_copy` is
    /// false. Otherwise they are copied into this buffer, on up to `threads`.
    pub fn rows_of<'a>(
        &'a mut self,
        image: &'a HostPixels,
        rows: &Range<usize>,
        must_copy: bool,
        threads: usize,
    ) -> Result<&'a [u8]> {
        assert!(!rows.is_empty() && rows.end <= image.shape.height, "rows outside an input");
        let (first, length) = (rows.start * image.shape.row_bytes(), rows.len() * image.shape.row_bytes());
        let Some(start) = image.packed_start() else {
            let copy = self.of(length)?;
            image.read_on(threads, first, copy);
            return Ok(copy);
        };
        // SAFETY: these rows are within the image. Nobody writes them while the result is in use, or else it is a copy.
        let packed = unsafe { std::slice::from_raw_parts(start.add(first), length) };
        if !must_copy {
            return Ok(packed);
        }
        let copy = self.of(length)?;
        copy.copy_from_slice(packed);
        Ok(copy)
    }
}
