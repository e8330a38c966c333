//! The GPU schedule: launching the kernels of `kernels/convolve.cl`.

use super::{Convolution, Pass};
use crate::engine::{Band, Grid, Local, Surface};
use crate::error::Result;
use crate::image::{Extend, Shape};
use crate::settings::{Precision, Schedule};
use std::ops::Range;

const TILE: [usize; 2] = [32, 8];

/// Larger tiles leave a compute unit too few groups to hide its waits.
const MOST_TILE_BYTES: usize = 32 << 10;

/// One pass: in registers if its taps allow, else through local memory if its tile fits.
pub(super) fn enqueue<'a>(
    convolution: &Convolution,
    pass: &'a Pass,
    band: &Band<'a>,
    (source, target): (&Surface, &Surface),
    rows: Range<usize>,
) -> Result<()> {
    let Convolution { shape: Shape { width, format, .. }, border, .. } = convolution;
    let taps = pass.upload(band)?;
    let tile = (TILE[0] + pass.width - 1) * (TILE[1] + pass.height - 1) * format.channels * band.real_bytes();
    let device = band.device();
    let exact = band.precision() == Precision::Exact;
    let slides = (border.x, border.y) == (Extend::Edge, Extend::Edge)
        && (!exact || pass.width == 1)
        && pass.is_dense();
    if slides && band.schedule() == Schedule::Gpu {
        // Output rows for each work-item, as in the kernel.
        let depth = if exact { 4 } else { 8 };
        let grid = Grid::Each(*width, rows.len().div_ceil(depth));
        return band.launch(c"convolve_dense", grid, &[source, target, &rows, format, &taps]);
    }
    let fits = tile <= MOST_TILE_BYTES.min(device.local_memory) && TILE[0] * TILE[1] <= device.largest_group;
    if !fits || band.schedule() == Schedule::Cpu {
        let grid = Grid::Each(*width, rows.len());
        return band.launch(c"convolve_plain", grid, &[source, target, &rows, format, border, &taps]);
    }
    let grid = Grid::Groups { count: [width.div_ceil(TILE[0]), rows.len().div_ceil(TILE[1])], size: TILE };
    band.launch(c"convolve_tiled", grid, &[source, target, &rows, format, border, &taps, &Local(tile)])
}

/// The reals in one row of unrounded sums.
pub(super) fn sums_stride(shape: &Shape) -> usize {
    shape.width * (shape.format.channels + usize::from(shape.format.weighted != 0))
}

/// A separable kernel, with unrounded sums between its passes.
pub(super) fn enqueue_carried<'a>(
    convolution: &Convolution,
    (across, down): (&'a Pass, &'a Pass),
    band: &Band<'a>,
    (source, target): (&Surface, &Surface),
    rows: Range<usize>,
) -> Result<()> {
    let Convolution { shape: shape @ Shape { width, height, format }, border, .. } = convolution;
    let (first_row, count, stride) =
        (rows.start as isize - down.above as isize, rows.len() + down.height - 1, sums_stride(shape));
    let memory = band.scratch(count * stride * band.real_bytes())?;
    let sums = Surface { memory, first_row, stride, width: *width, height: *height };
    let summed = [first_row as i32, (first_row + count as isize) as i32];
    let (across, down) = (across.upload(band)?, down.upload(band)?);
    band.launch(
        c"convolve_across",
        Grid::Each(*width, count),
        &[source, &sums, &summed, format, border, &across],
    )?;
    band.launch(
        c"convolve_down",
        Grid::Each(*width, rows.len()),
        &[source, &sums, target, &rows, format, &down],
    )
}
