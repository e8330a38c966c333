//! How the CPU schedule reaches pixels: its kernels read and write the host's own memory, so nothing is copied.

use super::job::Job;
use super::replay::{Phase, Placed, Replayer, SharedBuffer, Sweep};
use crate::pixels::{HostPixels, Pixels};
use base::error::{Reason, Result};
use plans::argument::{Memory, Surface};
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Direct<'a> {
    job: &'a Job,
    replayer: &'a Replayer<'a>,
    bands: Vec<Range<usize>>,
}

impl<'a> Direct<'a> {
    pub fn new(job: &'a Job, replayer: &'a Replayer<'a>) -> Result<Self> {
        Ok(Self { job, replayer, bands: job.direct_bands()? })
    }

    /// Whether kernels can work on the job's images as they lie. OpenCL does not allow two buffers over the
    /// same memory, so inputs that overlap must start at the same pixel. They then share a buffer.
    pub fn suits(job: &Job) -> bool {
        let span = |pixels: &Pixels| match pixels {
            Pixels::Host(host) if host.can_be_wrapped() => Some(host.span(&(0..host.shape.height))),
            _ => None,
        };
        let Some(spans) = job.inputs.iter().chain([&job.output]).map(span).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let clash = |&(a, bytes, a_stride): &Span, &(b, _, b_stride): &Span| {
            (a..a.wrapping_add(bytes)).contains(&b) && (a, a_stride) != (b, b_stride)
        };
        !spans.iter().any(|a| spans.iter().any(|b| clash(a, b)))
    }

    /// Lays one buffer over some rows of each of these images, which all start at the same pixel. Returns
    /// the buffer, its length in bytes and its first row.
    fn wrap(
        &self,
        parts: &[(&HostPixels, Range<usize>)],
        writable: bool,
    ) -> Result<(SharedBuffer, usize, usize)> {
        let first_row = parts.iter().map(|part| part.1.start).min().unwrap_or(0);
        let spans = parts.iter().map(|(host, rows)| host.span(&(first_row..rows.end)));
        let (start, bytes, _) = spans.max().ok_or(Reason::NothingToWrap)?;
        // SAFETY: the memory is lendable: it stays valid until the job has settled, or for ever.
        let buffer =
            SharedBuffer::Wrapped(Arc::new(unsafe { self.job.context.wrap(start, bytes, writable)? }));
        self.replayer.hold(buffer.clone());
        Ok((buffer, bytes, first_row))
    }

    /// The inputs of a band.
    fn sources(&self, rows: &Range<usize>) -> Result<Vec<Placed>> {
        let part = |(i, input)| Ok((in_memory(input)?, self.job.source_rows(i, rows)));
        let parts = self.job.inputs.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
        let mut sources: Vec<Placed> = Vec::new();
        for (i, (host, _)) in parts.iter().enumerate() {
            let is_same =
                |other: &(&HostPixels, Range<usize>)| other.0.span(&(0..1)).0 == host.span(&(0..1)).0;
            let (buffer, first_row) = match parts[..i].iter().position(is_same) {
                Some(earlier) => {
                    (sources[earlier].buffer.clone(), sources[earlier].surface.first_row as usize)
                }
                None => {
                    let sharing: Vec<_> = parts.iter().filter(|part| is_same(part)).cloned().collect();
                    self.wrap(&sharing, false).map(|(buffer, _, first_row)| (buffer, first_row))?
                }
            };
            sources.push(Placed { buffer, surface: surface(Memory::Input(i), host, first_row) });
        }
        Ok(sources)
    }
}

/// A start, a length and a stride, all in bytes.
type Span = (*mut u8, usize, usize);

fn in_memory(pixels: &Pixels) -> Result<&HostPixels> {
    match pixels {
        Pixels::Host(host) => Ok(host),
        Pixels::Device(_) => Err(Reason::DeviceImageOnDirectPath.into()),
    }
}

fn surface(memory: Memory, host: &HostPixels, first_row: usize) -> Surface {
    let stride = host.span(&(0..1)).2 / host.shape.format.sample.bytes();
    Surface { stride, ..Surface::packed(memory, &host.shape, first_row) }
}

impl Sweep for Direct<'_> {
    fn bands(&self) -> usize {
        self.bands.len()
    }

    fn sweep(&mut self, phase: &Phase<'_>) -> Result<()> {
        let Self { job, replayer, .. } = *self;
        for rows in &self.bands {
            let (sources, output) = (self.sources(rows)?, in_memory(&job.output)?);
            let (buffer, bytes, _) = self.wrap(&[(output, rows.clone())], true)?;
            let target = Placed { buffer, surface: surface(Memory::Output, output, rows.start) };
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
