//! The GPU schedule: launching the kernels of `kernels/convolution/convolve.cl`.

use super::pass::Pass;
use super::pass_group::{Ends, PassGroup};
use crate::argument::{Arg, Local, Surface};
use crate::band::{Band, Grid};
use crate::image::{Extend, Shape};
use base::settings::{Precision, Schedule};

kernel_constants! {
    /// The rows that a work-item of `convolve_columns` makes, in each precision.
    const EXACT_DEPTH: usize = 4;
    const FAST_DEPTH: usize = 8;
    /// The pixels that a work-item of `convolve_line` makes, in each precision.
    const EXACT_RUN: usize = 3;
    const FAST_RUN: usize = 7;
}

/// The work-items in a group of `convolve_tiled`, and in one of `convolve_line`.
const TILE: [usize; 2] = [32, 8];
const LINES: [usize; 2] = [32, 4];

/// Larger tiles leave a compute unit too few groups to hide its waits.
const MOST_TILE_BYTES: usize = 32 << 10;

/// Runs a pass in registers if its taps allow that, and else through local memory if its tile fits.
pub(super) fn record<'a>(group: &PassGroup<'a>, band: &Band<'a>, (source, target): Ends<'_>) {
    if let Some((across, whole)) = group.joined.zip(group.whole) {
        return record_carried(group, [across, whole], band, (source, target));
    }
    let PassGroup { shape: Shape { width, format, .. }, border, pass, ref rows, .. } = *group;
    let edge = (border.x, border.y) == (Extend::Edge, Extend::Edge);
    if edge
        && band.device.schedule == Schedule::Gpu
        && pass.is_dense()
        && slide(group, band, (source, target))
    {
        return;
    }
    let taps = pass.upload(band);
    let tile = (TILE[0] + pass.width - 1) * (TILE[1] + pass.height - 1) * format.channels * band.real_bytes();
    if !fits(band, TILE, tile) || band.device.schedule == Schedule::Cpu {
        let grid = Grid::Each(*width, rows.len());
        return band.launch(c"convolve_plain", grid, &[source, target, rows, format, border, &taps]);
    }
    let grid = Grid::Groups { count: [width.div_ceil(TILE[0]), rows.len().div_ceil(TILE[1])], size: TILE };
    band.launch(c"convolve_tiled", grid, &[source, target, rows, format, border, &taps, &Local(tile)])
}

/// Launches a kernel of `kernels/convolution/convolve_dense.cl`, if one suits the pass.
fn slide<'a>(group: &PassGroup<'a>, band: &Band<'a>, (source, target): Ends<'_>) -> bool {
    let PassGroup { shape: Shape { width, format, .. }, pass, ref rows, .. } = *group;
    let exact = band.device.precision == Precision::Exact;
    let (depth, run) = if exact { (EXACT_DEPTH, EXACT_RUN) } else { (FAST_DEPTH, FAST_RUN) };
    let lines = LINES[1] * (LINES[0] * run + pass.width - 1) * format.channels * band.real_bytes();
    if pass.height == 1 && fits(band, LINES, lines) {
        let count = [width.div_ceil(LINES[0] * run), rows.len().div_ceil(LINES[1])];
        let args: [&dyn Arg; 6] = [source, target, rows, format, &pass.upload_dense(band), &Local(lines)];
        band.launch(c"convolve_line", Grid::Groups { count, size: LINES }, &args);
    } else if !exact || pass.width == 1 {
        let grid = Grid::Each(*width, rows.len().div_ceil(depth));
        band.launch(c"convolve_columns", grid, &[source, target, rows, format, &pass.upload_dense(band)]);
    } else {
        return false;
    }
    true
}

fn fits(band: &Band<'_>, work_group: [usize; 2], local_bytes: usize) -> bool {
    let device = &band.device;
    local_bytes <= MOST_TILE_BYTES.min(device.local_memory)
        && work_group[0] * work_group[1] <= device.largest_group
}

/// Runs a separable kernel, with unrounded sums between its passes.
fn record_carried<'a>(
    group: &PassGroup<'a>,
    [across, whole]: [&'a Pass; 2],
    band: &Band<'a>,
    (source, target): Ends<'_>,
) {
    let PassGroup { shape: &Shape { width, height, ref format }, border, pass: down, ref rows, .. } = *group;
    let (first_row, count) = (rows.start as isize - down.above as isize, rows.len() + down.height - 1);
    // A row of sums has a run for each channel, and with alpha one more for the coverage.
    let stride = width * (format.channels + usize::from(format.weighted != 0));
    let memory = band.scratch(count * stride * band.real_bytes());
    let sums = Surface { memory, first_row, stride, width, height };
    let summed = [first_row as i32, (first_row + count as isize) as i32];
    let [across, down, whole] = [across, down, whole].map(|pass| pass.upload(band));
    band.launch(
        c"convolve_across",
        Grid::Each(width, count),
        &[source, &sums, &summed, format, border, &across],
    );
    band.launch(
        c"convolve_down",
        Grid::Each(width, rows.len()),
        &[source, &sums, target, rows, format, border, &down, &whole],
    );
}
