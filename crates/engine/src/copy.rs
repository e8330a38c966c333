//! Filling an image's memory quickly: one thread, or small pages, would take longer than the kernels.

use crate::host_pixels::HostPixels;
use once_cell::sync::Lazy;
use process::signals;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::mm::Advice;
use std::ops::Range;

const MOST_THREADS: usize = 16;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Starts threads for copying. Returns `None` if they cannot be started.
pub(crate) fn new_pool() -> Option<ThreadPool> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "magick-accel-io".into());
    signals::blocked(|| builder.build()).ok()
}

/// Copies packed rows into the whole of `image`, on up to `threads`.
pub(crate) fn write(image: &HostPixels, packed: &[u8], threads: Option<usize>) {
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
fn advise(image: &HostPixels, bytes: &Range<usize>, advice: Advice) {
    let Some(start) = image.contiguous_start() else { return };
    let page = rustix::param::page_size();
    let first = (start as usize + bytes.start).next_multiple_of(page);
    let end = (start as usize + bytes.end) / page * page;
    if first < end {
        // SAFETY: the range is within the image, and neither advice changes its contents.
        let _ = unsafe { rustix::mm::madvise(first as *mut _, end - first, advice) };
    }
}

/// Asks for huge pages under an output that is large enough to hold one.
pub(crate) fn prefer_huge_pages(output: &HostPixels) {
    if output.shape.bytes() >= 2 * HUGE_PAGE {
        advise(output, &(0..output.shape.bytes()), Advice::LinuxHugepage);
    }
}

/// Faults in part of an output with one call, for a thread that would otherwise be waiting.
pub(crate) fn populate(output: &HostPixels, bytes: &Range<usize>) {
    advise(output, bytes, Advice::LinuxPopulateWrite);
}
