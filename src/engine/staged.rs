//! The GPU schedule's transfers: through two small rings of pinned memory.
//!
//! This thread copies pixels into the upload ring, and enqueues each band's kernels as soon as its
//! inputs are on their way. A second thread takes finished bands out through the download ring.
//! So copying in, uploading, computing, downloading and copying out all overlap. The device never
//! sees the host's own memory, and cannot write to it late.

use super::band::Resources;
use super::job::Job;
use super::{Band, HostPixels, Memory, Pixels, Surface, copy};
use crate::error::{Error, Result};
use crate::opencl::watchdog::Watch;
use crate::opencl::{Event, Lane, Queue, Slot};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

const SLOTS: usize = 3;
const SLOT_BYTES: usize = 4 << 20;

pub(super) fn run(job: &Job, lane: &mut Lane, resources: &Resources, watch: &Watch) -> Result<usize> {
    let slabs = job.staged_slabs()?;
    let Lane { upload_slots, download_slots, upload, compute, download, .. } = lane;
    let compute = &*compute;
    let mut uploads = Uploads { ring: Ring::new(job, upload, upload_slots), compute, resources, watch };
    let mut downloads = Ring::new(job, download, download_slots);
    // An image that is one slab goes up once, for both the survey and the work.
    let mut surveyed = None;
    job.survey(compute, |survey| {
        for bands in &slabs {
            let mut slab = Slab::new(job, resources, bands)?;
            for rows in bands {
                survey(job, &uploads.band(&mut slab, rows)?)?;
                compute.flush()?;
            }
            uploads.complete()?;
            surveyed = (slabs.len() == 1).then_some(slab);
        }
        Ok(())
    })?;
    for bands in &slabs {
        let mut slab = surveyed.take().map_or_else(|| Slab::new(job, resources, bands), Ok)?;
        slab.hold(resources);
        let target = slab.target.clone();
        let mut produce = |finished: &dyn Fn(Range<usize>) -> Result<()>| {
            bands.iter().try_for_each(|rows| {
                job.operation.enqueue(&uploads.band(&mut slab, rows)?)?;
                finished(rows.clone())
            })
        };
        match &job.output {
            Pixels::Device(_) => produce(&|_| compute.flush())?,
            Pixels::Host(output) => std::thread::scope(|scope| {
                let (sender, finished) = mpsc::channel();
                let drain = || downloads.drain(&target, output, finished, watch);
                let thread =
                    std::thread::Builder::new().name("magick-accel-io".into()).spawn_scoped(scope, drain);
                let thread =
                    thread.map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?;
                let produced = produce(&|rows| {
                    // If the other thread has gone, joining it tells why.
                    let _ = sender.send((rows, compute.marker()?));
                    compute.flush()
                });
                drop(sender);
                thread.join().map_err(|panic| Error::from_panic(&*panic))?.and(produced)
            })?,
        }
        uploads.complete()?;
    }
    Ok(slabs.iter().map(Vec::len).sum())
}

/// The device's side of a run of bands.
struct Slab {
    sources: Vec<Surface>,
    /// For each input, the pixels still to be uploaded, counted row by row.
    waiting: Vec<Range<usize>>,
    target: Surface,
}

impl Slab {
    fn new(job: &Job, resources: &Resources, bands: &[Range<usize>]) -> Result<Self> {
        let rows = bands[0].start..bands[bands.len() - 1].end;
        let place = |pixels: &Pixels, rows: Range<usize>| match pixels {
            Pixels::Device(image) => Ok((Surface::from(image), 0..0)),
            Pixels::Host(HostPixels { shape, .. }) => {
                let memory = Memory::from(Arc::new(job.context.buffer(rows.len() * shape.row_bytes())?));
                let pixels = rows.start * shape.width..rows.end * shape.width;
                Ok::<_, Error>((Surface::packed(memory, shape, rows.start), pixels))
            }
        };
        let inputs = job.inputs.iter().enumerate();
        let placed = inputs.map(|(i, input)| place(input, job.operation.source_rows(i, rows.clone())));
        let (sources, waiting) = placed.collect::<Result<_>>()?;
        let slab = Self { sources, waiting, target: place(&job.output, rows)?.0 };
        slab.hold(resources);
        Ok(slab)
    }

    fn hold(&self, resources: &Resources) {
        for surface in self.sources.iter().chain([&self.target]) {
            resources.hold(surface.memory.clone());
        }
    }
}

/// Where pixel number `pixel` of the image lies in the surface's memory.
fn offset(surface: &Surface, pixel: usize, image: &HostPixels) -> usize {
    (pixel - surface.first_row as usize * surface.width) * image.shape.format.pixel_bytes()
}

/// A transfer that the device has been given.
struct Flight {
    slot: usize,
    pixels: Range<usize>,
    done: Event,
}

