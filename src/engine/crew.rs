//! The threads that move pixels between the host's images and the device.
//!
//! Copying on the CPU, not the bus, is what limits a call. So each thread has a pinned slot of its
//! own, and takes whole transfers from a shared board with no other waiting.

use super::copy::{self, HUGE_PAGE};
use super::job::Job;
use super::{HostPixels, Surface};
use crate::error::{Error, Result, lock};
use crate::opencl::watchdog::Watch;
use crate::opencl::{Event, Lane, Pinned};
use crate::panics;
use rayon::ThreadPool;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// One huge page, so that the thread that faults a page of the result in also fills it.
const SLOT_BYTES: usize = HUGE_PAGE;

/// Apart from the pool for plain copies, since these threads can hang with the driver.
static THREADS: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

fn threads() -> Result<Arc<ThreadPool>> {
    let mut pool = lock(&THREADS);
    *pool = pool.take().or_else(|| copy::new_pool().map(Arc::new));
    pool.clone().ok_or_else(|| Error::failed("cannot start threads"))
}

/// Gives later calls new threads, since some of these may never come back from the driver.
pub(super) fn dismiss() {
    lock(&THREADS).take();
}

/// Up to a slot's worth of an image.
pub(super) struct Transfer<'a> {
    image: &'a HostPixels,
    surface: &'a Surface,
    /// Counted through the image's packed rows.
    bytes: Range<usize>,
    /// The band that it comes before, or after.
    pub band: usize,
}

impl<'a> Transfer<'a> {
    pub fn split(
        image: &'a HostPixels,
        surface: &'a Surface,
        rows: Range<usize>,
        band: impl Fn(&Range<usize>) -> usize,
    ) -> Vec<Self> {
        let row = image.shape.row_bytes();
        let pieces = image.pieces(rows.start * row..rows.end * row, 2 * half_slot(image));
        pieces.map(|bytes| Self { image, surface, band: band(&bytes), bytes }).collect()
    }

    /// Where the transfer starts in the surface's memory.
    fn offset(&self) -> usize {
        self.bytes.start - self.surface.first_row as usize * self.image.shape.row_bytes()
    }
}

#[derive(Default)]
struct Board {
    next_upload: usize,
    next_download: usize,
    /// For each upload, whether it has been enqueued.
    sent: Vec<bool>,
    /// For each band enqueued so far, what completes with it, if a download will need that.
    bands: Vec<Option<Arc<Event>>>,
    downloaded_bytes: usize,
    failure: Option<Error>,
}

enum Task {
    Upload(usize),
    Download(usize, Option<Arc<Event>>),
}

pub(super) struct Crew<'a> {
    job: &'a Job,
    lane: &'a Lane,
    watch: &'a Watch,
    uploads: Vec<Transfer<'a>>,
    downloads: Vec<Transfer<'a>>,
    board: Mutex<Board>,
    upload_sent: Condvar,
    band_ready: Condvar,
}

impl<'a> Crew<'a> {
    pub fn new(
        job: &'a Job,
        lane: &'a Lane,
        watch: &'a Watch,
        uploads: Vec<Transfer<'a>>,
        downloads: Vec<Transfer<'a>>,
    ) -> Self {
        let board = Mutex::new(Board { sent: vec![false; uploads.len()], ..Board::default() });
        Self {
            job,
            lane,
            watch,
            uploads,
            downloads,
            board,
            upload_sent: Condvar::new(),
            band_ready: Condvar::new(),
        }
    }

    /// Makes every transfer while `lead` enqueues the bands on this thread.
    pub fn work_while(&self, lead: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let wanted = self.uploads.len().max(self.downloads.len()).min(self.job.threads.unwrap_or(usize::MAX));
        if wanted == 0 {
            return lead(self);
        }
        let pool = threads()?;
        let wanted = wanted.min(pool.current_num_threads());
        let mut pinned = lock(&self.lane.pinned);
        self.pin(&mut pinned, wanted)?;
        pool.in_place_scope(|scope| {
            for slot in pinned.iter_mut().flat_map(|block| block.memory().chunks_mut(SLOT_BYTES)).take(wanted)
            {
                scope.spawn(|_| self.record(panics::catch(|| self.work(slot))));
            }
            self.record(panics::catch(|| lead(self)));
        });
        lock(&self.board).failure.take().map_or(Ok(()), Err)
    }

