//! A bounded pool of device buffers. Allocating one costs as much as running a kernel over it.

use crate::api::{Buffer, RawContext};
use crate::device::Device;
use base::error::Result;
use base::{lock, settings};
use process::rlimits;
use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

const MOST_BUFFERS: usize = 64;

/// Under `MAGICK_ACCEL_MEMORY`, a buffer is no larger than was asked for.
fn is_capped() -> bool {
    settings::get().memory.is_some()
}

/// Rounds a size up, so that more requests find an idle buffer.
fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(if is_capped() { 1 } else { 4096 })
}

pub struct Pool {
    /// Idle buffers and their sizes, the longest unused first.
    idle: Mutex<VecDeque<(usize, Buffer)>>,
    most_bytes: usize,
    shares_memory: bool,
    context: Arc<RawContext>,
}

impl Pool {
    pub(crate) fn new(context: Arc<RawContext>, device: &Device) -> Self {
        let most_bytes = match device.shares_memory {
            true => 24 << 20,
            false => (device.memory / 8).min(2 << 30),
        };
        Self { idle: Mutex::default(), most_bytes, shares_memory: device.shares_memory, context }
    }

    fn take(&self, bytes: usize) -> Option<(usize, Buffer)> {
        let most = if is_capped() { bytes } else { 2 * bytes };
        let mut idle = lock(&self.idle);
        let fitting = (0..idle.len()).filter(|&i| (bytes..=most).contains(&idle[i].0));
        let best = fitting.min_by_key(|&i| idle[i].0)?;
        idle.remove(best)
    }

    fn put(&self, entry: (usize, Buffer)) {
        if entry.0 > self.most_bytes {
            return;
        }
        let mut evicted = Vec::new();
        let mut idle = lock(&self.idle);
        idle.push_back(entry);
        while idle.len() > MOST_BUFFERS || idle.iter().map(|entry| entry.0).sum::<usize>() > self.most_bytes {
            evicted.extend(idle.pop_front());
        }
    }
}

/// A buffer that goes back to the pool when dropped. Drop it only once the device is done with it.
pub struct Pooled {
    entry: Option<(usize, Buffer)>,
    pool: Arc<Pool>,
}

impl Pool {
    /// A buffer of at least `bytes`, with any contents.
    pub fn buffer(self: &Arc<Self>, bytes: usize) -> Result<Pooled> {
        let bytes = padded(bytes);
        let entry = match self.take(bytes) {
            Some(entry) => entry,
            None => {
                rlimits::check_call(if self.shares_memory { bytes } else { 0 })?;
                (bytes, self.context.buffer(bytes, false)?)
            }
        };
        Ok(Pooled { entry: Some(entry), pool: self.clone() })
    }

    /// Gives the idle buffers back to the driver.
    pub fn release_idle(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
    }

    /// [`Self::buffer`], if the pool has one. This does not call the driver.
    pub fn idle_buffer(self: &Arc<Self>, bytes: usize) -> Option<Pooled> {
        let entry = self.take(padded(bytes))?;
        Some(Pooled { entry: Some(entry), pool: self.clone() })
    }
}

impl Pooled {
    pub fn bytes(&self) -> usize {
        self.entry.as_ref().map_or(0, |entry| entry.0)
    }

    /// Whether the buffer belongs to this pool, and so to its device's context.
    pub fn is_from(&self, pool: &Arc<Pool>) -> bool {
        Arc::ptr_eq(&self.pool, pool)
    }

    /// Goes back to the pool if no buffer need be released for that. Otherwise returns itself.
    pub fn put_back(mut self) -> Option<Self> {
        let pool = &self.pool;
        let mut idle = lock(&pool.idle);
        let bytes = idle.iter().map(|entry| entry.0).sum::<usize>() + self.bytes();
        if idle.len() < MOST_BUFFERS && bytes <= pool.most_bytes {
            idle.extend(self.entry.take());
        }
        drop(idle);
        self.entry.is_some().then_some(self)
    }
}

impl Deref for Pooled {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.entry.as_ref().expect("taken only on drop").1
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        if let Some(entry) = self.entry.take() {
            self.pool.put(entry);
        }
    }
}
