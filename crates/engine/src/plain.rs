//! Running [`Plain`] work: threads take bands of the result in turn.

use crate::host_buffer::HostBuffer;
use crate::host_pixels::HostPixels;
use base::error::{Error, Result, ensure};
use base::settings;
use pages::HUGE_PAGE;
use plans::Plain;
use process::{rlimits, threads};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Starting a thread takes as long as moving about this much.
const LEAST_BYTES_FOR_A_THREAD: usize = 512 << 10;

/// A quarter turn reads this many neighbouring pixels from each row of its source, if bands are this high.
const LEAST_BAND_ROWS: usize = 32;

/// The caller hears of progress, and may cancel, whenever each thread has made so many bands.
const BANDS_IN_A_ROUND: usize = 16;

/// Pixels that must be copied before they are read go through a buffer of about this size, which stays in the cache.
const RUN_BYTES: usize = 64 << 10;

/// The threads worth using on so many bytes.
fn threads_for(bytes: usize, limit: Option<usize>) -> usize {
    if bytes <= LEAST_BYTES_FOR_A_THREAD {
        return 1;
    }
    // A thread reserves a heap of its own, which a limit on memory may have no room for.
    let threads = rlimits::check_call(0).map_or(1, |()| threads::for_copying_now(limit));
    threads.min(bytes.div_ceil(LEAST_BYTES_FOR_A_THREAD))
}

/// Room for packed rows, which is aligned for any sample.
#[derive(Default)]
struct Buffer(Vec<f32>);

impl Buffer {
    fn of(&mut self, bytes: usize) -> &mut [u8] {
        self.0.resize(bytes.div_ceil(size_of::<f32>()), 0.0);
        &mut bytemuck::cast_slice_mut(&mut self.0)[..bytes]
    }

    /// Some rows of an image: where they lie if that will do, and otherwise a copy.
    fn rows<'a>(&'a mut self, image: &'a HostPixels, rows: &Range<usize>, must_copy: bool) -> &'a [u8] {
        let (first, length) = (rows.start * image.shape.row_bytes(), rows.len() * image.shape.row_bytes());
        let Some(start) = image.packed_start() else {
            let copy = self.of(length);
            image.read(first, copy);
            return copy;
        };
        // SAFETY: these rows are within the image. Nobody writes them while the result is in use, or else it is a copy.
        let packed = unsafe { std::slice::from_raw_parts(start.add(first), length) };
        if !must_copy {
            return packed;
        }
        let copy = self.of(length);
        copy.copy_from_slice(packed);
        copy
    }

    /// Has `fill` make some rows of an image, which no other thread has.
    fn fill<T>(&mut self, image: &HostPixels, rows: &Range<usize>, fill: impl FnOnce(&mut [u8]) -> T) -> T {
        let (first, length) = (rows.start * image.shape.row_bytes(), rows.len() * image.shape.row_bytes());
        if let Some(start) = image.packed_start() {
            // SAFETY: these rows are within the image, and are this thread's alone.
            return fill(unsafe { std::slice::from_raw_parts_mut(start.add(first), length) });
        }
        let packed = self.of(length);
        let outcome = fill(packed);
        image.write(first, packed);
        outcome
    }
}

/// Cuts rows into runs of `count`.
fn runs(rows: Range<usize>, count: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(count).map(move |first| first..rows.end.min(first + count))
}

/// Shows `visit` all of an image's packed rows, some at a time and in any order, unless it returns false first.
/// Returns false if it did.
pub fn scan(image: &HostPixels, threads: Option<usize>, visit: &(dyn Fn(&[u8]) -> bool + Sync)) -> bool {
    let (shape, is_wanted) = (image.shape, AtomicBool::new(true));
    let height = LEAST_BYTES_FOR_A_THREAD.div_ceil(shape.row_bytes());
    threads::share_out(0..shape.height.div_ceil(height), threads_for(shape.bytes(), threads), |band| {
        let rows = band * height..shape.height.min((band + 1) * height);
        if is_wanted.load(Relaxed) && !visit(Buffer::default().rows(image, &rows, false)) {
            is_wanted.store(false, Relaxed);
        }
    });
    is_wanted.into_inner()
}

/// Makes `target` of `inputs` on up to `threads`, and returns the number of bands. The first input may be the target's
/// own pixels if the work is pointwise. Otherwise none overlaps it. `proceed` is as for [`run`](crate::run).
pub fn run_plain(
    work: &dyn Plain,
    inputs: &[HostPixels],
    target: &HostPixels,
    threads: Option<usize>,
    proceed: &dyn Fn(usize, usize) -> bool,
) -> Result<usize> {
    let [input, output] = work.shapes();
    let (source, canvas) = (&inputs[inputs.len() - 1], (inputs.len() > 1).then(|| &inputs[0]));
    let as_planned = source.shape.has_layout_of(&input)
        && canvas.into_iter().chain([target]).all(|image| image.shape.has_layout_of(&output));
    ensure(as_planned, "an image's layout is not the one planned")?;
    let (bytes, is_in_place) = (input.bytes().max(output.bytes()), inputs[0].starts_as(target));
    let threads = threads_for(bytes, threads);
    let needs_packing = !work.is_pointwise() && source.packed_start().is_none();
    let packed = needs_packing.then(|| packed_copy(source, threads)).transpose()?;
    // SAFETY: the copy outlives the threads, which only read it.
    let source = &packed.as_ref().map_or(*source, |copy| unsafe { copy.pixels() });

    if !is_in_place {
        target.prefer_huge_pages();
    }
    let height = output.height.div_ceil(bytes.div_ceil(HUGE_PAGE).max(threads)).max(LEAST_BAND_ROWS);
    let run_rows = if work.is_pointwise() { RUN_BYTES.div_ceil(input.row_bytes()) } else { height };
    let make = |band: usize| {
        let is_last = (band + 1) * height >= output.height;
        assert!(
            !(is_last && is_in_place && settings::get().testing.panics_half_way),
            "a test asked for this"
        );
        let (mut read, mut written) = (Buffer::default(), Buffer::default());
        for rows in runs(band * height..output.height.min((band + 1) * height), run_rows) {
            if is_in_place
                && canvas.is_none()
                && target.packed_start().is_some()
                && written.fill(target, &rows, |pixels| work.change(pixels))
            {
                continue;
            }
            let needed = if work.is_pointwise() { rows.clone() } else { 0..input.height };
            let from = read.rows(source, &needed, source.starts_as(target));
            written.fill(target, &rows, |to| {
                if let Some(canvas) = canvas.filter(|_| !is_in_place || target.packed_start().is_none()) {
                    canvas.read(rows.start * output.row_bytes(), to);
                }
                work.fill(from, rows.clone(), to)
            });
        }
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
