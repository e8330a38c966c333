//! The self-check of an operation that makes one image of a list of frames.

use super::test_image::{self, Look};
use super::{SelfCheck, difference};
use crate::magick::Image;
use crate::own_call::OwnCall;
use crate::request::Finding;
use base::error::{Reason, Result, decline_if};
use base::settings::Precision;

/// An even number has two middle frames, so it shows which way the host sorts.
const FRAMES: usize = 6;

/// This takes in a patch of few colours. Different pixels often tie there, which shows whether the host's C library
/// keeps their order when it sorts.
const SIZE: (usize, usize) = (48, 40);

impl SelfCheck<'_> {
    /// # Safety
    /// As for [`Self::run`].
    pub(super) unsafe fn run_on_a_stack(&self, subject: &Image, precision: Precision) -> Result<Finding> {
        subject.check_space_for(2 * FRAMES, SIZE)?;
        let exception = self.operation.signature(self.call.symbol, subject.host)?.exception();
        // SAFETY: as the caller promises.
        let call = unsafe { OwnCall::new(self.call.symbol, self.call.registers, exception, false) };
        let frames = || {
            let frames =
                (1..=FRAMES as u64).map(|seed| test_image::like(subject, SIZE, seed, Look::default()));
            frames.collect::<Result<_>>().map(Image::linked_both_ways)
        };
        let (ours, theirs) = (self.ours_of(&call, frames()?, precision)?, call.on_list(frames()?)?);
        let Some(how) = difference(&ours[0], &theirs[0])? else { return Ok(Finding::Same) };
        decline_if(theirs[0].is_on_disk(), Reason::SelfCheckImageOnDisk).map(|()| Finding::Different(how))
    }
}