    /// Pins slots for `wanted` threads. A slot costs as much as moving it once, and most processes
    /// make one call, so the first pins only as many as pay for themselves at once.
    fn pin(&self, pinned: &mut Vec<Pinned>, wanted: usize) -> Result<()> {
        let have = pinned.iter_mut().map(|block| block.memory().len() / SLOT_BYTES).sum();
        let paying = (self.uploads.len() + self.downloads.len()).isqrt();
        let more = if have == 0 { wanted.min(paying) } else { wanted.saturating_sub(have) };
        if more > 0 {
            pinned.push(Pinned::new(&self.job.context, &self.lane.upload, more * SLOT_BYTES)?);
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
        drop(self.wait(&self.upload_sent, |board| !board.sent[first..end].contains(&false))?);
        let uploaded = self.lane.upload.marker()?;
        self.lane.upload.flush()?;
        self.lane.compute.after(&uploaded)
    }

    /// Lets the downloads that wait for the next band begin.
    pub fn band_enqueued(&self) -> Result<()> {
        let done = if self.downloads.is_empty() { None } else { Some(Arc::new(self.lane.compute.marker()?)) };
        self.lane.compute.flush()?;
        lock(&self.board).bands.push(done);
        self.band_ready.notify_all();
        Ok(())
    }

    /// A failure stops everyone.
    fn record(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.board).failure.get_or_insert(error);
            self.upload_sent.notify_all();
            self.band_ready.notify_all();
        }
    }

    fn wait(&self, change: &Condvar, ready: impl Fn(&Board) -> bool) -> Result<MutexGuard<'_, Board>> {
        let board = change.wait_while(lock(&self.board), |board| board.failure.is_none() && !ready(board));
        let board = board.unwrap_or_else(|poison| poison.into_inner());
        board.failure.clone().map_or(Ok(board), Err)
    }

    /// A download if one can start, so that both directions of the bus are busy. Else an upload.
    fn next_task(&self) -> Result<Option<Task>> {
        let blocked = |board: &Board| {
            self.downloads.get(board.next_download).is_some_and(|next| next.band >= board.bands.len())
        };
        let mut board =
            self.wait(&self.band_ready, |board| board.next_upload < self.uploads.len() || !blocked(board))?;
        let (upload, download) = (board.next_upload, board.next_download);
        if download < self.downloads.len() && !blocked(&board) {
            board.next_download += 1;
            return Ok(Some(Task::Download(download, board.bands[self.downloads[download].band].clone())));
        }
        board.next_upload += usize::from(upload < self.uploads.len());
        Ok((upload < self.uploads.len()).then_some(Task::Upload(upload)))
    }

    fn work(&self, slot: &mut [u8]) -> Result<()> {
        // The uploads that the device may still be reading from the slot, one for each half.
        let mut reading = [None, None];
        while let Some(task) = self.next_task()? {
            match task {
                Task::Upload(i) => {
                    self.upload(&self.uploads[i], slot, &mut reading)?;
                    lock(&self.board).sent[i] = true;
                    self.upload_sent.notify_one();
                }
                Task::Download(i, computed) => {
                    self.download(&self.downloads[i], computed, slot, &mut reading)?
                }
            }
            self.watch.beat()?;
        }
        reading.iter_mut().try_for_each(land)
    }

    /// Goes half a slot at a time, so that one half travels while the other is filled.
    fn upload(
        &self,
        transfer: &Transfer<'_>,
        slot: &mut [u8],
        reading: &mut [Option<Event>; 2],
    ) -> Result<()> {
        let (Transfer { image, surface, bytes, .. }, queue) = (transfer, &self.lane.upload);
        let (step, mut done) = (half_slot(image), 0);
        for (half, reading) in slot.chunks_mut(SLOT_BYTES / 2).zip(reading).take(bytes.len().div_ceil(step)) {
            land(reading)?;
            let part = &mut half[..step.min(bytes.len() - done)];
            self.job.borrowing(|| image.read(bytes.start + done, part))?;
            // SAFETY: the slot outlives the lane's commands, and this half is next used after landing.
            *reading = Some(unsafe {
                queue.write(&surface.memory, transfer.offset() + done, part.as_ptr(), part.len())?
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
        let (Transfer { image, surface, bytes, .. }, queue) = (transfer, &self.lane.download);
        let part = &mut slot[..bytes.len()];
        // Page faults take long enough to hide one wait: for the slot if it is busy, else for the pixels.
        let populate = || self.job.borrowing(|| copy::populate(image, bytes));
        let busy = reading.iter().any(Option::is_some);
        if busy {
            populate()?;
            reading.iter_mut().try_for_each(land)?;
        }
        computed.map_or(Ok(()), |computed| queue.after(&computed))?;
        // SAFETY: the slot outlives the lane's commands, and is next used after the wait below.
        let arrived =
            unsafe { queue.read(&surface.memory, transfer.offset(), part.as_mut_ptr(), part.len())? };
        queue.flush()?;
        if !busy {
            populate()?;
        }
        arrived.wait()?;
        self.job.borrowing(|| image.write(bytes.start, part))?;
        let mut board = lock(&self.board);
        board.downloaded_bytes += bytes.len();
        self.job
            .finished_up_to(surface.first_row as usize + board.downloaded_bytes / image.shape.row_bytes());
        Ok(())
    }
}

/// The bytes of this image that go into half a slot.
fn half_slot(image: &HostPixels) -> usize {
    SLOT_BYTES / 2 / image.grain() * image.grain()
}

fn land(transfer: &mut Option<Event>) -> Result<()> {
    transfer.take().map_or(Ok(()), |event| event.wait())
}
