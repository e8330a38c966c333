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
        let progress = Progress { link: 0, rows_done: height - 1, rows: height };
        self.watched(&[], |_, monitor| decline_if(!monitor(progress), Reason::Cancelled))?;
        self.pipeline.begin_changing();
        self.run_here(width, height, work)
    }

    /// Declines unless the host's limits leave room for a new cache, with alpha, for each of these images at once.
    pub(crate) fn check_room_for(&self, images: &[&Image]) -> Result<()> {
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
        let fits = bytes < room.disk || (may_use_memory && bytes < room.memory);
        decline_if(!fits, Reason::HostMayExceedLimits)
    }
}
