//! The memory that pixels travel through: a few slots, which the pieces of the images use in turn.

use base::error::{Error, Reason, Result};
use plans::image::Shape;
use process::Identity;
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use std::ops::Range;
use std::os::fd::OwnedFd;

pub const SLOT_BYTES: usize = 1 << 20;

const MAPPED_BY_A_FAULT: usize = 64 << 10;

/// If the other side could shorten the file, touching the ring would raise SIGBUS.
const SEALS: SealFlags = SealFlags::SHRINK.union(SealFlags::GROW).union(SealFlags::SEAL);

/// Up to a slot's worth of whole pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The position of its image among those that travel.
    pub image: usize,
    /// The piece's bytes, as offsets into the image's packed rows.
    pub bytes: Range<usize>,
}

/// The pieces of some images, in the order in which they travel.
pub fn pieces(shapes: &[Shape]) -> Vec<Piece> {
    let of = |(image, shape): (usize, &Shape)| {
        let (size, end) = (SLOT_BYTES - SLOT_BYTES % shape.format.pixel_bytes(), shape.bytes());
        (0..end).step_by(size).map(move |start| Piece { image, bytes: start..end.min(start + size) })
    };
    shapes.iter().enumerate().flat_map(of).collect()
}

/// A mapping of a sealed file in memory. A forked child does not inherit it.
pub struct Ring {
    start: *mut u8,
    bytes: usize,
    owner: Identity,
}

// SAFETY: the mapping belongs to the process, and a ring gives out only its addresses.
unsafe impl Send for Ring {}
// SAFETY: as for `Send`.
unsafe impl Sync for Ring {}

fn failure(error: rustix::io::Errno) -> Error {
    Reason::NoSharedMemory.with(&[&error])
}

impl Ring {
    /// Makes a ring of zeros, and the file to give to its one client.
    pub fn create(slots: usize) -> Result<(Self, OwnedFd)> {
        let file = rustix::fs::memfd_create(c"magick-accel", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)
            .map_err(failure)?;
        rustix::fs::ftruncate(&file, (slots * SLOT_BYTES) as u64).map_err(failure)?;
        rustix::fs::fcntl_add_seals(&file, SEALS).map_err(failure)?;
        let ring = Self::map(&file)?;
        ring.advise(0..slots, Advice::LinuxPopulateWrite);
        Ok((ring, file))
    }

    pub fn map(file: &OwnedFd) -> Result<Self> {
        let is_sealed = rustix::fs::fcntl_get_seals(file).map_err(failure)?.contains(SEALS);
        let bytes = rustix::fs::fstat(file).map_err(failure)?.st_size as usize;
        if !is_sealed || bytes < SLOT_BYTES {
            return Err(failure(rustix::io::Errno::INVAL));
        }
        // SAFETY: the kernel chooses the address, so no other mapping is replaced.
        let start = unsafe {
            mm::mmap(
                std::ptr::null_mut(),
                bytes,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED,
                file,
                0,
            )
        };
        let ring = Self { start: start.map_err(failure)?.cast(), bytes, owner: Identity::current() };
        ring.advise(0..ring.slots(), Advice::LinuxDontFork);
        Ok(ring)
    }

    pub fn slots(&self) -> usize {
        self.bytes / SLOT_BYTES
    }

    /// How many slots a call uses, if its inputs and result have these shapes. With 6 slots, pieces 0, 6 and 12 all
    /// go through slot 0.
    pub fn slots_for(&self, shapes: &[Shape]) -> usize {
        self.slots().min(admission::served_slots(shapes.iter().map(Shape::bytes).sum()))
    }

    /// The start of a slot.
    pub fn slot(&self, slot: usize) -> *mut u8 {
        assert!(slot < self.slots());
        self.start.wrapping_add(slot * SLOT_BYTES)
    }

    /// Maps a slot's pages by reading them. Each read fault maps 64 KiB, for writing too. `madvise` would do the
    /// same, but it holds a lock that every starting thread needs.
    pub fn populate(&self, slot: usize) {
        for offset in (0..SLOT_BYTES).step_by(MAPPED_BY_A_FAULT) {
            // SAFETY: the byte is within the mapping, and its value is not used.
            unsafe { self.slot(slot).add(offset).read_volatile() };
        }
    }

    /// Frees the memory, although an idle client may still have it mapped.
    pub fn discard(self) {
        self.advise(0..self.slots(), Advice::LinuxRemove);
    }

    fn advise(&self, slots: Range<usize>, advice: Advice) {
        assert!(slots.end <= self.slots());
        // SAFETY: the range is within our mapping, whose contents the other side may change anyway.
        let _ = unsafe { mm::madvise(self.slot(slots.start).cast(), slots.len() * SLOT_BYTES, advice) };
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // In a child, something else may be at these addresses.
        if self.owner == Identity::current() {
            // SAFETY: the mapping is ours, and its users have borrowed this value.
            let _ = unsafe { mm::munmap(self.start.cast(), self.bytes) };
        }
    }
}
