//! Everything that lives on one device.

use crate::api::{Buffer, RawContext};
use crate::device::Device;
use crate::pool::Pool;
use crate::program::Programs;
use crate::queues::{Pinned, QueueSets};
use base::error::Result;
use process::watchdog;
use std::sync::Arc;

pub struct Context {
    pub device: Arc<Device>,
    pub programs: Programs,
    pub pool: Arc<Pool>,
    pub queues: Arc<QueueSets>,
    raw: Arc<RawContext>,
}

impl Context {
    pub(crate) fn new(device: Arc<Device>) -> Result<Self> {
        let raw = Arc::new(RawContext::new(device.id)?);
        Ok(Self {
            programs: Programs::new(raw.clone(), device.clone()),
            pool: Arc::new(Pool::new(raw.clone(), &device)),
            queues: Arc::new(QueueSets::new(raw.clone(), device.clone())),
            raw,
            device,
        })
    }

    /// Makes a buffer that lies over the host's own memory.
    ///
    /// # Safety
    /// The memory must stay valid until every command that uses the buffer has finished.
    pub unsafe fn wrap(&self, start: *mut u8, bytes: usize, writable: bool) -> Result<Buffer> {
        // SAFETY: as the caller promises.
        unsafe { self.raw.wrap(start, bytes, writable) }
    }

    /// Pins memory of the caller's, and gives it a queue of its own.
    ///
    /// # Safety
    /// The memory must stay valid until the result is dropped.
    pub unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Pinned> {
        // SAFETY: as the caller promises.
        let buffer = unsafe { self.raw.wrap(start, bytes, true)? };
        Pinned::new(buffer, bytes, Arc::new(self.raw.queue(self.device.id, false)?))
    }

    /// Drops this reference on a driver thread, since releasing the last one calls the driver.
    pub(crate) fn retire(self: Arc<Self>) {
        let _ = watchdog::call(move || {
            drop(self);
            Ok(())
        });
    }
}
