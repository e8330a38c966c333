//! Images in memory of our own. Fresh pages cost a fifth of an in-place call, so a process that
//! makes such calls one after another keeps their memory for a moment.

use super::host_pixels::HostPixels;
use base::error::{Reason, Result};
use pages::Block;
use pages::pixel_caches::{self, SPARE};
use plans::image::Shape;
use process::PerProcess;
use std::time::{Duration, Instant};

/// The allocator itself reuses smaller blocks.
const LEAST_KEPT_BYTES: usize = 4 << 20;

/// Calls that end this close together count as a series.
const PAUSE: Duration = Duration::from_secs(1);

static LAST_CALL: PerProcess<Option<Instant>> = PerProcess::new();

/// Room for an image's packed rows, with any contents.
pub struct HostBuffer {
    block: Option<Block>,
    shape: Shape,
    may_be_kept: bool,
}

impl HostBuffer {
    /// Kept memory needs a thread that frees it later, so none is kept if the caller's limit on `threads` is 1.
    pub fn new(shape: Shape, threads: Option<usize>) -> Result<Self> {
        let bytes = shape.bytes();
        let spare = (bytes >= LEAST_KEPT_BYTES).then(|| SPARE.take(bytes..=2 * bytes)).flatten();
        if spare.is_none() && bytes >= LEAST_KEPT_BYTES {
            pixel_caches::make_room(bytes);
        }
        let block =
            spare.or_else(|| Block::new(bytes).inspect(|block| pages::prefer_huge_pages(block.addresses())));
        let block = block.ok_or(Reason::NoMemoryForResult)?;
        Ok(Self { block: Some(block), shape, may_be_kept: threads != Some(1) })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.block.as_ref().expect("taken only on drop").start()
    }

    /// # Safety
    /// The buffer outlives every use of the result, and is never dropped after `Abandoned`. Nobody
    /// reads what somebody is writing.
    pub unsafe fn pixels(&self) -> HostPixels {
        // SAFETY: the block holds this shape, and the caller vouches for the rest.
        unsafe { HostPixels::new(self.start(), self.shape.row_bytes() as isize, self.shape).lendable() }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        let is_in_a_series =
            || LAST_CALL.lock().replace(Instant::now()).is_some_and(|then| then.elapsed() < PAUSE);
        if let Some(block) = self
            .block
            .take()
            .filter(|block| self.may_be_kept && block.bytes() >= LEAST_KEPT_BYTES && is_in_a_series())
        {
            SPARE.keep(block);
        }
    }
}
