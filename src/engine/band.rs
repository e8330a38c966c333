//! What an operation is handed to enqueue its kernels with.

use super::argument::{Arguments, bytes_of};
use super::job::Job;
use super::{Arg, Memory, Plain, Surface};
use crate::error::Result;
use crate::image::Shape;
use crate::opencl::watchdog::Watch;
use crate::opencl::{Device, DeviceKind, Event, Pooled, Queue};
use crate::settings::{Precision, Schedule};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// The scratch of all workers together stays below this, unless one alone needs more.
const WORKER_SCRATCH_BYTES: usize = 16 << 20;

/// How many work-items a kernel gets.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// For a kernel that loops with `FOR_EACH` over so many columns and rows, on either schedule.
    Each(usize, usize),
    /// So many work-items in groups of one, from [`Band::workers`].
    Workers(usize),
    /// `count` groups of `size` work-items each, along x and y.
    Groups { count: [usize; 2], size: [usize; 2] },
}

/// What the bands of one job share. It is dropped only once the device is done with the job.
#[derive(Default)]
pub(super) struct Resources {
    /// Uploaded tables, by the address and length of what they were made from.
    tables: RefCell<Vec<((usize, usize), Memory)>>,
    scratch: RefCell<Vec<Arc<Pooled>>>,
    held: RefCell<Vec<Memory>>,
    /// Tables on their way to the device.
    writes: RefCell<Vec<(Vec<u8>, Event)>>,
    launches: RefCell<Vec<(&'static CStr, Event)>>,
}

impl Resources {
    /// Keeps `memory` from being reused or released until the next [`Self::complete`].
    pub fn hold(&self, memory: Memory) -> Memory {
        self.held.borrow_mut().push(memory.clone());
        memory
    }

    /// Waits for every kernel launched so far, and fails if one did.
    pub fn complete(&self, device: &Device, watch: &Watch) -> Result<()> {
        self.writes.borrow().iter().try_for_each(|write| write.1.wait())?;
        self.writes.take();
        for (name, event) in self.launches.take() {
            event.wait()?;
            watch.beat()?;
            if let Some(time) = device.profile.is_enabled().then(|| event.nanoseconds()).flatten() {
                device.profile.add(name, time);
            }
        }
        self.held.take();
        Ok(())
    }
}

/// A range of output rows, with the inputs that it needs on the device.
pub struct Band<'a> {
    pub rows: Range<usize>,
    /// For each input, at least the rows that [`super::Operation::source_rows`] asked for.
    pub sources: Vec<Surface>,
    pub target: Surface,
    job: &'a Job,
    queue: &'a Queue,
    resources: &'a Resources,
    scratch_taken: Cell<usize>,
    /// Makes `'a` invariant, so that only the operation's own data can be a table.
    tables: PhantomData<Cell<&'a ()>>,
}

impl<'a> Band<'a> {
    pub(super) fn new(
        job: &'a Job,
        queue: &'a Queue,
        resources: &'a Resources,
        rows: Range<usize>,
        sources: Vec<Surface>,
        target: Surface,
    ) -> Self {
        Self {
            rows,
            sources,
            target,
            job,
            queue,
            resources,
            scratch_taken: Cell::new(0),
            tables: PhantomData,
        }
    }

    pub fn device(&self) -> &Device {
        &self.job.context.device
    }

    pub fn schedule(&self) -> Schedule {
        self.device().schedule()
    }

    pub fn precision(&self) -> Precision {
        self.job.precision
    }

    /// The size of the kernels' `real`.
    pub fn real_bytes(&self) -> usize {
        if self.precision() == Precision::Exact { 8 } else { 4 }
    }

    /// The usual grid: one item for each output pixel of this band.
    pub fn each_pixel(&self) -> Grid {
        Grid::Each(self.target.width, self.rows.len())
    }

    /// How many workers should share out the band on the CPU schedule, if each has its own
    /// `scratch_bytes`. This is what honours the host's thread limit.
    pub fn workers(&self, scratch_bytes: usize) -> usize {
        let units = self.device().compute_units;
        let wanted = match self.job.threads {
            Some(limit) if limit < units && self.device().kind == DeviceKind::Cpu => limit,
            _ => units,
        };
        wanted.min(WORKER_SCRATCH_BYTES / scratch_bytes.max(1)).max(1)
    }

