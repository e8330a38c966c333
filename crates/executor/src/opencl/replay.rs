//! Turns the launches that a plan records for a band into commands for the driver.

use super::job::Job;
use base::Source;
use base::error::{Reason, Result, decline_if};
use base::settings::Precision;
use driver::{Argument, Buffer, Event, Kernel, Pooled, Queue};
use plans::Operation;
use plans::argument::{Memory, Surface, Value};
use plans::band::{Band, Capabilities, Command, Table};
use process::watchdog::Watch;
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A buffer on the device, or one that lies over the host's memory.
#[derive(Clone)]
pub(super) enum SharedBuffer {
    Pooled(Arc<Pooled>),
    Wrapped(Arc<Buffer>),
}

impl Deref for SharedBuffer {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        match self {
            Self::Pooled(buffer) => buffer,
            Self::Wrapped(buffer) => buffer,
        }
    }
}

/// Some rows of an input or of the output, where the kernels can reach them.
#[derive(Clone)]
pub(super) struct Placed {
    pub buffer: SharedBuffer,
    pub surface: Surface,
}

/// One pass over all bands.
pub(super) struct Phase<'a> {
    operation: &'a dyn Operation,
    pub source: Source,
}

impl<'a> Phase<'a> {
    pub fn new(operation: &'a dyn Operation, device: &Capabilities) -> Self {
        Self { operation, source: operation.program().source(device.precision, device.schedule) }
    }

    /// Whether this phase writes the output. A survey, such as the histogram of `-equalize`, only counts.
    pub fn writes_pixels(&self) -> bool {
        self.operation.survey().is_none()
    }
}

/// A way of bringing the bands' pixels to the kernels and back. Each schedule has one.
pub(super) trait Sweep {
    fn bands(&self) -> usize;

    /// Runs a phase on every band, and waits for the device.
    fn sweep(&mut self, phase: &Phase<'_>) -> Result<()>;
}

/// The buffers and events of one job. Drop it only once the device is done with the job.
pub(super) struct Replayer<'a> {
    job: &'a Job,
    queue: &'a Queue,
    pub watch: &'a Watch,
    /// Uploaded tables, by the address and length of the plan's values.
    tables: RefCell<Vec<((usize, usize), SharedBuffer)>>,
    /// Bands run one after another, so they share their scratch.
    scratch: RefCell<Vec<Arc<Pooled>>>,
    counters: RefCell<Option<SharedBuffer>>,
    held: RefCell<Vec<SharedBuffer>>,
    /// Tables on their way to the device.
    writes: RefCell<Vec<(Vec<u8>, Event)>>,
    launches: RefCell<Vec<(&'static CStr, Event)>>,
    /// The nanoseconds of the launches that have completed.
    kernel_time: Cell<u64>,
}

impl<'a> Replayer<'a> {
    pub fn new(job: &'a Job, queue: &'a Queue, watch: &'a Watch) -> Self {
        let (tables, scratch, counters, held, writes, launches, kernel_time) = Default::default();
        Self { job, queue, watch, tables, scratch, counters, held, writes, launches, kernel_time }
    }

    pub fn kernel_time(&self) -> f64 {
        self.kernel_time.get() as f64
    }

    /// Gets a buffer from the device's pool.
    pub fn allocate(&self, bytes: usize) -> Result<SharedBuffer> {
        self.pooled(bytes).map(SharedBuffer::Pooled)
    }

    fn pooled(&self, bytes: usize) -> Result<Arc<Pooled>> {
        let buffer = Arc::new(self.job.context.pool.buffer(bytes)?);
        if self.job.options.clears_buffers {
            self.hold(SharedBuffer::Pooled(buffer.clone()));
            // Another queue may be the first to use it.
            self.queue.zero(&buffer, buffer.bytes())?.wait()?;
        }
        Ok(buffer)
    }

    /// Keeps `buffer` from being reused or released until the next [`Self::complete`].
    pub fn hold(&self, buffer: SharedBuffer) {
        self.held.borrow_mut().push(buffer);
    }