/// Slots that are used in turn, and pinned when first needed.
struct Ring<'a> {
    job: &'a Job,
    queue: &'a Arc<Queue>,
    slots: &'a mut Vec<Slot>,
    flights: VecDeque<Flight>,
}

impl<'a> Ring<'a> {
    fn new(job: &'a Job, queue: &'a Arc<Queue>, slots: &'a mut Vec<Slot>) -> Self {
        Self { job, queue, slots, flights: VecDeque::new() }
    }

    /// Takes the next slot's worth off `pixels`, and has `start` enqueue its transfer.
    fn send(
        &mut self,
        image: &HostPixels,
        pixels: &mut Range<usize>,
        start: impl FnOnce(&Queue, usize, &mut [u8]) -> Result<Event>,
    ) -> Result<()> {
        let slot = self.flights.back().map_or(0, |flight| (flight.slot + 1) % SLOTS);
        if slot == self.slots.len() {
            self.slots.push(Slot::new(&self.job.context, self.queue, SLOT_BYTES)?);
        }
        let size = image.shape.format.pixel_bytes();
        let taken = pixels.start..pixels.end.min(pixels.start + SLOT_BYTES / size);
        pixels.start = taken.end;
        let done = start(self.queue, taken.start, &mut self.slots[slot].memory()[..taken.len() * size])?;
        self.flights.push_back(Flight { slot, pixels: taken, done });
        self.queue.flush()
    }

    /// Waits for the oldest transfer.
    fn land(&mut self) -> Result<Option<Flight>> {
        self.flights.pop_front().map(|flight| flight.done.wait().map(|()| flight)).transpose()
    }

    /// Downloads bands into `output` as they are finished, until the sender has gone.
    fn drain(
        &mut self,
        target: &Surface,
        output: &HostPixels,
        finished: Receiver<(Range<usize>, Event)>,
        watch: &Watch,
    ) -> Result<()> {
        let (job, width, size) = (self.job, target.width, output.shape.format.pixel_bytes());
        if target.first_row == 0 {
            job.borrowing(|| copy::populate(output, job.threads))?;
        }
        let mut ready = 0..0;
        loop {
            while self.flights.len() < SLOTS {
                if ready.is_empty() {
                    let next =
                        if self.flights.is_empty() { finished.recv().ok() } else { finished.try_recv().ok() };
                    let Some((rows, computed)) = next else { break };
                    self.queue.after(&computed)?;
                    ready = rows.start * width..rows.end * width;
                }
                self.send(output, &mut ready, |queue, first, slot| {
                    // SAFETY: the slot outlives the lane's commands, and is next used after landing.
                    unsafe {
                        queue.read(
                            &target.memory,
                            offset(target, first, output),
                            slot.as_mut_ptr(),
                            slot.len(),
                        )
                    }
                })?;
            }
            let Some(Flight { slot, pixels, .. }) = self.land()? else { return Ok(()) };
            let packed = &self.slots[slot].memory()[..pixels.len() * size];
            job.borrowing(|| copy::write(output, pixels.start, packed, job.threads))?;
            job.finished_up_to(pixels.end / width);
            watch.beat()?;
        }
    }
}

struct Uploads<'a> {
    ring: Ring<'a>,
    compute: &'a Queue,
    resources: &'a Resources,
    watch: &'a Watch,
}

impl<'a> Uploads<'a> {
    /// Starts the uploads that `rows` need, and makes later kernels wait for them.
    fn band(&mut self, slab: &mut Slab, rows: &Range<usize>) -> Result<Band<'a>> {
        let job = self.ring.job;
        let mut sent = false;
        for (i, input) in job.inputs.iter().enumerate() {
            let Pixels::Host(image) = input else { continue };
            let (source, waiting) = (&slab.sources[i], &mut slab.waiting[i]);
            let needed = job.operation.source_rows(i, rows.clone()).end * source.width;
            while waiting.start < needed.min(waiting.end) {
                if self.ring.flights.len() == SLOTS {
                    self.ring.land()?;
                }
                self.ring.send(image, waiting, |queue, first, slot| {
                    job.borrowing(|| copy::read(image, first, slot, job.threads))?;
                    // SAFETY: the slot outlives the lane's commands, and is next used after landing.
                    unsafe {
                        queue.write(&source.memory, offset(source, first, image), slot.as_ptr(), slot.len())
                    }
                })?;
                sent = true;
                self.watch.beat()?;
            }
        }
        if let Some(last) = self.ring.flights.back().filter(|_| sent) {
            self.compute.after(&last.done)?;
        }
        self.watch.beat()?;
        let (sources, target) = (slab.sources.clone(), slab.target.clone());
        Ok(Band::new(job, self.compute, self.resources, rows.clone(), sources, target))
    }

    /// Waits for every upload and kernel so far.
    fn complete(&mut self) -> Result<()> {
        while self.ring.land()?.is_some() {}
        self.resources.complete(&self.ring.job.context.device, self.watch)
    }
}