    /// Device memory with any contents, for this band alone.
    pub fn scratch(&self, bytes: usize) -> Result<Memory> {
        let index = self.scratch_taken.replace(self.scratch_taken.get() + 1);
        let mut scratch = self.resources.scratch.borrow_mut();
        if scratch.get(index).is_none_or(|buffer| buffer.bytes() < bytes) {
            let buffer = Arc::new(self.job.context.buffer(bytes)?);
            match scratch.get_mut(index) {
                Some(outgrown) => drop(self.resources.hold(std::mem::replace(outgrown, buffer).into())),
                None => scratch.push(buffer),
            }
        }
        Ok(scratch[index].clone().into())
    }

    /// Scratch for `rows` of an intermediate image.
    pub fn scratch_image(&self, shape: &Shape, rows: &Range<usize>) -> Result<Surface> {
        Ok(Surface::packed(self.scratch(rows.len() * shape.row_bytes())?, shape, rows.start))
    }

    /// The values on the device, uploaded once for all bands.
    pub fn table<T: Plain>(&self, values: &'a [T]) -> Result<Memory> {
        self.upload(bytes_of(values), bytes_of(values))
    }

    /// [`Self::table`] for an array of the kernels' `real`.
    pub fn reals(&self, values: &'a [f64]) -> Result<Memory> {
        if self.precision() == Precision::Exact {
            return self.table(values);
        }
        if let Some(memory) = self.uploaded(bytes_of(values)) {
            return Ok(memory);
        }
        let narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        self.upload(bytes_of(values), bytes_of(&narrow))
    }

    fn uploaded(&self, origin: &[u8]) -> Option<Memory> {
        let key = (origin.as_ptr() as usize, origin.len());
        self.resources.tables.borrow().iter().find(|table| table.0 == key).map(|table| table.1.clone())
    }

    fn upload(&self, origin: &'a [u8], bytes: &[u8]) -> Result<Memory> {
        if let Some(memory) = self.uploaded(origin) {
            return Ok(memory);
        }
        let memory = Memory::from(Arc::new(self.job.context.buffer(bytes.len())?));
        self.resources.tables.borrow_mut().push(((origin.as_ptr() as usize, origin.len()), memory.clone()));
        if !bytes.is_empty() {
            let mut writes = self.resources.writes.borrow_mut();
            let copy = bytes.to_vec();
            // SAFETY: the resources keep the copy until the write has been waited for.
            let written = unsafe { self.queue.write(&memory, 0, copy.as_ptr(), copy.len())? };
            writes.push((copy, written));
        }
        Ok(memory)
    }

    /// Enqueues a copy of this band's rows from `source` to the target. Both have packed rows.
    pub fn copy_from(&self, source: &Surface) -> Result<()> {
        let (target, shape) = (&self.target, self.job.output.shape());
        assert!(source.stride == target.stride && target.stride == shape.width * shape.format.channels);
        let at = |surface: &Surface| (self.rows.start - surface.first_row as usize) * shape.row_bytes();
        let bytes = self.rows.len() * shape.row_bytes();
        let event = self.queue.copy((&source.memory, at(source)), (&target.memory, at(target)), bytes)?;
        self.resources.launches.borrow_mut().push((c"copy", event));
        Ok(())
    }

    /// Enqueues a kernel of the operation's program. Kernels run one after another.
    pub fn launch(&self, name: &'static CStr, grid: Grid, args: &[&dyn Arg]) -> Result<()> {
        let mut kernel = self.job.context.kernel(&self.job.source, name)?;
        let mut arguments = Arguments { kernel: &mut kernel, precision: self.precision(), next: 0 };
        for arg in args {
            arg.set(&mut arguments)?;
        }
        let (count, size) = match (grid, self.schedule()) {
            (Grid::Each(..), Schedule::Cpu) => ([self.workers(0), 1], [1, 1]),
            (Grid::Each(columns, rows), Schedule::Gpu) => {
                let largest = self.device().largest_group;
                let size = [largest.min(32), (largest / 32).clamp(1, 8)];
                ([columns.div_ceil(size[0]), rows.div_ceil(size[1])], size)
            }
            (Grid::Workers(count), _) => ([count, 1], [1, 1]),
            (Grid::Groups { count, size }, _) => (count, size),
        };
        let event = kernel.launch(self.queue, [count[0] * size[0], count[1] * size[1]], size)?;
        self.resources.launches.borrow_mut().push((name, event));
        Ok(())
    }
}
