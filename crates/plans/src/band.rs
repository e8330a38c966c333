//! A band of rows, on which a plan records the launches that make it.
//!
//! Recording touches no device, and cannot fail. The executor replays the [`Recording`] afterwards.

use crate::argument::{Arg, Arguments, Memory, Surface, Value};
use crate::image::Shape;
use base::settings::{Precision, Schedule};
use bytemuck::Pod;
use std::cell::RefCell;
use std::ffi::CStr;
use std::ops::Range;

/// The scratch of all workers together stays below this, unless one alone needs more.
const WORKER_SCRATCH_BYTES: usize = 16 << 20;

/// What a plan may know of the device that it runs on.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub schedule: Schedule,
    pub precision: Precision,
    /// The compute units that this call may keep busy. The host's thread limit is honoured here.
    pub workers: usize,
    /// The most work-items in a group.
    pub largest_group: usize,
    /// The bytes of local memory that a group may have.
    pub local_memory: usize,
}

/// How many work-items a kernel gets.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// For a kernel that loops with `FOR_EACH` over so many columns and rows, on either schedule.
    Each(usize, usize),
    /// So many work-items in groups of one. [`Band::workers`] gives the number.
    Workers(usize),
    /// `count` groups of `size` work-items each, along x and y.
    Groups { count: [usize; 2], size: [usize; 2] },
}

/// One launch or one copy. A band's commands run one after another.
#[derive(Debug)]
pub enum Command {
    /// Runs `items` work-items in groups of `group`, which divides it.
    Launch { kernel: &'static CStr, items: [usize; 2], group: [usize; 2], arguments: Vec<Value> },
    /// Copies `bytes` between two buffers, each of which is given with an offset.
    Copy { from: (Memory, usize), to: (Memory, usize), bytes: usize },
}

/// Values that belong to the plan. They are uploaded once for all bands.
#[derive(Clone, Copy, Debug)]
pub enum Table<'a> {
    Bytes(&'a [u8]),
    /// These become floats in fast precision.
    Reals(&'a [f64]),
}

#[derive(Debug, Default)]
pub struct Recording<'a> {
    pub commands: Vec<Command>,
    pub tables: Vec<Table<'a>>,
    /// The size in bytes of each scratch buffer.
    pub scratch: Vec<usize>,
    /// The sum of those sizes that grow with the band, which leaves out the workers' own scratch.
    pub band_scratch_bytes: usize,
}

/// A range of output rows, with the inputs that it needs on the device.
pub struct Band<'a> {
    pub rows: Range<usize>,
    /// For each input, at least the rows that [`crate::Operation::source_rows`] asked for.
    pub sources: Vec<Surface>,
    pub target: Surface,
    pub device: Capabilities,
    recording: RefCell<Recording<'a>>,
    /// Whether only the scratch is of interest, so that launches need not be kept.
    measuring: bool,
}

impl<'a> Band<'a> {
    pub fn new(rows: Range<usize>, sources: Vec<Surface>, target: Surface, device: Capabilities) -> Self {
        Self { rows, sources, target, device, recording: RefCell::default(), measuring: false }
    }

    /// A band that exists only to find out [`Recording::band_scratch_bytes`].
    pub fn measuring(rows: Range<usize>, inputs: &[Shape], output: &Shape, device: Capabilities) -> Self {
        let sources = inputs.iter().enumerate().map(|(i, shape)| Surface::packed(Memory::Input(i), shape, 0));
        let target = Surface::packed(Memory::Output, output, 0);
        Self { measuring: true, ..Self::new(rows, sources.collect(), target, device) }
    }

    /// Has `record` add to this band's recording, but with the rows and the images numbered differently. An excerpt
    /// that starts at row 100 uses this to have its rows 0..10 recorded as rows 100..110 of the whole plan.
    pub(crate) fn record_as(
        &self,
        rows: Range<usize>,
        sources: Vec<Surface>,
        target: Surface,
        record: impl FnOnce(&Self),
    ) {
        let renamed = Self { rows, sources, target, recording: self.recording.take().into(), ..*self };
        record(&renamed);
        self.recording.replace(renamed.into_recording());
    }

