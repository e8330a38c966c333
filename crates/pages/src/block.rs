//! Memory from the C library's allocator.

use rustix::mm::{Advice, madvise};
use std::ops::Range;
use std::ptr::NonNull;

/// A block with any contents. Dropping it frees it.
pub struct Block {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a block owns its memory.
unsafe impl Send for Block {}
// SAFETY: a shared block gives out only its address.
unsafe impl Sync for Block {}

impl Block {
    /// Returns `None` if there is no memory.
    pub fn new(bytes: usize) -> Option<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: the alignment is a power of two, and the pointer stays null on failure.
        unsafe { libc::posix_memalign(&mut start, 128, bytes.max(1)) };
        Some(Self { start: NonNull::new(start.cast())?, bytes })
    }

    /// # Safety
    /// `free` takes `start`, which has `bytes`, and which nobody else uses from now on.
    pub(crate) unsafe fn from_raw(start: NonNull<u8>, bytes: usize) -> Self {
        Self { start, bytes }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Frees the block, and gives its pages back to the system. The allocator would keep those of a block within its heap,
    /// whose place the next one may not fit. Returns the bytes.
    pub(crate) fn give_back(self) -> usize {
        let page = rustix::param::page_size();
        let skipped = self.start().align_offset(page).min(self.bytes);
        // SAFETY: these whole pages are within the block, whose contents nobody needs any more.
        let _ = unsafe {
            madvise(
                self.start().add(skipped).cast(),
                (self.bytes - skipped) / page * page,
                Advice::LinuxDontNeed,
            )
        };
        self.bytes
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start() as usize..self.start() as usize + self.bytes
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: both constructors have a block that `free` takes.
        unsafe { libc::free(self.start().cast()) }
    }
}
