//! The CPU schedule's way with pixels: it moves none. Kernels read and write the host's own memory.

use crate::job::Job;
use crate::pixels::Pixels;
use crate::replay::{Phase, Placed, Replayer, SharedBuffer, Sweep};
use base::error::{Error, Result};
use plans::argument::{Memory, Surface};
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Direct<'a> {
    job: &'a Job,
    replayer: &'a Replayer<'a>,
    bands: Vec<Range<usize>>,
}

impl<'a> Direct<'a> {
    pub fn new(job: &'a Job, replayer: &'a Replayer<'a>) -> Result<Self> {
        Ok(Self { job, replayer, bands: job.direct_bands()? })
    }

    /// Lays a buffer over `rows` of the host's image. Also returns the buffer's length in bytes.
    fn wrap(&self, memory: Memory, pixels: &Pixels, rows: &Range<usize>) -> Result<(Placed, usize)> {
        let Pixels::Host(host) = pixels else {
            return Err(Error::failed("a device image on the direct path"));
        };
        let (start, bytes, stride) = host.span(rows);
        // SAFETY: the memory is lendable: it stays valid until the job has settled, or for ever.
        let buffer = unsafe { self.job.context.wrap(start, bytes, memory == Memory::Output)? };
        let buffer = SharedBuffer::Wrapped(Arc::new(buffer));
        self.replayer.hold(buffer.clone());
        let stride = stride / host.shape.format.sample.bytes();
        let surface = Surface { stride, ..Surface::packed(memory, &host.shape, rows.start) };
        Ok((Placed { buffer, surface }, bytes))
    }
}

impl Sweep for Direct<'_> {
    fn bands(&self) -> usize {
        self.bands.len()
    }

    fn sweep(&mut self, phase: &Phase<'_>) -> Result<()> {
        let Self { job, replayer, .. } = *self;
        for rows in &self.bands {
            let source = |(i, input)| Ok(self.wrap(Memory::Input(i), input, &job.source_rows(i, rows))?.0);
            let sources = job.inputs.iter().enumerate().map(source).collect::<Result<Vec<_>>>()?;
            let (target, bytes) = self.wrap(Memory::Output, &job.output, rows)?;
            replayer.replay(phase, rows.clone(), &sources, &target)?;
            if phase.writes_pixels() {
                replayer.publish(&target, bytes)?;
            }
            replayer.complete()?;
            if phase.writes_pixels() {
                job.finished_up_to(rows.end);
            }
        }
        Ok(())
    }
}
