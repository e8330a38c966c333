//! The caller's memory under an image.

use super::status::refuse_if;
use base::error::Result;
use executor::HostPixels;
use plans::image::Shape;

/// Two are equal if they have the same rows in the same order.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wrapped {
    top_row: *mut u8,
    stride: isize,
    row_bytes: usize,
    height: usize,
}

impl Wrapped {
    /// Checks that such rows can exist.
    pub fn new(top_row: *mut u8, stride: isize, row_bytes: usize, height: usize) -> Result<Self> {
        refuse_if(top_row.is_null(), "pixels", "is NULL")?;
        refuse_if(stride.unsigned_abs() < row_bytes, "stride", "is shorter than a row")?;
        let (top, down) = (top_row as usize as i128, stride as i128 * (height as i128 - 1));
        let (low, high) = (top + down.min(0), top + down.max(0) + row_bytes as i128);
        let fits = low > 0 && high <= usize::MAX as i128 && high - low <= isize::MAX as i128;
        refuse_if(!fits, "stride", "times height overflows the address space")?;
        // With no second row, the stride says nothing about the pixels.
        let stride = if height == 1 { row_bytes as isize } else { stride };
        Ok(Self { top_row, stride, row_bytes, height })
    }

    /// The address of the row that comes first in memory.
    fn lowest(&self) -> usize {
        (self.top_row as usize).wrapping_add_signed(self.stride.min(0) * (self.height as isize - 1))
    }

    /// Whether any of `bytes` bytes from `start` belongs to a pixel.
    fn touches(&self, start: usize, bytes: usize) -> bool {
        let (lowest, spacing) = (self.lowest(), self.stride.unsigned_abs());
        let rows_before = start.checked_sub(lowest + self.row_bytes).map_or(0, |gap| gap / spacing + 1);
        rows_before < self.height && lowest + rows_before * spacing < start + bytes
    }

    /// Whether the two share a byte. Rectangles side by side in one buffer do not.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (lowest, spacing) = (self.lowest(), self.stride.unsigned_abs());
        other.touches(lowest, (self.height - 1) * spacing + self.row_bytes)
            && (0..self.height).any(|y| other.touches(lowest + y * spacing, self.row_bytes))
    }

    /// The pixels for the executor. They are never lendable, so no driver sees them.
    ///
    /// # Safety
    /// The result is used only during a call that was given the image, which has this `shape`.
    pub unsafe fn pixels(&self, shape: Shape) -> HostPixels {
        // SAFETY: the API's contract.
        unsafe { HostPixels::new(self.top_row, self.stride, shape) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn images_overlap_exactly_when_they_share_a_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut image = || {
            let (top, row_bytes, height) = (random.usize(200..260), random.usize(1..8), random.usize(1..6));
            let stride = (row_bytes + random.usize(..20)) as isize * if random.bool() { 1 } else { -1 };
            let rows = (0..height as isize).map(|y| top.wrapping_add_signed(y * stride));
            let bytes: HashSet<usize> = rows.flat_map(|row| row..row + row_bytes).collect();
            (Wrapped::new(top as *mut u8, stride, row_bytes, height).unwrap(), bytes)
        };
        for _ in 0..5000 {
            let (a, b) = (image(), image());
            assert_eq!(a.0.overlaps(&b.0), !a.1.is_disjoint(&b.1));
        }
    }
}
