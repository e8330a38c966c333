//! What probing gives a binding: work to run, and the side effects to leave.

use crate::magick::Owned;
use crate::request::Request;
use base::error::Result;
use plans::Work;

/// The nanoseconds that probing takes, whatever the operation.
pub(super) const LEAST_TIME: f64 = 1e5;

/// Work that has been decided on, and the probed image whose side effects its result is to have.
pub(crate) struct ProbedWork {
    pub work: Work,
    pub probed: Owned,
}

impl ProbedWork {
    pub fn in_place(self, request: &mut Request) -> Result<()> {
        request.rewrite_like(self.work, None, &self.probed)
    }

    pub fn into_new_image(self, request: &mut Request) -> Result<Owned> {
        request.new_image_like(self.work, &self.probed)
    }
}
