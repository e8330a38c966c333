//! Everything that lives on one device.

use super::api::{Buffer, RawContext};
use super::device::Device;
use super::lane::Lanes;
use super::pool::Pool;
use super::program::Programs;
use super::watchdog;
use crate::error::Result;
use std::sync::Arc;

pub struct Context {
    pub device: Arc<Device>,
    pub(super) programs: Programs,
    pub(super) pool: Pool,
    pub(super) lanes: Lanes,
    pub(super) raw: RawContext,
}

impl Context {
    pub(super) fn new(device: Arc<Device>) -> Result<Self> {
        Ok(Self {
            raw: RawContext::new(device.id)?,
            programs: Programs::default(),
            pool: Pool::new(&device),
            lanes: Lanes::default(),
            device,
        })
    }

    /// A buffer over the host's own memory.
    ///
    /// # Safety
    /// The memory must stay valid until every command that uses the buffer has finished.
    pub unsafe fn wrap(&self, start: *mut u8, bytes: usize, writable: bool) -> Result<Buffer> {
        // SAFETY: as the caller promises.
        unsafe { self.raw.wrap(start, bytes, writable) }
    }

    /// Drops this reference on a driver thread, since releasing the last one calls the driver.
    pub(super) fn retire(self: Arc<Self>) {
        let _ = watchdog::call(move || {
            drop(self);
            Ok(())
        });
    }
}
