//! The threads that move pixels between the host's images and the device.
//!
//! Copying on the CPU, not the bus, is what limits a call. So each thread has a pinned slot of its
//! own, and takes whole transfers from a shared list, and waits for nothing else.

use super::job::Job;
use super::replay::Placed;
use crate::pixels::HostPixels;
use base::error::{Error, Reason, Result};
use base::{lock, panics};
use driver::{Event, Pinned, QueueSet};
use pages::HUGE_PAGE;
use process::watchdog::Watch;
use process::{signals, threads};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// A slot is one huge page, so that the thread that faults a page of the result in also fills it.
const SLOT_BYTES: usize = HUGE_PAGE;

static THREADS: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

fn threads() -> Result<Arc<ThreadPool>> {
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads::for_copying(None))
        .thread_name(|_| "magick-accel-io".into());
    let mut pool = lock(&THREADS);
    *pool = pool.take().or_else(|| signals::blocked(|| builder.build()).ok().map(Arc::new));
    pool.clone().ok_or(Reason::NoTransferThreads.into())
}

/// Gives later calls new threads, since some of these may never come back from the driver.
pub(super) fn abandon_threads() {
    lock(&THREADS).take();
}

/// Up to a slot's worth of an image.
pub(super) struct Transfer<'a> {
    image: &'a HostPixels,
    placed: &'a Placed,
    /// The bytes to move, as offsets into the image's packed rows.
    bytes: Range<usize>,
    /// The first band that needs an upload, or the last band that a download waits for.
    pub band: usize,
}

impl<'a> Transfer<'a> {
    pub fn split(
        image: &'a HostPixels,
        placed: &'a Placed,
        rows: Range<usize>,
        band: impl Fn(&Range<usize>) -> usize,
    ) -> Vec<Self> {
        let row = image.shape.row_bytes();
        let pieces = image.pieces(rows.start * row..rows.end * row, 2 * half_slot(image));
        pieces.map(|bytes| Self { image, placed, band: band(&bytes), bytes }).collect()
    }

    /// Where the transfer starts in the device's buffer.
    fn offset(&self) -> usize {
        self.bytes.start - self.placed.surface.first_row as usize * self.image.shape.row_bytes()
    }
}

/// How far the transfers and the bands have come.
#[derive(Default)]
struct Progress {
    next_upload: usize,
    next_download: usize,
    /// For each upload, whether it has been enqueued.
    sent: Vec<bool>,
    /// For each band that has been enqueued, an event that completes with its kernels. It is `None` if there are no
    /// downloads.
    bands: Vec<Option<Arc<Event>>>,
    downloaded_bytes: usize,
    failure: Option<Error>,
}

enum Task {
    Upload(usize),
    Download(usize, Option<Arc<Event>>),
}

/// The transfers of one slab, and the state that the threads which make them share.
pub(super) struct TransferPool<'a> {
    job: &'a Job,
    queues: &'a QueueSet,
    watch: &'a Watch,
    uploads: Vec<Transfer<'a>>,
    downloads: Vec<Transfer<'a>>,
    progress: Mutex<Progress>,
    upload_sent: Condvar,
    band_ready: Condvar,
}

impl<'a> TransferPool<'a> {
    pub fn new(
        job: &'a Job,
        queues: &'a QueueSet,
        watch: &'a Watch,
        uploads: Vec<Transfer<'a>>,
        downloads: Vec<Transfer<'a>>,
    ) -> Self {
        let progress = Mutex::new(Progress { sent: vec![false; uploads.len()], ..Progress::default() });
        Self {
            job,
            queues,
            watch,
            uploads,
            downloads,
            progress,
            upload_sent: Condvar::new(),
            band_ready: Condvar::new(),
        }
    }

    /// Makes every transfer while `lead` enqueues the bands on this thread.
    pub fn work_while(&self, lead: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let wanted =
            self.uploads.len().max(self.downloads.len()).min(self.job.options.threads.unwrap_or(usize::MAX));
        if wanted == 0 {
            return lead(self);
        }
        let pool = threads()?;
        let wanted = wanted.min(pool.current_num_threads());
        let mut pinned = lock(&self.queues.pinned);
        self.pin(&mut pinned, wanted)?;
        pool.in_place_scope(|scope| {
            for slot in
                pinned.iter_mut().flat_map(|pinned| pinned.memory().chunks_mut(SLOT_BYTES)).take(wanted)
            {
                scope.spawn(|_| self.record(panics::catch(|| self.work(slot))));
            }
            self.record(panics::catch(|| lead(self)));
        });
        lock(&self.progress).failure.take().map_or(Ok(()), Err)
    }

    /// Pins slots for `wanted` threads. Pinning a slot takes as long as one transfer through it, and most processes
    /// make only one call. So the first call pins only as many as pay for themselves at once: for 16 transfers, that
    /// is 4.
    fn pin(&self, pinned: &mut Vec<Pinned>, wanted: usize) -> Result<()> {
        let have = pinned.iter_mut().map(|pinned| pinned.memory().len() / SLOT_BYTES).sum();
        let paying = (self.uploads.len() + self.downloads.len()).isqrt();
        let more = if have == 0 { wanted.min(paying) } else { wanted.saturating_sub(have) };
        if more > 0 {
            pinned.push(self.queues.pin(more * SLOT_BYTES)?);
        }
        Ok(())
    }

