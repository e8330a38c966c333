//! Finding out whether a host fuses the same products in a loop as our kernels do.
//!
//! Fusing changes only the last bit of a double, which shows in a sample at a rounding tie, or where a sum cancels. A call
//! with arbitrary weights has next to none of those on the test image, and yet some on a large photo. But a compiler fuses
//! a loop alike for all weights. So the loop is also tried with weights and pixels that are made to tell.
//!
//! No image tells in a convolution of whole numbers with irrational weights, where fusing changes about one sample in
//! 10¹¹.

use super::SelfCheck;
use super::test_image::Look;
use crate::bindings::convolution::blur::BLUR;
use crate::bindings::convolution::motion_blur::MOTION_BLUR;
use crate::bindings::resample::resize::RESIZE;
use crate::choices::Choices;
use crate::fusing::Loop;
use crate::host_call::HostCall;
use crate::magick::Image;
use crate::request::Finding;
use base::error::{Reason, Result};
use base::settings::Precision;
use executor::CHECK_SIZE;
use plans::image::Sample;
use plans::ops::resample::resize::Filter;
use std::f64::consts::LN_2;

impl SelfCheck<'_> {
    /// How the host's loop differs from ours, for an image with the subject's layout and settings.
    pub(super) fn other_fusing_in(&self, sums: Loop, subject: &Image) -> Result<Option<String>> {
        let (width, height) = CHECK_SIZE;
        let (operation, call) = match sums {
            // Its weights are symmetric.
            Loop::Convolution => (&BLUR, HostCall::new(c"BlurImage", &[], &[0.0, 1.0])),
            // With this sigma, the second weight is half of the first.
            Loop::MotionBlur => {
                (&MOTION_BLUR, HostCall::new(c"MotionBlurImage", &[], &[1.0, (0.5 / LN_2).sqrt(), 0.0]))
            }
            // The weights are sixths and ninths.
            Loop::Resize => {
                let words = [width * 3 / 2, height * 3 / 5, Filter::Triangle as usize];
                (&RESIZE, HostCall::new(c"ResizeImage", &words, &[1.0]))
            }
        };
        let look = Look { cancels: subject.host.sample == Sample::F32, ..Look::default() };
        let no_choices = Choices::default();
        let (check, subject) = (
            SelfCheck { operation, call: &call, formula: &no_choices, ..*self },
            subject.direct_clone(CHECK_SIZE)?,
        );
        // SAFETY: each call above has its function's arguments, and none of them is a pointer.
        Ok(match unsafe { check.at_most(CHECK_SIZE, look, &subject, Precision::Exact)? } {
            Finding::Different(how) => Some(Reason::HostFusesOtherwise.with(&[&how]).to_string()),
            _ => None,
        })
    }
}
