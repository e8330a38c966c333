//! The weights of the host's own `ResampleFilter`, which cover every filter and `filter:*` setting.

use super::abi::SIGNATURE;
use super::image::Image;
use base::error::{Reason, Result, decline_if};
use plans::ops::resample::distort::ELLIPSE_WEIGHTS;

/// The end of the struct, which no header describes.
#[repr(C)]
struct Tail {
    weights: [f64; ELLIPSE_WEIGHTS],
    support: f64,
    signature: usize,
}

/// Where that starts, in ImageMagick 6 and in 7.
const TAIL_OFFSETS: [usize; 2] = [192, 208];

impl Image {
    /// The weights with which the host would resample this image, and their support.
    pub(crate) fn ellipse_weights(&self) -> Result<(Vec<f64>, f64)> {
        let functions = &self.host.functions;
        // SAFETY: the filter is ours until it is destroyed. Every supported release has at least this much of it.
        unsafe {
            let filter = (functions.AcquireResampleFilter)(self.raw(), self.exception());
            decline_if(filter.is_null(), Reason::HostOutOfMemory)?;
            let tail = &*filter.byte_add(TAIL_OFFSETS[usize::from(self.host.is7())]).cast::<Tail>();
            let found = decline_if(tail.signature != SIGNATURE, Reason::ResampleFilterLayout)
                .map(|()| (tail.weights.to_vec(), tail.support));
            (functions.DestroyResampleFilter)(filter);
            found
        }
    }
}
