//! Copies between an image and packed memory, on several threads: one cannot feed a GPU's bus.

use super::HostPixels;
use crate::opencl::signals;
use once_cell::sync::Lazy;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const MOST_THREADS: usize = 16;
const LEAST_PIECE_BYTES: usize = 256 << 10;
const PAGE: usize = 4096;
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// `None` if the threads cannot be started, in which case the caller's does the work.
static POOL: Lazy<Option<ThreadPool>> = Lazy::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "magick-accel-io".into());
    signals::blocked(|| builder.build()).ok()
});

/// The pool and the size of a piece, a multiple of `unit`, if `bytes` are worth splitting.
fn split(bytes: usize, unit: usize, threads: Option<usize>) -> Option<(&'static ThreadPool, usize)> {
    let piece = threads.map_or(0, |threads| bytes.div_ceil(threads)).max(LEAST_PIECE_BYTES);
    (piece < bytes).then(|| POOL.as_ref())?.map(|pool| (pool, piece.next_multiple_of(unit)))
}

/// Fills `packed` with the image's pixels from number `first` on.
pub(super) fn read(image: &HostPixels, first: usize, packed: &mut [u8], threads: Option<usize>) {
    let size = image.shape.format.pixel_bytes();
    match split(packed.len(), size, threads) {
        Some((pool, piece)) => pool.install(|| {
            let pieces = packed.par_chunks_mut(piece).enumerate();
            pieces.for_each(|(i, bytes)| image.read(first + i * piece / size, bytes));
        }),
        None => image.read(first, packed),
    }
}

/// The reverse of [`read`].
pub(super) fn write(image: &HostPixels, first: usize, packed: &[u8], threads: Option<usize>) {
    let size = image.shape.format.pixel_bytes();
    match split(packed.len(), size, threads) {
        Some((pool, piece)) => pool.install(|| {
            let pieces = packed.par_chunks(piece).enumerate();
            pieces.for_each(|(i, bytes)| image.write(first + i * piece / size, bytes));
        }),
        None => image.write(first, packed),
    }
}

/// The whole pages of an output that is large enough for page faults to matter.
fn pages(output: &HostPixels) -> Option<(usize, usize)> {
    let (start, bytes) = output.block().filter(|block| block.1 >= 2 * HUGE_PAGE)?;
    Some(((start as usize).next_multiple_of(PAGE), (start as usize + bytes) / PAGE * PAGE))
}

/// Asks for huge pages under an output. Faulting in small ones takes longer than most kernels.
pub(super) fn prefer_huge_pages(output: &HostPixels) {
    if let Some((start, end)) = pages(output) {
        // SAFETY: the range is within the image, and the advice changes no contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
}

/// Faults an output's pages in on all threads. Left to the copies, threads that share a huge page
/// would wait for each other.
pub(super) fn populate(output: &HostPixels, threads: Option<usize>) {
    let Some((start, end)) = pages(output) else { return };
    let Some((pool, piece)) = split(end - start, HUGE_PAGE, threads) else { return };
    let base = start / HUGE_PAGE * HUGE_PAGE;
    pool.install(|| {
        (0..(end - base).div_ceil(piece)).into_par_iter().for_each(|i| {
            let (from, to) = ((base + i * piece).max(start), (base + (i + 1) * piece).min(end));
            // SAFETY: the range is within the image, and the advice changes no contents.
            unsafe { libc::madvise(from as *mut _, to - from, libc::MADV_POPULATE_WRITE) };
        });
    });
}
