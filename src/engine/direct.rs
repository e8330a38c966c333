//! The CPU schedule's transfers: none. Kernels read and write the host's own memory.

use super::band::Resources;
use super::job::Job;
use super::{Band, Pixels, Surface};
use crate::error::{Error, Result};
use crate::opencl::Queue;
use crate::opencl::watchdog::Watch;
use std::ops::Range;

pub(super) fn run(job: &Job, queue: &Queue, resources: &Resources, watch: &Watch) -> Result<usize> {
    let bands = job.direct_bands()?;
    let open = |rows: &Range<usize>| {
        let inputs = job.inputs.iter().enumerate();
        let sources = inputs
            .map(|(i, input)| {
                Ok(wrap(job, resources, input, &job.operation.source_rows(i, rows.clone()), false)?.0)
            })
            .collect::<Result<_>>()?;
        let (target, bytes) = wrap(job, resources, &job.output, rows, true)?;
        Ok::<_, Error>((Band::new(job, queue, resources, rows.clone(), sources, target), bytes))
    };
    job.survey(queue, |survey| {
        bands.iter().try_for_each(|rows| {
            survey(job, &open(rows)?.0)?;
            resources.complete(&job.context.device, watch)
        })
    })?;
    for rows in &bands {
        let (band, bytes) = open(rows)?;
        job.operation.enqueue(&band)?;
        queue.publish(&band.target.memory, bytes)?;
        resources.complete(&job.context.device, watch)?;
        job.finished_up_to(rows.end);
    }
    Ok(bands.len())
}

/// A surface over `rows` of the host's image, and its length in bytes.
fn wrap(
    job: &Job,
    resources: &Resources,
    pixels: &Pixels,
    rows: &Range<usize>,
    writable: bool,
) -> Result<(Surface, usize)> {
    let Pixels::Host(host) = pixels else {
        return Err(Error::failed("a device image on the direct path"));
    };
    let (start, bytes, stride) = host.span(rows);
    // SAFETY: the memory is lendable: it stays valid until the job has settled, or for ever.
    let buffer = unsafe { job.context.wrap(start, bytes, writable)? };
    let packed = Surface::packed(resources.hold(buffer.into()), &host.shape, rows.start);
    Ok((Surface { stride: stride / host.shape.format.sample.bytes(), ..packed }, bytes))
}
