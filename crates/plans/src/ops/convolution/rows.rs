//! The CPU schedule: sizing the ring of `kernels/convolution/convolve_rows.cl`, and launching it.

use super::pass::Pass;
use super::pass_group::{Ends, PassGroup};
use crate::band::Band;
use crate::image::Format;

kernel_constants! {
    /// The rows that are made from a chunk's columns while those are in the nearest cache.
    const BATCH: usize = 8;
}

/// The size of the kernel's `CHUNK`, which is four vectors.
const CHUNK_BYTES: usize = 256;

/// A ring of this size stays in a core's second-level cache.
const RING_BYTES: usize = 256 << 10;

/// Past this, taps are read straight from the image instead.
const MOST_RING_BYTES: usize = 12 << 20;

fn planes(format: &Format) -> usize {
    if format.weighted == 0 { 1 } else { 2 }
}

/// Whether even the narrowest ring for this pass would be too large.
pub(super) fn reaches_too_far(pass: &Pass, format: &Format) -> bool {
    let row_bytes = (2 * pass.width).max(32) * format.channels * 8 + 2 * CHUNK_BYTES;
    row_bytes * (pass.height + BATCH) * planes(format) > MOST_RING_BYTES
}

pub(super) fn record<'a>(group: &PassGroup<'a>, band: &Band<'a>, (source, target): Ends<'_>) {
    let (width, format) = (group.shape.width, group.shape.format);
    let (real, channels, planes) = (band.real_bytes(), format.channels, planes(&format));
    let chunk = CHUNK_BYTES / real;
    let ring_rows = group.pass.height + BATCH - 1;

    let fitting = RING_BYTES / (ring_rows * planes * channels * real);
    let widest = fitting.saturating_sub(group.pass.width).max(group.pass.width).max(32);
    let block = width.div_ceil(width.div_ceil(widest));
    // Whole chunks, and an odd number of them, so that a column of chunks spreads over the cache.
    let length = |pass: &Pass| {
        (((block * channels).div_ceil(chunk) + ((pass.width - 1) * channels).div_ceil(chunk)) | 1) * chunk
    };
    let (pitch, line) = (length(group.pass), group.joined.map_or(0, length));
    let offsets = (group.pass.count() + group.joined.map_or(0, Pass::count)).next_multiple_of(chunk);
    let each = pitch + planes * (line + pitch * ring_rows) + offsets;

    let (workers, scratch) = band.workers(each * real);
    let taps = group.pass.upload(band);
    let [joined, whole] =
        [group.joined, group.whole].map(|pass| pass.map_or(taps.emptied(), |pass| pass.upload(band)));
    let layout = [block, pitch, line, each].map(|n| n as i32);
    band.launch(
        c"convolve_rows",
        workers,
        &[source, target, &group.rows, &format, group.border, &joined, &taps, &whole, &scratch, &layout],
    );
}
