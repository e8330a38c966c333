//! Filling an image's memory quickly: one thread, or small pages, would take longer than the kernels.

use super::host_pixels::HostPixels;
use base::lock;
use pages::HUGE_PAGE;
use process::threads;
use std::ops::Range;
use std::sync::Mutex;

/// Each thread of a copy takes this many bytes at a time.
const PIECE_BYTES: usize = 1 << 20;

impl HostPixels {
    /// [`Self::write`] on up to `threads`.
    pub(crate) fn write_on(&self, threads: usize, first: usize, packed: &[u8]) {
        let piece = PIECE_BYTES.next_multiple_of(self.grain());
        threads::share_out(0..packed.len().div_ceil(piece), threads, |i| {
            self.write(first + i * piece, &packed[i * piece..packed.len().min((i + 1) * piece)]);
        });
    }

    /// [`Self::read`] on up to `threads`.
    pub(crate) fn read_on(&self, threads: usize, first: usize, packed: &mut [u8]) {
        let piece = PIECE_BYTES.next_multiple_of(self.grain());
        let pieces: Vec<_> = packed.chunks_mut(piece).map(Mutex::new).collect();
        threads::share_out(0..pieces.len(), threads, |i| self.read(first + i * piece, &mut lock(&pieces[i])));
    }

    /// Zeroes an output that has no gaps, on up to `threads`.
    pub(crate) fn clear(&self, threads: Option<usize>) {
        let bytes = self.shape.bytes();
        threads::share_out(0..bytes.div_ceil(HUGE_PAGE), threads::for_copying(threads), |i| {
            let start = self.contiguous_start().expect("our own images have no gaps");
            // SAFETY: each piece is within the image, which is writable.
            unsafe { start.add(i * HUGE_PAGE).write_bytes(0, HUGE_PAGE.min(bytes - i * HUGE_PAGE)) };
        });
    }

    /// The addresses of these bytes of the packed image. The range is empty if the image has gaps.
    fn addresses(&self, bytes: &Range<usize>) -> Range<usize> {
        self.contiguous_start().map_or(0..0, |start| start as usize + bytes.start..start as usize + bytes.end)
    }

    /// Asks for huge pages under an output.
    pub(crate) fn prefer_huge_pages(&self) {
        pages::prefer_huge_pages(self.addresses(&(0..self.shape.bytes())));
    }

    /// Faults in part of an output by writing to it. Unlike `populate`, this holds up no thread that
    /// is starting meanwhile.
    pub(crate) fn touch(&self, bytes: &Range<usize>) {
        assert!(bytes.end <= self.shape.bytes());
        for address in self.addresses(bytes).step_by(pages::page_size()) {
            // SAFETY: the address is within the image, which is writable and has no contents yet.
            unsafe { (address as *mut u8).write_volatile(0) };
        }
    }

    /// Faults in part of an output with one call, for a thread that would otherwise be waiting.
    pub(crate) fn populate(&self, bytes: &Range<usize>) {
        pages::populate(self.addresses(bytes));
    }
}
