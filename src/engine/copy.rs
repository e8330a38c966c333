//! Filling an image's memory quickly: one thread, or small pages, would take longer than the kernels.

use super::HostPixels;
use crate::opencl::signals;
use once_cell::sync::Lazy;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;

const MOST_THREADS: usize = 16;
const PAGE: usize = 4096;
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// `None` if the threads cannot be started.
pub(super) fn new_pool() -> Option<ThreadPool> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "magick-accel-io".into());
    signals::blocked(|| builder.build()).ok()
}

/// Copies packed rows into the whole of `image`, on up to `threads`.
pub(super) fn write(image: &HostPixels, packed: &[u8], threads: Option<usize>) {
    static POOL: Lazy<Option<ThreadPool>> = Lazy::new(new_pool);
    let share = threads.map_or(0, |threads| packed.len().div_ceil(threads));
    let piece = share.max(HUGE_PAGE).next_multiple_of(image.grain());
    match (piece < packed.len()).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| {
            packed.par_chunks(piece).enumerate().for_each(|(i, bytes)| image.write(i * piece, bytes));
        }),
        None => image.write(0, packed),
    }
}

/// Gives advice on the whole pages among these bytes of an image without gaps.
fn advise(image: &HostPixels, bytes: &Range<usize>, advice: libc::c_int) {
    let Some(start) = image.block() else { return };
    let first = (start as usize + bytes.start).next_multiple_of(PAGE);
    let end = (start as usize + bytes.end) / PAGE * PAGE;
    if first < end {
        // SAFETY: the range is within the image, and neither advice changes its contents.
        unsafe { libc::madvise(first as *mut _, end - first, advice) };
    }
}

/// Asks for huge pages under an output that is large enough to hold one.
pub(super) fn prefer_huge_pages(output: &HostPixels) {
    if output.shape.bytes() >= 2 * HUGE_PAGE {
        advise(output, &(0..output.shape.bytes()), libc::MADV_HUGEPAGE);
    }
}

/// Faults in part of an output with one call, for a thread that would otherwise be waiting.
pub(super) fn populate(output: &HostPixels, bytes: &Range<usize>) {
    advise(output, bytes, libc::MADV_POPULATE_WRITE);
}
