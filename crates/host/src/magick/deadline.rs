//! The host's time limit, while one of our calls runs.
//!
//! Releases count from different moments, and none exports its clock. But each looks at that clock whenever
//! pixels are asked for writing, as its own loops do for every row. So we keep asking for one pixel. Older
//! releases then end the process with their fatal error, and newer ones refuse.

use super::image::{Image, Owned};
use base::error::{Error, Kind, Reason, Result};
use std::cell::Cell;

#[derive(Default)]
pub(crate) struct Deadline {
    /// There is none if the host has no limit.
    pixel: Option<Owned>,
    has_passed: Cell<bool>,
}

impl Deadline {
    /// The deadline for work on `image`.
    pub fn of(image: &Image) -> Result<Self> {
        let pixel = image.host.time_limit().map(|_| image.detached((1, 1))).transpose()?;
        Ok(Self { pixel, ..Self::default() })
    }

    pub fn allows_more(&self) -> bool {
        self.has_passed.set(self.pixel.as_ref().is_some_and(|pixel| pixel.touch().is_err()));
        !self.has_passed.get()
    }

    /// Turns a stop at the deadline into a decline, so that the host gets the call and raises its own error.
    pub fn explain(&self, error: Error) -> Error {
        match error.kind {
            Kind::Cancelled if self.has_passed.get() => Reason::HostTimeLimit.into(),
            _ => error,
        }
    }
}
