//! The queues and pinned memory that one call needs, reused from call to call.

use crate::api::{Buffer, Queue, RawContext};
use crate::device::{Device, DeviceKind};
use base::error::{Reason, Result};
use base::lock;
use process::lifecycle;
use std::sync::{Arc, Condvar, Mutex};

/// The calls that a GPU takes at once. Two keep it busy, and more would only cost memory.
const GPU_CALLS: usize = 2;

/// A device's queue sets. Their number limits the calls that run at once, and other calls wait.
pub struct QueueSets {
    state: Mutex<State>,
    changed: Condvar,
    device: Arc<Device>,
    context: Arc<RawContext>,
}

#[derive(Default)]
struct State {
    idle: Vec<QueueSet>,
    permits: usize,
    closed: bool,
}

/// Three in-order queues, so that uploads, kernels and downloads overlap. They are one and the same
/// queue unless the device can overlap them (`Device::overlaps_transfers`).
pub struct QueueSet {
    /// The memory that pixels are staged through. It grows when it is first needed.
    pub pinned: Mutex<Vec<Pinned>>,
    pub upload: Arc<Queue>,
    pub compute: Arc<Queue>,
    pub download: Arc<Queue>,
    /// Timing kernels slows them, so there are two queues for kernels: one without timing, and one with it.
    plain_and_timed: [Arc<Queue>; 2],
    context: Arc<RawContext>,
}

/// A piece of pinned host memory, which the device reaches at the full speed of its bus.
pub struct Pinned {
    start: *mut u8,
    bytes: usize,
    buffer: Buffer,
    queue: Arc<Queue>,
}

// SAFETY: the mapping belongs to this value, not to a thread.
unsafe impl Send for Pinned {}

impl Pinned {
    pub(crate) fn new(buffer: Buffer, bytes: usize, queue: Arc<Queue>) -> Result<Self> {
        Ok(Self { start: queue.map(&buffer, bytes)?, bytes, buffer, queue })
    }

    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn memory(&mut self) -> &mut [u8] {
        // SAFETY: mapped for reading and writing until `self` is dropped.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.bytes) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if lifecycle::driver_is_alive() {
            // SAFETY: it was mapped in `new`, and is not used again.
            let _ = unsafe { self.queue.unmap(&self.buffer, self.start) };
        }
    }
}

impl QueueSet {
    /// Pins `bytes` more of host memory. Add the result to [`Self::pinned`].
    pub fn pin(&self, bytes: usize) -> Result<Pinned> {
        Pinned::new(self.context.buffer(bytes, true)?, bytes, self.upload.clone())
    }

    /// Waits until the device is done with everything in the queues. Returns false if the driver
    /// fails to say so, in which case the device may still be working.
    pub fn settle(&self) -> bool {
        let queues: [&Queue; 3] = [&self.upload, &self.compute, &self.download];
        queues.map(|queue| (0..3).any(|_| queue.finish().is_ok())) == [true; 3]
    }
}

/// The right to use one queue set.
pub struct Permit(Arc<QueueSets>);

impl QueueSets {
    pub(crate) fn new(context: Arc<RawContext>, device: Arc<Device>) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), device, context }
    }

    /// The most calls that run at once. That is one more than it takes to keep the device busy.
    pub fn most_calls(&self) -> usize {
        match self.device.kind {
            // Under a thread limit a call may use only one core.
            DeviceKind::Cpu => self.device.compute_units + 1,
            _ => GPU_CALLS,
        }
    }

    /// Waits for a turn on the device. This does not call the driver.
    pub fn permit(self: &Arc<Self>) -> Result<Permit> {
        let busy = |state: &mut State| state.permits == self.most_calls() && !state.closed;
        let state = self.changed.wait_while(lock(&self.state), busy);
        let mut state = state.unwrap_or_else(|poison| poison.into_inner());
        if state.closed {
            return Err(Reason::DeviceStoppedAnswering.into());
        }
        state.permits += 1;
        Ok(Permit(self.clone()))
    }

    /// Turns away every waiting and later call, since a hung one never returns its permit.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.changed.notify_all();
    }
}

impl Permit {
    /// An idle queue set, or else a new one. If it `is_timed`, its kernels' events have their times.
    pub fn queue_set(&self, is_timed: bool) -> Result<QueueSet> {
        let idle = lock(&self.0.state).idle.pop();
        let mut queues = idle.map_or_else(|| self.new_queue_set(), Ok)?;
        queues.compute = queues.plain_and_timed[usize::from(is_timed)].clone();
        Ok(queues)
    }

    fn new_queue_set(&self) -> Result<QueueSet> {
        let QueueSets { device, context, .. } = &*self.0;
        let timed = Arc::new(context.queue(device.id, true)?);
        let another = || match device.overlaps_transfers() {
            true => context.queue(device.id, false).map(Arc::new),
            false => Ok(timed.clone()),
        };
        let (upload, download, plain_and_timed) = (another()?, another()?, [another()?, timed.clone()]);
        Ok(QueueSet {
            pinned: Mutex::default(),
            upload,
            compute: timed,
            download,
            plain_and_timed,
            context: context.clone(),
        })
    }

    /// Keeps a queue set, which has settled, for the next call.
    pub fn keep(&self, queues: QueueSet) {
        lock(&self.0.state).idle.push(queues);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        lock(&self.0.state).permits -= 1;
        self.0.changed.notify_one();
    }
}
