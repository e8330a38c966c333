//! A coder's loop over the rows of its image, while we do that loop's work.
//!
//! The loop runs while its row is below the image's height, and tells the progress monitor of each. So we end it by
//! lowering the height for a moment, and tell the monitor ourselves.
//!
//! If the loop has to run after all, the monitor must not hear of a row twice. So a stand-in takes its place, and repeats
//! the answers that it has given. That is also how a monitor's wish to stop is met: we decline, and the host's own loop
//! stops at that very row, with whatever it leaves behind.

use super::abi;
use super::image::{Image, Monitor};
use base::error::{Reason, Result, decline_if};
use std::cell::Cell;
use std::ffi::{CStr, c_char};

/// What an image's progress monitor has been told.
pub(crate) struct Progress {
    tag: &'static CStr,
    rows: Cell<usize>,
    /// Whether it asked to stop at the last of those.
    has_refused: Cell<bool>,
}

impl Progress {
    pub fn new(tag: &'static CStr) -> Self {
        Self { tag, rows: Cell::new(0), has_refused: Cell::new(false) }
    }

    /// Tells the monitor of each further row above `end`. Fails if it asks to stop.
    pub fn tell(&self, image: &Image, end: usize) -> Result<()> {
        while self.rows.get() < end && !self.has_refused.get() {
            let row = self.rows.replace(self.rows.get() + 1);
            self.has_refused.set(!image.report_progress(self.tag, row, image.size().1));
        }
        decline_if(self.has_refused.get(), Reason::Cancelled)
    }
}

struct StandIn {
    progress: Progress,
    monitor: usize,
    client_data: usize,
}

/// # Safety
/// `stand_in` is the address of a [`StandIn`], and the other arguments are a monitor's.
unsafe extern "C-unwind" fn repeat(text: *const c_char, row: i64, rows: u64, stand_in: usize) -> u32 {
    // SAFETY: as the caller promises.
    let StandIn { progress, monitor, client_data } = unsafe { &*(stand_in as *const StandIn) };
    if row >= progress.rows.get() as i64 {
        // SAFETY: this is the image's own monitor, with its own data.
        return unsafe { std::mem::transmute::<usize, Monitor>(*monitor)(text, row, rows, *client_data) };
    }
    u32::from(!(progress.has_refused.get() && row as usize + 1 == progress.rows.get()))
}

/// The changes to an image that steer its coder's loop. They last until [`Self::end`], which must come before the coder
/// returns.
pub(crate) struct RowLoop {
    image: Image,
    height: usize,
    stand_in: Option<Box<StandIn>>,
}

impl RowLoop {
    /// Lets the loop run, but keeps it from telling the monitor what `progress` has.
    pub fn after(image: &Image, progress: Progress) -> Self {
        let (monitor, client_data) = (image.get(abi::PROGRESS_MONITOR), image.get(abi::CLIENT_DATA));
        let stand_in = (monitor != 0 && progress.rows.get() > 0)
            .then(|| Box::new(StandIn { progress, monitor, client_data }));
        if let Some(stand_in) = &stand_in {
            image.set(abi::PROGRESS_MONITOR, repeat as *const () as usize);
            image.set(abi::CLIENT_DATA, &raw const **stand_in as usize);
        }
        Self { image: image.clone(), height: image.size().1, stand_in }
    }

    /// Ends the loop before this row. The host must not ask for pixels any more.
    pub fn stop_at(&self, row: usize) {
        self.image.set(abi::ROWS, row);
    }

    pub fn end(self) {
        self.image.set(abi::ROWS, self.height);
        if let Some(stand_in) = self.stand_in {
            self.image.set(abi::PROGRESS_MONITOR, stand_in.monitor);
            self.image.set(abi::CLIENT_DATA, stand_in.client_data);
        }
    }
}
