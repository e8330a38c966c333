//! The GPU schedule's transfers: through a little pinned memory, overlapped with the kernels.
//!
//! A [`Crew`] of threads moves the pixels. This thread enqueues each band's kernels as soon as the
//! band's inputs are on their way. The device never sees the host's own memory, and so cannot
//! write to it late.

use super::band::Resources;
use super::crew::{Crew, Transfer};
use super::job::Job;
use super::{Band, Memory, Pixels, Surface};
use crate::error::{Error, Result};
use crate::opencl::Lane;
use crate::opencl::watchdog::Watch;
use std::ops::Range;
use std::sync::Arc;

pub(super) fn run(job: &Job, lane: &Lane, resources: &Resources, watch: &Watch) -> Result<usize> {
    let slabs = job.staged_slabs()?;
    let stage = Stage { job, lane, resources, watch };
    // An image that is one slab goes up once, for both the survey and the work.
    let mut surveyed = None;
    job.survey(&lane.compute, |survey| {
        for bands in &slabs {
            let slab = Slab::new(job, bands)?;
            stage.sweep(&slab, slab.uploads(job), Vec::new(), &|band| survey(job, band))?;
            surveyed = (slabs.len() == 1).then_some(slab);
        }
        Ok(())
    })?;
    for bands in &slabs {
        let uploaded = surveyed.is_some();
        let slab = surveyed.take().map_or_else(|| Slab::new(job, bands), Ok)?;
        let uploads = if uploaded { Vec::new() } else { slab.uploads(job) };
        stage.sweep(&slab, uploads, slab.downloads(job), &|band| job.operation.enqueue(band))?;
    }
    Ok(slabs.iter().map(Vec::len).sum())
}

/// The device's side of a run of bands.
struct Slab<'a> {
    bands: &'a [Range<usize>],
    sources: Vec<Surface>,
    target: Surface,
}

impl<'a> Slab<'a> {
    fn new(job: &Job, bands: &'a [Range<usize>]) -> Result<Self> {
        let rows = bands[0].start..bands[bands.len() - 1].end;
        let place = |pixels: &Pixels, rows: Range<usize>| match pixels {
            Pixels::Device(image) => Ok(Surface::from(image)),
            Pixels::Host(host) => {
                let memory = Memory::from(Arc::new(job.context.buffer(rows.len() * host.shape.row_bytes())?));
                Ok::<_, Error>(Surface::packed(memory, &host.shape, rows.start))
            }
        };
        let inputs = job.inputs.iter().enumerate();
        let sources = inputs.map(|(i, input)| place(input, job.operation.source_rows(i, rows.clone())));
        Ok(Self { bands, sources: sources.collect::<Result<_>>()?, target: place(&job.output, rows)? })
    }

    fn rows(&self) -> Range<usize> {
        self.bands[0].start..self.bands[self.bands.len() - 1].end
    }

    /// In order of the first band that needs each.
    fn uploads<'s>(&'s self, job: &'s Job) -> Vec<Transfer<'s>> {
        let mut uploads = Vec::new();
        for (i, (input, surface)) in job.inputs.iter().zip(&self.sources).enumerate() {
            let Pixels::Host(image) = input else { continue };
            let end = |rows: &Range<usize>| {
                job.operation.source_rows(i, rows.clone()).end * image.shape.row_bytes()
            };
            let ends: Vec<usize> = self.bands.iter().map(end).collect();
            let band = |bytes: &Range<usize>| ends.iter().position(|&end| end > bytes.start).unwrap_or(0);
            uploads.extend(Transfer::split(image, surface, job.operation.source_rows(i, self.rows()), band));
        }
        uploads.sort_by_key(|upload| upload.band);
        uploads
    }

    /// In order, each with the last band that it waits for.
    fn downloads<'s>(&'s self, job: &'s Job) -> Vec<Transfer<'s>> {
        let Pixels::Host(image) = &job.output else { return Vec::new() };
        let band = |bytes: &Range<usize>| {
            self.bands.partition_point(|rows| rows.end * image.shape.row_bytes() < bytes.end)
        };
        Transfer::split(image, &self.target, self.rows(), band)
    }
}

struct Stage<'a> {
    job: &'a Job,
    lane: &'a Lane,
    resources: &'a Resources,
    watch: &'a Watch,
}

impl<'a> Stage<'a> {
    /// Calls `enqueue` for each band of the slab, between its uploads and its downloads, and waits.
    fn sweep(
        &self,
        slab: &Slab<'_>,
        uploads: Vec<Transfer<'_>>,
        downloads: Vec<Transfer<'_>>,
        enqueue: &dyn Fn(&Band<'a>) -> Result<()>,
    ) -> Result<()> {
        let Self { job, lane, resources, watch } = *self;
        for surface in slab.sources.iter().chain([&slab.target]) {
            resources.hold(surface.memory.clone());
        }
        Crew::new(job, lane, watch, uploads, downloads).work_while(|crew| {
            for (i, rows) in slab.bands.iter().enumerate() {
                crew.await_inputs(i)?;
                let (sources, target) = (slab.sources.clone(), slab.target.clone());
                enqueue(&Band::new(job, &lane.compute, resources, rows.clone(), sources, target))?;
                crew.band_enqueued()?;
                watch.beat()?;
            }
            Ok(())
        })?;
        resources.complete(&job.context.device, watch)
    }
}
