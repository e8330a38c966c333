//! The frames that a call is given, and whether the call should run.

use crate::bindings::copying::decide_on_pixels;
use crate::descriptor::Descriptor;
use crate::magick::{Image, abi};
use crate::request::Request;
use base::error::{Reason, Result, decline_if};

/// What the three descriptors share.
pub(super) const ON_FRAMES: Descriptor = Descriptor { takes_a_list: true, ..Descriptor::MOVING };

/// The nanoseconds that a self-check on the test animations takes.
const CHECK_TIME: f64 = 1e7;

/// The whole list that the request's image is in.
pub(super) fn frames_of(request: &Request) -> Result<Vec<Image>> {
    let frames = request.image.whole_list();
    for frame in &frames {
        frame.shape(0).and(frame.check_alpha()).and(frame.require_pixels())?;
        decline_if(frame.get(abi::PROGRESS_MONITOR) != 0, Reason::FramesMonitored)?;
    }
    Ok(frames)
}

/// Has the call weighed and checked. The times are the nanoseconds for one pixel of a frame, on one thread. They leave out
/// the making of images, which takes as long either way.
pub(super) fn decide(request: &mut Request, frames: &[Image], host_time: f64, own_time: f64) -> Result<()> {
    let pixels: f64 = frames.iter().map(|frame| (frame.size().0 * frame.size().1) as f64).sum();
    let shape = request.shape()?;
    request.check_time = Some(CHECK_TIME);
    decide_on_pixels(request, shape, pixels, [host_time, own_time])
}
