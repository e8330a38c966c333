//! What despeckle and wavelet denoise share: their program, and the Rust half of `kernels/noise/strips.cl`.

use crate::argument::{Arg, Arguments, Memory};
use crate::band::{Band, Grid};
use crate::image::{Format, Shape};
use crate::program::Program;
use std::ops::Range;

/// Samples in a strip's row, margins included. The rings then stay in a core's own caches.
const STRIP_SAMPLES: usize = 1280;

kernel_constants! {
    /// The samples on each side of a ring's row.
    const PADDING: usize = 96;
    /// How far despeckle's hulls read, all together.
    const HULL_REACH: usize = 18;
    /// The rows in despeckle's ring of the image.
    const HULL_RING: usize = 32;
    /// The pixels of one line that a work-item despeckles on the GPU schedule.
    const SEGMENT: usize = 32;
    /// The rows in wavelet denoise's ring of summed details.
    const DETAIL_RING: usize = 32;
    /// The rows that a work-item denoises on the GPU schedule. They are a spacing apart, so that they
    /// share their row sums.
    const RUN: usize = 8;
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let texts =
        [FOR_KERNELS, kernel!("noise/strips.cl"), kernel!("noise/despeckle.cl"), kernel!("noise/wavelet.cl")];
    Program::new("denoise", &texts, format)
}

/// `rows` and `margin` more on each side, within an image.
pub(super) fn widened(rows: &Range<usize>, margin: usize, height: usize) -> Range<usize> {
    rows.start.saturating_sub(margin)..(rows.end + margin).min(height)
}

/// At least `columns` by `rows` work-items on the GPU schedule, in groups that lie along a row.
pub(super) fn grid(band: &Band<'_>, columns: usize, rows: usize) -> Grid {
    let size = band.device.largest_group.min(128);
    Grid::Groups { count: [columns.div_ceil(size), rows], size: [size, 1] }
}

/// The CPU schedule's workers, each with rings of rows for one strip of columns.
pub(super) struct Strips {
    pub workers: Grid,
    scratch: Memory,
    /// Pixels in a strip, samples from one ring row to the next, and bytes for a worker.
    layout: [i32; 4],
}

impl Strips {
    /// For an operation that reads `reach` pixels to each side, and keeps `ring_rows` of floats.
    pub fn new(band: &Band<'_>, shape: &Shape, reach: usize, ring_rows: usize) -> Self {
        let (width, channels) = (shape.width, shape.format.channels);
        let widest = STRIP_SAMPLES / channels - 2 * reach;
        let pixels = width.div_ceil(width.div_ceil(widest));
        // An odd number of cache lines, so that the rows spread over the cache.
        let pitch = ((((pixels + 2 * reach) * channels + 2 * PADDING).div_ceil(32)) | 1) * 32;
        let each = ring_rows * pitch * size_of::<f32>();
        let (workers, scratch) = band.workers(each);
        let layout = [pixels, pitch, each, 0].map(|n| n as i32);
        Self { workers, scratch, layout }
    }
}

impl Arg for Strips {
    fn set(&self, arguments: &mut Arguments) {
        self.scratch.set(arguments);
        self.layout.set(arguments);
    }
}
