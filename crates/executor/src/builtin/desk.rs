//! Making one band. Kernels and plain work need packed rows, with no gaps between samples or rows. The rows of any
//! other image are copied through buffers that each thread has to itself, its [`Desk`].

use super::buffer::Buffer;
use super::launches::Kernels;
use crate::pixels::HostPixels;
use base::error::Result;
use base::settings::{Precision, Schedule};
use plans::argument::{Memory, Surface};
use plans::band::{Band, Capabilities};
use plans::{Operation, Plain};
use std::ops::Range;

/// What a plan is told of the built-in device.
pub(super) fn capabilities(workers: usize) -> Capabilities {
    Capabilities {
        schedule: Schedule::Cpu,
        precision: Precision::Exact,
        workers,
        largest_group: 1,
        local_memory: 0,
    }
}

pub(super) enum Method<'a> {
    Kernels(Kernels<'a>),
    Plain(&'a dyn Plain),
}

/// One pass over a plan's images, which all threads share.
pub(super) struct Pass<'a> {
    pub plan: &'a dyn Operation,
    pub method: Method<'a>,
    pub inputs: Vec<HostPixels>,
    pub output: HostPixels,
}

impl Pass<'_> {
    /// Whether the pass writes over its first input. A survey writes nothing.
    pub fn is_in_place(&self) -> bool {
        self.inputs[0].starts_as(&self.output) && self.plan.survey().is_none()
    }

    /// Whether a band's rows of this input are copied before they are read. They are if they are not packed, or if
    /// plain work is about to write over them.
    pub fn copies(&self, input: usize) -> bool {
        let is_plain = matches!(self.method, Method::Plain(_));
        self.inputs[input].packed_start().is_none() || (input == 0 && is_plain && self.is_in_place())
    }

    /// Whether a band is made in a buffer, and then copied into the output. It is if the output is not packed, or if
    /// a kernel works in place, since kernels assume that their source and their target do not overlap. That copy
    /// costs little, because the kernel has just brought both into the cache.
    pub fn buffers_output(&self) -> bool {
        self.output.packed_start().is_none() || (self.is_in_place() && !self.copies(0))
    }
}

impl Buffer {
    /// Has `fill` make some packed rows of the pass's output, either where they lie or in this buffer. No other
    /// thread may be using those rows.
    fn fill<T>(
        &mut self,
        pass: &Pass<'_>,
        rows: &Range<usize>,
        threads: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<T> {
        let image = &pass.output;
        let (first, length) = (rows.start * image.shape.row_bytes(), rows.len() * image.shape.row_bytes());
        if let Some(start) = image.packed_start().filter(|_| !pass.buffers_output()) {
            // SAFETY: these rows are within the image, and are this thread's alone.
            return fill(unsafe { std::slice::from_raw_parts_mut(start.add(first), length) });
        }
        let packed = self.of(length)?;
        fill(packed).inspect(|_| match image.packed_start() {
            // `HostPixels::write` would bypass the cache, which already holds these rows.
            // SAFETY: as above, and `fill` has done with reading them.
            Some(start) => unsafe { start.add(first).copy_from_nonoverlapping(packed.as_ptr(), length) },
            None => image.write_on(threads, first, packed),
        })
    }
}

/// The buffers of one thread, which it uses for one band after another.
#[derive(Default)]
pub(super) struct Desk {
    sources: Vec<Buffer>,
    target: Buffer,
    scratch: Vec<Buffer>,
}

impl Desk {
    /// Makes `rows` of the output on `workers` threads, of which this thread is one.
    pub fn make(&mut self, pass: &Pass<'_>, rows: Range<usize>, workers: usize) -> Result<()> {
        self.sources.resize_with(pass.inputs.len(), Buffer::default);
        match &pass.method {
            Method::Plain(plain) => self.by_plain_work(pass, *plain, rows),
            Method::Kernels(kernels) => self.by_kernels(pass, kernels, rows, workers),
        }
    }

    fn by_plain_work(&mut self, pass: &Pass<'_>, work: &dyn Plain, rows: Range<usize>) -> Result<()> {
        let (Pass { inputs, output, .. }, last) = (pass, pass.inputs.len() - 1);
        let is_in_target = pass.is_in_place() && output.packed_start().is_some();
        if is_in_target && last == 0 && self.target.fill(pass, &rows, 1, |pixels| Ok(work.change(pixels)))? {
            return Ok(());
        }
        let read = pass.plan.source_rows(last, rows.clone());
        let source = self.sources[last].rows_of(&inputs[last], &read, pass.copies(last), 1)?;
        self.target.fill(pass, &rows, 1, |target| {
            if last > 0 && !is_in_target {
                inputs[0].read(rows.start * output.shape.row_bytes(), target);
            }
            work.fill(read.start, source, rows.clone(), target);
            Ok(())
        })
    }

    fn by_kernels(
        &mut self,
        pass: &Pass<'_>,
        kernels: &Kernels<'_>,
        rows: Range<usize>,
        workers: usize,
    ) -> Result<()> {
        let (mut sources, mut surfaces) = (Vec::new(), Vec::new());
        for (i, (input, buffer)) in pass.inputs.iter().zip(&mut self.sources).enumerate() {
            let read = pass.plan.source_rows(i, rows.clone());
            sources.push(buffer.rows_of(input, &read, pass.copies(i), workers)?);
            surfaces.push(Surface::packed(Memory::Input(i), &input.shape, read.start));
        }
        let target = Surface::packed(Memory::Output, &pass.output.shape, rows.start);
        let band = Band::new(rows.clone(), surfaces, target, capabilities(workers));
        pass.plan.record(&band);
        // SAFETY: a valid plan has recorded this for these very rows.
        let run = |target: &mut [u8]| unsafe {
            kernels.run(band.into_recording(), &sources, target, &mut self.scratch)
        };
        match pass.plan.survey() {
            Some(_) => run(&mut []),
            None => self.target.fill(pass, &rows, workers, run),
        }
    }
}
