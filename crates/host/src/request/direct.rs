//! Work that has no plan, because it alternates with calls of the host's own functions. It runs on the caller's cores,
//! once the call has been [decided on](Request::decide).

use super::Request;
use crate::magick::Image;
use base::error::{Reason, Result, decline_if};
use plans::Progress;

impl Request<'_> {
    /// Runs work that leaves the caller's images as they are. The size is for the log.
    pub(crate) fn run_here<T>(
        &mut self,
        width: usize,
        height: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut made = None;
        self.pipeline.turn_to_builtin();
        self.pipeline.run_codec((width, height), || work().map(|result| made = Some(result)).map(|()| 1))?;
        Ok(made.expect("the work has succeeded"))
    }

    /// [`Self::run_here`] for work that asks, with the number of rows that it has made, whether to go on.
    pub(crate) fn run_watched(
        &mut self,
        (width, height): (usize, usize),
        work: impl FnOnce(&dyn Fn(usize) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.watched(&[], |pipeline, monitor| {
            let proceed = |rows_done| {
                decline_if(!monitor(Progress { link: 0, rows_done, rows: height }), Reason::Cancelled)
            };
            pipeline.turn_to_builtin();
            pipeline.run_codec((width, height), || work(&proceed).map(|()| 1))
        })
    }

    /// [`Self::run_here`] for work that changes the caller's images. There is no going back from it, so a progress monitor is asked beforehand.
    pub(crate) fn change_here(
        &mut self,
        width: usize,
        height: usize,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.ask_monitor(height)?;
        self.pipeline.begin_changing();
        self.run_here(width, height, work)
    }

    /// Tells any progress monitor of the last of so many rows, and fails if that asks to stop.
    pub(crate) fn ask_monitor(&mut self, height: usize) -> Result<()> {
        let progress = Progress { link: 0, rows_done: height - 1, rows: height };
        self.watched(&[], |_, monitor| decline_if(!monitor(progress), Reason::Cancelled))
    }

    /// Declines unless the host's limits leave room for a new cache, with alpha, for each of these images at once.
    pub(crate) fn check_room_for(&self, images: &[&Image]) -> Result<()> {
        let (bytes, fits_in_memory) = self.needs_of(images)?;
        decline_if(!(fits_in_memory || bytes < self.image.host.room().disk), Reason::HostMayExceedLimits)
    }

    /// The same, where all of them must fit in memory.
    pub(crate) fn check_memory_for(&self, images: &[&Image]) -> Result<()> {
        decline_if(!self.needs_of(images)?.1, Reason::HostMayExceedLimits)
    }

    /// The bytes of such caches, and whether the host would keep them all in memory.
    fn needs_of(&self, images: &[&Image]) -> Result<(u64, bool)> {
        let (room, mut bytes, mut may_use_memory) = (self.image.host.room(), 0u64, true);
        for image in images {
            let shape = image.stored_shape()?;
            let samples =
                shape.format.channels + usize::from(shape.format.alpha == plans::image::Alpha::None);
            let own = shape.pixels() * samples * shape.format.sample.bytes();
            self.check_request(own)?;
            bytes = bytes.saturating_add(own as u64);
            // Pixels that move from a file stay in a file.
            may_use_memory &= image.is_in_memory() && (shape.pixels() as u64) < room.area;
        }
        Ok((bytes, may_use_memory && bytes < room.memory))
    }
}
