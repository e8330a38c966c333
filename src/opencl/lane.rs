//! The queues and pinned memory that one call needs, reused from call to call.

use super::api::{Buffer, Queue};
use super::context::Context;
use super::device::DeviceKind;
use crate::error::{Error, Result, lock};
use std::sync::{Arc, Condvar, Mutex};

/// Calls on a GPU at once. Two keep it busy, and more would only cost memory.
const LANES: usize = 2;

#[derive(Default)]
pub(super) struct Lanes {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Lane>,
    permits: usize,
    closed: bool,
}

/// Three in-order queues, so that uploads, kernels and downloads overlap.
pub struct Lane {
    /// Grows when it is first needed.
    pub pinned: Mutex<Vec<Pinned>>,
    pub upload: Arc<Queue>,
    pub compute: Queue,
    pub download: Queue,
    profiling: bool,
}

/// A piece of pinned host memory, which the device reaches at the full speed of its bus.
pub struct Pinned {
    start: *mut u8,
    bytes: usize,
    buffer: Buffer,
    queue: Arc<Queue>,
}

// SAFETY: the mapping belongs to the block, not to a thread.
unsafe impl Send for Pinned {}

impl Pinned {
    pub fn new(context: &Context, queue: &Arc<Queue>, bytes: usize) -> Result<Self> {
        let buffer = context.raw.buffer(bytes, true)?;
        let start = queue.map(&buffer, bytes)?;
        Ok(Self { start, bytes, buffer, queue: queue.clone() })
    }

    pub fn memory(&mut self) -> &mut [u8] {
        // SAFETY: mapped for reading and writing until the block is dropped.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.bytes) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if super::env::driver_is_alive() {
            // SAFETY: mapped in `new`, and the block is going.
            let _ = unsafe { self.queue.unmap(&self.buffer, self.start) };
        }
    }
}

impl Lane {
    /// Waits until the device is done with everything in the lane. False if that cannot be known.
    pub fn settle(&self) -> bool {
        let queues: [&Queue; 3] = [&self.upload, &self.compute, &self.download];
        queues.map(|queue| (0..3).any(|_| queue.finish().is_ok())) == [true; 3]
    }
}

/// The right to use one lane.
pub struct Permit(Arc<Context>);

impl Context {
    /// Waits for a turn on the device. Does not call the driver.
    pub fn permit(self: &Arc<Self>) -> Result<Permit> {
        // Under a thread limit, a call may use only one of a CPU device's cores.
        let lanes =
            if self.device.kind == DeviceKind::Cpu { self.device.compute_units.max(LANES) } else { LANES };
        let busy = |state: &mut State| state.permits == lanes && !state.closed;
        let state = self.lanes.changed.wait_while(lock(&self.lanes.state), busy);
        let mut state = state.unwrap_or_else(|poison| poison.into_inner());
        if state.closed {
            return Err(Error::no_device("the device has stopped answering"));
        }
        state.permits += 1;
        Ok(Permit(self.clone()))
    }

    /// Turns away every waiting and later call, since a hung one never returns its permit.
    pub fn close(&self) {
        lock(&self.lanes.state).closed = true;
        self.lanes.changed.notify_all();
    }
}

impl Permit {
    pub fn lane(&self) -> Result<Lane> {
        let Context { device, raw, lanes, .. } = &*self.0;
        let profiling = device.profile.is_enabled();
        let idle = lock(&lanes.state).idle.pop();
        if let Some(lane) = idle.filter(|lane| lane.profiling == profiling) {
            return Ok(lane);
        }
        Ok(Lane {
            pinned: Default::default(),
            upload: Arc::new(raw.queue(device.id, false)?),
            compute: raw.queue(device.id, profiling)?,
            download: raw.queue(device.id, false)?,
            profiling,
        })
    }

    /// Keeps a settled lane for the next call.
    pub fn keep(&self, lane: Lane) {
        lock(&self.0.lanes.state).idle.push(lane);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        lock(&self.0.lanes.state).permits -= 1;
        self.0.lanes.changed.notify_one();
    }
}
