//! Running [`Plain`] work: threads take bands of the result in turn.

use crate::host_buffer::HostBuffer;
use crate::host_pixels::HostPixels;
use base::error::{Error, Result, ensure};
use pages::HUGE_PAGE;
use plans::Plain;
use process::{rlimits, threads};

/// Starting a thread takes as long as moving about this much.
const LEAST_BYTES_FOR_A_THREAD: usize = 512 << 10;

/// A quarter turn reads this many neighbouring pixels from each row of its source, if bands are this high.
const LEAST_BAND_ROWS: usize = 32;

/// The caller hears of progress, and may cancel, whenever each thread has made so many bands.
const BANDS_IN_A_ROUND: usize = 16;

/// Makes `target` of `source`, which it does not overlap, on up to `threads`. Returns the number of bands.
/// `proceed` is as for [`run`](crate::run).
pub fn run_plain(
    work: &dyn Plain,
    source: &HostPixels,
    target: &HostPixels,
    threads: Option<usize>,
    proceed: &dyn Fn(usize, usize) -> bool,
) -> Result<usize> {
    let [input, output] = work.shapes();
    let as_planned = source.shape.has_layout_of(&input) && target.shape.has_layout_of(&output);
    ensure(as_planned, "an image's layout is not the one planned")?;
    let bytes = input.bytes().max(output.bytes());
    // A thread reserves a heap of its own, which a limit on memory may have no room for.
    let threads = rlimits::check_call(0).map_or(1, |()| threads::for_copying(threads));
    let threads = threads.min(bytes.div_ceil(LEAST_BYTES_FOR_A_THREAD));
    let packed = source.packed_start().is_none().then(|| packed_copy(source, threads)).transpose()?;
    let start = packed.as_ref().map(HostBuffer::start).or(source.packed_start());
    // SAFETY: either start has the source's packed rows, which nobody writes meanwhile.
    let source =
        unsafe { std::slice::from_raw_parts(start.expect("one of the two is packed"), input.bytes()) };

    target.prefer_huge_pages();
    let height = output.height.div_ceil(bytes.div_ceil(HUGE_PAGE).max(threads)).max(LEAST_BAND_ROWS);
    let make = |band: usize| {
        let rows = band * height..output.height.min((band + 1) * height);
        let (first, length) = (rows.start * output.row_bytes(), rows.len() * output.row_bytes());
        if let Some(start) = target.packed_start() {
            // SAFETY: these rows are within the output, and no other thread has them.
            return work
                .fill(source, rows, unsafe { std::slice::from_raw_parts_mut(start.add(first), length) });
        }
        let mut aligned = vec![0f32; length.div_ceil(size_of::<f32>())];
        let packed = &mut bytemuck::cast_slice_mut(&mut aligned)[..length];
        work.fill(source, rows, packed);
        target.write(first, packed);
    };
    let (bands, round) = (output.height.div_ceil(height), threads * BANDS_IN_A_ROUND);
    for first in (0..bands).step_by(round) {
        if !proceed(first * height, output.height) {
            return Err(Error::cancelled());
        }
        threads::share_out(first..bands.min(first + round), threads, make);
    }
    if proceed(output.height - 1, output.height) { Ok(bands) } else { Err(Error::cancelled()) }
}

/// A copy of an image whose samples are not interleaved.
fn packed_copy(image: &HostPixels, threads: usize) -> Result<HostBuffer> {
    let (copy, bytes) = (HostBuffer::new(image.shape)?, image.shape.bytes());
    // SAFETY: the buffer outlives the threads, which each write a piece of their own.
    let (target, piece) = (unsafe { copy.pixels() }, HUGE_PAGE.next_multiple_of(image.grain()));
    threads::share_out(0..bytes.div_ceil(piece), threads, |i| {
        let start = target.packed_start().expect("our own memory is packed");
        // SAFETY: as above, and the piece is within the buffer.
        let packed =
            unsafe { std::slice::from_raw_parts_mut(start.add(i * piece), piece.min(bytes - i * piece)) };
        image.read(i * piece, packed);
    });
    Ok(copy)
}