    /// Waits until a band's uploads are enqueued, and makes later kernels wait for them.
    pub fn await_inputs(&self, band: usize) -> Result<()> {
        let [first, end] =
            [band, band + 1].map(|band| self.uploads.partition_point(|upload| upload.band < band));
        if first == end {
            return Ok(());
        }
        drop(self.wait(&self.upload_sent, |progress| !progress.sent[first..end].contains(&false))?);
        let uploaded = self.queues.upload.marker()?;
        self.queues.upload.flush()?;
        self.queues.compute.after(&uploaded)
    }

    /// Lets the downloads that wait for the next band begin.
    pub fn band_enqueued(&self) -> Result<()> {
        let done =
            if self.downloads.is_empty() { None } else { Some(Arc::new(self.queues.compute.marker()?)) };
        self.queues.compute.flush()?;
        lock(&self.progress).bands.push(done);
        self.band_ready.notify_all();
        Ok(())
    }

    /// Notes a failure, which stops every thread.
    fn record(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.progress).failure.get_or_insert(error);
            self.upload_sent.notify_all();
            self.band_ready.notify_all();
        }
    }

    fn wait(&self, change: &Condvar, ready: impl Fn(&Progress) -> bool) -> Result<MutexGuard<'_, Progress>> {
        let progress = change
            .wait_while(lock(&self.progress), |progress| progress.failure.is_none() && !ready(progress));
        let progress = progress.unwrap_or_else(|poison| poison.into_inner());
        progress.failure.clone().map_or(Ok(progress), Err)
    }

    /// Picks a download if one can start, so that both directions of the bus are busy, and else an upload.
    fn next_task(&self) -> Result<Option<Task>> {
        let blocked = |progress: &Progress| {
            self.downloads.get(progress.next_download).is_some_and(|next| next.band >= progress.bands.len())
        };
        let mut progress = self.wait(&self.band_ready, |progress| {
            progress.next_upload < self.uploads.len() || !blocked(progress)
        })?;
        let (upload, download) = (progress.next_upload, progress.next_download);
        if download < self.downloads.len() && !blocked(&progress) {
            progress.next_download += 1;
            return Ok(Some(Task::Download(download, progress.bands[self.downloads[download].band].clone())));
        }
        progress.next_upload += usize::from(upload < self.uploads.len());
        Ok((upload < self.uploads.len()).then_some(Task::Upload(upload)))
    }

    fn work(&self, slot: &mut [u8]) -> Result<()> {
        // The uploads that the device may still be reading from the slot, one for each half.
        let mut reading = [None, None];
        while let Some(task) = self.next_task()? {
            match task {
                Task::Upload(i) => {
                    self.upload(&self.uploads[i], slot, &mut reading)?;
                    lock(&self.progress).sent[i] = true;
                    self.upload_sent.notify_one();
                }
                Task::Download(i, computed) => {
                    self.download(&self.downloads[i], computed, slot, &mut reading)?
                }
            }
            self.watch.beat()?;
        }
        reading.iter_mut().try_for_each(finish)
    }

    /// Goes half a slot at a time, so that one half travels while the other is filled.
    fn upload(
        &self,
        transfer: &Transfer<'_>,
        slot: &mut [u8],
        reading: &mut [Option<Event>; 2],
    ) -> Result<()> {
        let (Transfer { image, placed, bytes, .. }, queue) = (transfer, &self.queues.upload);
        let (stride, mut done) = (half_slot(image), 0);
        for (half, reading) in slot.chunks_mut(SLOT_BYTES / 2).zip(reading).take(bytes.len().div_ceil(stride))
        {
            finish(reading)?;
            let part = &mut half[..stride.min(bytes.len() - done)];
            self.job.borrowing(|| image.read(bytes.start + done, part))?;
            // SAFETY: the slot outlives the queues' commands, and this half is next used after the wait for it.
            *reading = Some(unsafe {
                queue.write(&placed.buffer, transfer.offset() + done, part.as_ptr(), part.len())?
            });
            queue.flush()?;
            done += part.len();
        }
        Ok(())
    }

    fn download(
        &self,
        transfer: &Transfer<'_>,
        computed: Option<Arc<Event>>,
        slot: &mut [u8],
        reading: &mut [Option<Event>; 2],
    ) -> Result<()> {
        let (Transfer { image, placed, bytes, .. }, queue) = (transfer, &self.queues.download);
        let part = &mut slot[..bytes.len()];
        // Faulting the result's pages in is slow, so it is done during a wait: the wait for the slot if that is busy,
        // and otherwise the wait for the pixels.
        let populate = || self.job.borrowing(|| image.populate(bytes));
        let busy = reading.iter().any(Option::is_some);
        if busy {
            populate()?;
            reading.iter_mut().try_for_each(finish)?;
        }
        computed.map_or(Ok(()), |computed| queue.after(&computed))?;
        // SAFETY: the slot outlives the queues' commands, and is next used after the wait below.
        let arrived =
            unsafe { queue.read(&placed.buffer, transfer.offset(), part.as_mut_ptr(), part.len())? };
        queue.flush()?;
        if !busy {
            populate()?;
        }
        arrived.wait()?;
        self.job.borrowing(|| image.write(bytes.start, part))?;
        let mut progress = lock(&self.progress);
        progress.downloaded_bytes += bytes.len();
        self.job.finished_up_to(
            placed.surface.first_row as usize + progress.downloaded_bytes / image.shape.row_bytes(),
        );
        Ok(())
    }
}

/// The bytes of this image that go into half a slot.
fn half_slot(image: &HostPixels) -> usize {
    SLOT_BYTES / 2 / image.grain() * image.grain()
}

/// Waits for a transfer, if there is one.
fn finish(transfer: &mut Option<Event>) -> Result<()> {
    transfer.take().map_or(Ok(()), |event| event.wait())
}
