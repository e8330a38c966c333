//! The host's functions that compare two images, and the number that they report.

use super::functions::need;
use super::image::{Image, Owned};
use base::error::{Error, Reason, Result, decline_if};
use std::ffi::CString;
use std::ptr::NonNull;

/// The place in which the caller wants a number.
pub(crate) struct Reading(NonNull<f64>);

impl Reading {
    /// # Safety
    /// `place` is null, or may be written for as long as the result lives.
    pub unsafe fn at(place: *mut f64) -> Result<Self> {
        NonNull::new(place).map(Self).ok_or(Error::invalid("the argument is null"))
    }

    pub fn set(self, value: f64) {
        // SAFETY: as the constructor's caller promised.
        unsafe { self.0.write_unaligned(value) }
    }
}

impl Image {
    /// The host's own measure of how far `other` is from this image. Only ImageMagick 6 takes the `channels`.
    pub(crate) fn distortion_by_host(&self, other: &Image, channels: u32, metric: u32) -> Result<f64> {
        let (functions, own, other, mut found) = (&self.host.functions, self.raw(), other.raw(), 0.0);
        // SAFETY: each series gets its own function, and both images are the host's.
        let status = unsafe {
            match self.host.is7() {
                true => (functions.GetImageDistortion)(own, other, metric, &mut found, self.exception()),
                false => need(functions.GetImageChannelDistortion6)?(
                    own,
                    other,
                    channels,
                    metric,
                    &mut found,
                    self.exception(),
                ),
            }
        };
        decline_if(status == 0, Reason::HostFunctionFailed).map(|()| found)
    }

    /// The host's own picture of the differences.
    pub(crate) fn compared_by_host(&self, other: &Image, metric: u32) -> Result<Owned> {
        let compare = self.host.functions.CompareImages;
        // SAFETY: both images are the host's, and the result is a new one.
        unsafe { self.own(compare(self.raw(), other.raw(), metric, &mut 0.0, self.exception())) }
    }

    /// Sets the property `distortion`, with as many digits as `-precision` asks for.
    pub(crate) fn record_distortion(&self, distortion: f64) {
        // SAFETY: the function has no preconditions.
        let digits = unsafe { (self.host.functions.GetMagickPrecision)() };
        let text = CString::new(self.host.format_number(distortion, digits as i32));
        self.set_property(c"distortion", &text.unwrap_or_default());
    }
}