    pub fn into_recording(self) -> Recording<'a> {
        self.recording.into_inner()
    }

    /// The size of the kernels' `real`.
    pub fn real_bytes(&self) -> usize {
        if self.device.precision == Precision::Exact { 8 } else { 4 }
    }

    /// The usual grid, with one item for each output pixel of this band.
    pub fn each_pixel(&self) -> Grid {
        Grid::Each(self.target.width, self.rows.len())
    }

    /// Shares the band out on the CPU schedule, among workers that each need `bytes_each` of scratch.
    /// Returns their grid, and a buffer in which worker `i` has the bytes from `i * bytes_each` on.
    pub fn workers(&self, bytes_each: usize) -> (Grid, Memory) {
        let count = self.device.workers.min(WORKER_SCRATCH_BYTES / bytes_each.max(1)).max(1);
        (Grid::Workers(count), self.add_scratch(count * bytes_each))
    }

    /// Device memory for this band alone, which is not cleared first. The executor chooses bands whose scratch fits the
    /// device.
    pub fn scratch(&self, bytes: usize) -> Memory {
        self.recording.borrow_mut().band_scratch_bytes += bytes;
        self.add_scratch(bytes)
    }

    /// Scratch for `rows` of an intermediate image.
    pub fn scratch_image(&self, shape: &Shape, rows: &Range<usize>) -> Surface {
        Surface::packed(self.scratch(rows.len() * shape.row_bytes()), shape, rows.start)
    }

    fn add_scratch(&self, bytes: usize) -> Memory {
        let scratch = &mut self.recording.borrow_mut().scratch;
        scratch.push(bytes);
        Memory::Scratch(scratch.len() - 1)
    }

    /// Puts some of the plan's values on the device.
    pub fn table<T: Pod>(&self, values: &'a [T]) -> Memory {
        self.add_table(Table::Bytes(bytemuck::cast_slice(values)))
    }

    /// [`Self::table`] for an array of the kernels' `real`.
    pub fn reals(&self, values: &'a [f64]) -> Memory {
        self.add_table(Table::Reals(values))
    }

    fn add_table(&self, table: Table<'a>) -> Memory {
        let tables = &mut self.recording.borrow_mut().tables;
        tables.push(table);
        Memory::Table(tables.len() - 1)
    }

    /// Copies this band's rows from `source` to the target. Both hold packed rows of `shape`.
    pub fn copy_from(&self, source: &Surface, shape: &Shape) {
        let stride = shape.width * shape.format.channels;
        assert!(source.stride == stride && self.target.stride == stride, "the rows have gaps");
        let start = |surface: &Surface| {
            (surface.memory, (self.rows.start - surface.first_row as usize) * shape.row_bytes())
        };
        let bytes = self.rows.len() * shape.row_bytes();
        let copy = Command::Copy { from: start(source), to: start(&self.target), bytes };
        self.recording.borrow_mut().commands.push(copy);
    }

    /// Launches a kernel of the plan's program.
    pub fn launch(&self, kernel: &'static CStr, grid: Grid, args: &[&dyn Arg]) {
        if self.measuring {
            return;
        }
        let mut arguments = Arguments { values: Vec::new(), precision: self.device.precision };
        args.iter().for_each(|arg| arg.set(&mut arguments));
        let (count, group) = match (grid, self.device.schedule) {
            (Grid::Each(..), Schedule::Cpu) => ([self.device.workers, 1], [1, 1]),
            (Grid::Each(columns, rows), Schedule::Gpu) => {
                let largest = self.device.largest_group;
                let size = [largest.min(32), (largest / 32).clamp(1, 8)];
                ([columns.div_ceil(size[0]), rows.div_ceil(size[1])], size)
            }
            (Grid::Workers(count), _) => ([count, 1], [1, 1]),
            (Grid::Groups { count, size }, _) => (count, size),
        };
        let items = [count[0] * group[0], count[1] * group[1]];
        let launch = Command::Launch { kernel, items, group, arguments: arguments.values };
        self.recording.borrow_mut().commands.push(launch);
    }
}

/// The longest range from `start`, ending by `end`, that `fits`. It has at least one row.
pub fn longest(start: usize, end: usize, fits: impl Fn(Range<usize>) -> bool) -> Range<usize> {
    let (mut good, mut bad) = (start + 1, end + 1);
    while bad - good > 1 {
        let middle = if bad > end { end } else { good.midpoint(bad) };
        *(if fits(start..middle) { &mut good } else { &mut bad }) = middle;
    }
    start..good
}