    /// Enqueues the commands that make `rows` of `target`.
    pub fn replay(
        &self,
        phase: &Phase<'_>,
        rows: Range<usize>,
        sources: &[Placed],
        target: &Placed,
    ) -> Result<()> {
        let surfaces = sources.iter().map(|source| source.surface).collect();
        let band = Band::new(rows, surfaces, target.surface, self.job.capabilities());
        phase.operation.record(&band);
        let recording = band.into_recording();
        let tables = recording.tables.iter().map(|&table| self.table(table)).collect::<Result<Vec<_>>>()?;
        self.grow_scratch(&recording.scratch)?;
        let (scratch, counters) = (self.scratch.borrow(), self.counters.borrow());
        let buffer = |memory: Memory| -> Result<&Buffer> {
            Ok(match memory {
                Memory::Input(i) => &sources[i].buffer,
                Memory::Output => &target.buffer,
                Memory::Counters => counters.as_ref().ok_or(Reason::PlanLacksCounters)?,
                Memory::Scratch(i) => &scratch[i],
                Memory::Table(i) => &tables[i],
            })
        };
        for command in recording.commands {
            let launched = match command {
                Command::Copy { from, to, bytes } => {
                    (c"copy", self.queue.copy((buffer(from.0)?, from.1), (buffer(to.0)?, to.1), bytes)?)
                }
                Command::Launch { kernel: name, items, group, arguments } => {
                    let mut kernel = self.job.context.programs.kernel(&phase.source, name)?;
                    self.check_group(&mut kernel, group[0] * group[1])?;
                    for (index, value) in (0..).zip(&arguments) {
                        let argument = match value {
                            Value::Memory(memory) => Argument::Buffer(buffer(*memory)?),
                            Value::Bytes(bytes) => Argument::Value(bytes),
                            Value::Local(bytes) => Argument::Local(*bytes),
                        };
                        kernel.set(index, argument)?;
                    }
                    (name, kernel.launch(self.queue, items, group)?)
                }
            };
            self.launches.borrow_mut().push(launched);
        }
        Ok(())
    }

    /// Fails if the kernel takes fewer work-items in a group, and lowers the job's limit to that.
    fn check_group(&self, kernel: &mut Kernel, items: usize) -> Result<()> {
        let most = if items > 1 { kernel.largest_group(&self.job.context.device)? } else { 1 };
        if items > most {
            self.job.limit_groups(most);
        }
        decline_if(items > most, Reason::WorkGroupsTooSmall)
    }

    /// Waits for every command enqueued so far, and fails if one did.
    pub fn complete(&self) -> Result<()> {
        self.writes.borrow().iter().try_for_each(|write| write.1.wait())?;
        self.writes.take();
        self.await_launches()?;
        self.held.take();
        Ok(())
    }

    /// Waits for the kernels enqueued so far, and notes their times.
    pub fn await_launches(&self) -> Result<()> {
        let times = &self.job.context.device.kernel_times;
        for (name, event) in self.launches.take() {
            event.wait()?;
            self.watch.beat()?;
            let Some(time) = self.job.is_timed().then(|| event.nanoseconds()).flatten() else { continue };
            self.kernel_time.set(self.kernel_time.get() + time);
            if times.is_enabled() && !self.job.options.is_check {
                times.add(name, time);
            }
        }
        Ok(())
    }

    /// Makes the host's memory under `target` show the `bytes` that the kernels wrote.
    pub fn publish(&self, target: &Placed, bytes: usize) -> Result<()> {
        self.queue.publish(&target.buffer, bytes)
    }

    /// Runs `survey` with `count` counters, which start at zero, and returns their final values.
    pub fn counting(&self, count: usize, survey: impl FnOnce() -> Result<()>) -> Result<Vec<u32>> {
        let mut counts = vec![0u32; count];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut counts);
        let counters = self.counters.borrow_mut().insert(self.allocate(bytes.len())?).clone();
        let zeroed = self.queue.zero(&counters, bytes.len())?;
        survey()?;
        zeroed.wait()?;
        self.queue.read_now(&counters, bytes)?;
        Ok(counts)
    }

    fn grow_scratch(&self, sizes: &[usize]) -> Result<()> {
        let mut scratch = self.scratch.borrow_mut();
        for (index, &bytes) in sizes.iter().enumerate() {
            if scratch.get(index).is_none_or(|buffer| buffer.bytes() < bytes) {
                let buffer = self.pooled(bytes)?;
                match scratch.get_mut(index) {
                    // An earlier band may still be using the smaller one.
                    Some(outgrown) => self.hold(SharedBuffer::Pooled(std::mem::replace(outgrown, buffer))),
                    None => scratch.push(buffer),
                }
            }
        }
        Ok(())
    }

    /// The table on the device. Only the first band that asks for it uploads it.
    fn table(&self, table: Table<'_>) -> Result<SharedBuffer> {
        let original: &[u8] = match table {
            Table::Bytes(bytes) => bytes,
            Table::Reals(reals) => bytemuck::cast_slice(reals),
        };
        let key = (original.as_ptr() as usize, original.len());
        if let Some((_, buffer)) = self.tables.borrow().iter().find(|table| table.0 == key) {
            return Ok(buffer.clone());
        }
        let bytes = match table {
            Table::Reals(reals) if self.job.capabilities().precision == Precision::Fast => {
                reals.iter().flat_map(|&value| (value as f32).to_ne_bytes()).collect()
            }
            _ => original.to_vec(),
        };
        // The table overwrites its buffer, so the buffer need not be cleared.
        let buffer = SharedBuffer::Pooled(Arc::new(self.job.context.pool.buffer(bytes.len())?));
        self.tables.borrow_mut().push((key, buffer.clone()));
        if !bytes.is_empty() {
            // SAFETY: `writes` keeps the bytes until the write has been waited for.
            let written = unsafe { self.queue.write(&buffer, 0, bytes.as_ptr(), bytes.len())? };
            self.writes.borrow_mut().push((bytes, written));
        }
        Ok(buffer)
    }
}
