//! Folding a neighbourhood into one value, such as its sum, without visiting each of its pixels. This is the Rust
//! side of `kernels/morphology/planes.cl`.
//!
//! Plane 0 is a band of the image with its margins filled in. Each further plane folds four cells of an earlier one.
//! For example, plane 1 has the sums of four neighbours in a row, and plane 2 those of sixteen. The sum of 37 is then
//! two cells of plane 2, one of plane 1 and one of plane 0. A rectangle is folded across, and then likewise down.

use super::neighbourhood::{Neighbourhood, Run, Window};
use crate::argument::{Arg, Arguments, Memory, Surface};
use crate::band::{Band, Grid};
use crate::image::{Channels, Shape};
use crate::program::BATCHES;
use std::ffi::CStr;

/// The texts of a program that works on runs of samples: `kernels/morphology/runs.cl` and all that it needs, and then
/// `own`.
pub(super) fn after_runs(own: &[&'static str]) -> Vec<&'static str> {
    [&[FOR_KERNELS, "#define LONG_VECTORS\n"], BATCHES, &[kernel!("morphology/runs.cl")], own].concat()
}

kernel_constants! {
    /// The cells that the CPU schedule takes at once. The kernels' vector types rely on this number.
    const RUN_CELLS: usize = 16;
    /// Up to this many taps, reading each of them is quicker than making a plane first.
    const MOST_DIRECT_TAPS: usize = 32;
}

/// This many cells of one plane are folded into each cell of the next.
const RADIX: usize = 4;

/// How one plane is made from earlier ones.
#[derive(Clone, Debug)]
struct Fold {
    plane: usize,
    /// The plane has so many columns and rows more than the band.
    margins: (usize, usize),
    /// Where the cells to fold lie, counted from the same place in plane 0.
    taps: Vec<i64>,
}

/// The planes for one neighbourhood on one image. They lie side by side: a row of the scratch has that row of each.
#[derive(Clone, Debug)]
pub(super) struct Planes {
    shape: Shape,
    window: Window,
    count: usize,
    folds: Vec<Fold>,
    /// The cells whose fold is the result.
    last_taps: Vec<i64>,
}

/// A cell: its plane, and its column and its row in the window.
type Tap = (usize, usize, usize);

/// The number of further planes that are worth making for a run of this length. A run of 37 gets two, whose cells cover
/// 4 and 16 pixels.
fn levels(length: usize) -> usize {
    (length / 2).max(1).ilog(RADIX) as usize
}

/// Cuts a run into pieces that are one cell each, and returns the level and the start of each, longest first. A run of
/// 21 with a top level of 2 gives (2, 0), (1, 16) and (0, 20).
fn pieces(length: usize, top_level: usize) -> Vec<(usize, usize)> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for level in (0..=top_level).rev() {
        let size = RADIX.pow(level as u32);
        while start + size <= length {
            pieces.push((level, start));
            start += size;
        }
    }
    pieces
}

impl Planes {
    /// Only plane 0, whose cells are taken row by row.
    pub fn direct(shape: Shape, neighbourhood: &Neighbourhood) -> Self {
        let taps = neighbourhood.places().map(|(x, y)| (0, x, y)).collect();
        Self::of(shape, neighbourhood.window, Vec::new(), taps)
    }

    /// The cheapest planes. They fold the cells in an order of their own.
    pub fn new(shape: Shape, neighbourhood: &Neighbourhood) -> Self {
        let (Window { width, height, .. }, pixels) = (neighbourhood.window, neighbourhood.pixels());
        if pixels <= MOST_DIRECT_TAPS {
            return Self::direct(shape, neighbourhood);
        }
        let across = levels(neighbourhood.runs.iter().map(|run| run.length).max().unwrap_or(1));
        let longer = |level: usize| RADIX.pow(level as u32);
        let mut folds: Vec<_> = (1..=across)
            .map(|level| {
                let taps = (0..RADIX).map(|i| (level - 1, i * longer(level - 1), 0)).collect();
                (level, (width - longer(level), height - 1), taps)
            })
            .collect();
        let taps_of = |&Run { x, y, length }: &Run| {
            pieces(length, across).into_iter().map(move |(level, start)| (level, x + start, y))
        };
        if pixels < neighbourhood.window.area() || height == 1 {
            let last = neighbourhood.runs.iter().flat_map(taps_of).collect();
            return Self::of(shape, neighbourhood.window, folds, last);
        }
        // Each level down has a plane of its own. Those across are free again once the rows are folded.
        let plane = |level: usize| if level == 0 { across + 1 } else { level + usize::from(level > across) };
        folds.push((plane(0), (0, height - 1), taps_of(&neighbourhood.runs[0]).collect()));
        for level in 1..=levels(height) {
            let taps = (0..RADIX).map(|i| (plane(level - 1), 0, i * longer(level - 1))).collect();
            folds.push((plane(level), (0, height - longer(level)), taps));
        }
        let last = pieces(height, levels(height)).into_iter().map(|(level, start)| (plane(level), 0, start));
        Self::of(shape, neighbourhood.window, folds, last.collect())
    }

    fn of(
        shape: Shape,
        window: Window,
        folds: Vec<(usize, (usize, usize), Vec<Tap>)>,
        last: Vec<Tap>,
    ) -> Self {
        let count = folds.iter().map(|fold| fold.0 + 1).max().unwrap_or(1);
        let mut planes = Self { shape, window, count, folds: Vec::new(), last_taps: Vec::new() };
        let (row_cells, channels) = (planes.row_cells(), shape.format.channels);
        let offset = |(plane, x, y): Tap| ((y * count + plane) * row_cells + x * channels) as i64;
        let offsets = |taps: Vec<Tap>| taps.into_iter().map(offset).collect();
        planes.folds = folds
            .into_iter()
            .map(|(plane, margins, taps)| Fold { plane, margins, taps: offsets(taps) })
            .collect();
        planes.last_taps = offsets(last);
        planes
    }

    /// The cells in a row of one plane, with room for a last run to overhang. It is an odd number of runs, so that the
    /// rows spread over the cache.
    fn row_cells(&self) -> usize {
        let cells = (self.shape.width + self.window.width - 1) * self.shape.format.channels;
        ((cells.div_ceil(RUN_CELLS) + 1) | 1) * RUN_CELLS
    }

    /// The cells that are read or written for each sample.
    pub fn traffic(&self) -> f64 {
        (4 + self.folds.iter().map(|fold| fold.taps.len() + 4).sum::<usize>() + self.last_taps.len()) as f64
    }

    /// Makes the planes for a band. `conversion` is the last argument of the kernel `pad`.
    pub fn record<'a>(&'a self, band: &Band<'a>, cell_bytes: usize, conversion: &dyn Arg) -> Surface {
        let (Window { width, height, left, top, border }, channels) =
            (self.window, self.shape.format.channels);
        let stride = self.count * self.row_cells();
        let memory = band.scratch((band.rows.len() + height - 1) * stride * cell_bytes);
        let planes = Surface { memory, first_row: band.rows.start as isize, stride, ..band.target };
        let extent = |(columns, rows): (usize, usize)| {
            let (cells, rows) =
                ((self.shape.width + columns) * channels, band.rows.start..band.rows.end + rows);
            (Grid::Each(cells, rows.len()), cells as i32, rows)
        };
        let (grid, cells, rows) = extent((width - 1, height - 1));
        let layout = [cells, channels as i32, left as i32, top as i32];
        band.launch(c"pad", grid, &[&band.sources[0], &planes, &rows, &layout, &border, conversion]);
        for Fold { plane, margins, taps } in &self.folds {
            let (grid, cells, rows) = extent(*margins);
            let place = [cells, (plane * self.row_cells()) as i32];
            band.launch(c"fold", grid, &[&planes, &rows, &place, &Taps(band.table(taps), taps.len())]);
        }
        planes
    }

    /// Launches a kernel that makes the band's samples. It takes `FINISH`, and then `own`.
    pub fn finish<'a>(&'a self, band: &Band<'a>, kernel: &'static CStr, planes: &Surface, own: &[&dyn Arg]) {
        let grid = Grid::Each(self.shape.width * self.shape.format.channels, band.rows.len());
        self.finish_on(band, kernel, grid, planes, own);
    }

    /// The channels, and those to change as `lanes_in` takes them.
    pub fn layout(&self) -> [u32; 2] {
        let format = &self.shape.format;
        [format.channels as u32, repeated(format.update, format.channels)]
    }

    pub fn finish_on<'a>(
        &'a self,
        band: &Band<'a>,
        kernel: &'static CStr,
        grid: Grid,
        planes: &Surface,
        own: &[&dyn Arg],
    ) {
        let layout = self.layout();
        let taps = Taps(band.table(&self.last_taps), self.last_taps.len());
        let common: [&dyn Arg; 6] = [&band.sources[0], &band.target, &band.rows, &layout, planes, &taps];
        band.launch(kernel, grid, &[&common, own].concat());
    }
}

/// A set of channels as it falls on a row's first 32 samples. For example, the red of RGB is 0b…1001001.
pub(super) fn repeated(set: Channels, channels: usize) -> u32 {
    (0..32).map(|i| (set >> (i % channels) & 1) << i).sum()
}

struct Taps(Memory, usize);

impl Arg for Taps {
    fn set(&self, arguments: &mut Arguments) {
        self.0.set(arguments);
        (self.1 as i32).set(arguments);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::{Border, Format, Sample};

    #[test]
    fn a_windows_cost_grows_with_the_logarithm_of_its_sides() {
        let shape = Shape::new(9, 9, Format::new(Sample::U8, 255, 1, false)).unwrap();
        let traffic =
            |side| Planes::new(shape, &Window::centred(side, side, Border::EDGE).unwrap().into()).traffic();
        assert_eq!([3, 25, 101, 1023].map(traffic), [13.0, 38.0, 56.0, 102.0]);
    }
}
