//! The GPU schedule: launching the kernels of `kernels/convolve.cl`.

use super::{Convolution, Pass};
use crate::engine::{Arg, Band, Grid, Local, Surface};
use crate::error::Result;
use crate::image::{Extend, Shape};
use crate::settings::{Precision, Schedule};
use std::ops::Range;

const TILE: [usize; 2] = [32, 8];
const LINES: [usize; 2] = [32, 4];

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
    let edge = (border.x, border.y) == (Extend::Edge, Extend::Edge);
    if edge
        && band.schedule() == Schedule::Gpu
        && pass.is_dense()
        && slide(convolution, pass, band, (source, target), &rows)?
    {
        return Ok(());
    }
    let taps = pass.upload(band)?;
    let tile = (TILE[0] + pass.width - 1) * (TILE[1] + pass.height - 1) * format.channels * band.real_bytes();
    if !fits(band, TILE, tile) || band.schedule() == Schedule::Cpu {
        let grid = Grid::Each(*width, rows.len());
        return band.launch(c"convolve_plain", grid, &[source, target, &rows, format, border, &taps]);
    }
    let grid = Grid::Groups { count: [width.div_ceil(TILE[0]), rows.len().div_ceil(TILE[1])], size: TILE };
    band.launch(c"convolve_tiled", grid, &[source, target, &rows, format, border, &taps, &Local(tile)])
}

/// Launches a kernel of `kernels/convolve_dense.cl`, if one suits the pass.
fn slide<'a>(
    convolution: &Convolution,
    pass: &'a Pass,
    band: &Band<'a>,
    (source, target): (&Surface, &Surface),
    rows: &Range<usize>,
) -> Result<bool> {
    let Shape { width, format, .. } = &convolution.shape;
    let exact = band.precision() == Precision::Exact;
    // Pixels for each work-item, as in the kernels.
    let (depth, run) = if exact { (4, 3) } else { (8, 7) };
    let lines = LINES[1] * (LINES[0] * run + pass.width - 1) * format.channels * band.real_bytes();
    if pass.height == 1 && fits(band, LINES, lines) {
        let count = [width.div_ceil(LINES[0] * run), rows.len().div_ceil(LINES[1])];
        let args: [&dyn Arg; 6] = [source, target, rows, format, &pass.upload_dense(band)?, &Local(lines)];
        band.launch(c"convolve_line", Grid::Groups { count, size: LINES }, &args)?;
    } else if !exact || pass.width == 1 {
        let grid = Grid::Each(*width, rows.len().div_ceil(depth));
        band.launch(c"convolve_columns", grid, &[source, target, rows, format, &pass.upload_dense(band)?])?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn fits(band: &Band<'_>, group: [usize; 2], local_bytes: usize) -> bool {
    let device = band.device();
    local_bytes <= MOST_TILE_BYTES.min(device.local_memory) && group[0] * group[1] <= device.largest_group
}

/// The reals in one row of unrounded sums.
pub(super) fn sums_stride(shape: &Shape) -> usize {
    shape.width * (shape.format.channels + usize::from(shape.format.weighted != 0))
}

/// A separable kernel, with unrounded sums between its passes.
pub(super) fn enqueue_carried<'a>(
    convolution: &Convolution,
    [across, down, whole]: [&'a Pass; 3],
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
    let (across, down, whole) = (across.upload(band)?, down.upload(band)?, whole.upload(band)?);
    band.launch(
        c"convolve_across",
        Grid::Each(*width, count),
        &[source, &sums, &summed, format, border, &across],
    )?;
    band.launch(
        c"convolve_down",
        Grid::Each(*width, rows.len()),
        &[source, &sums, target, &rows, format, border, &down, &whole],
    )
}
