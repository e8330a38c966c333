//! Finding out which of two known formulas a host has, by giving it a telling row of pixels. Its version does not say:
//! each changed at a release that we do not know.

use super::abi;
use super::image::{Image, Owned};
use super::kernel_info::KernelInfo;
use base::error::Result;
use once_cell::race::OnceBool;
use profile::Profile;

/// A host is asked each question once.
#[derive(Debug, Default)]
pub(super) struct Answers {
    normalize_clips_little: OnceBool,
    contrast_slope_is_a_tangent: OnceBool,
    erosion_includes_the_pixel: OnceBool,
    changes_count_in_whole_pixels: OnceBool,
    averages_start_opaque: OnceBool,
}

impl Image {
    /// Whether `NormalizeImage` clips 0.15% of the pixels to black, rather than 2%.
    pub(crate) fn normalize_clips_little(&self) -> Result<bool> {
        self.host.answers.normalize_clips_little.get_or_try_init(|| {
            // One pixel in a hundred is darker than the first, which therefore becomes black only under the 2%.
            let row = self.row_of(|x| {
                if x >= 100 {
                    0.9
                } else if x >= 98 {
                    0.1
                } else {
                    0.4
                }
            })?;
            // SAFETY: the row is the host's.
            unsafe { (self.host.functions.NormalizeImage)(row.raw(), self.exception()) };
            Ok(row.first_pixel()?[0] > 0.0)
        })
    }

    /// Whether `BrightnessContrastImage` takes its slope from a tangent.
    pub(crate) fn contrast_slope_is_a_tangent(&self) -> Result<bool> {
        self.host.answers.contrast_slope_is_a_tangent.get_or_try_init(|| {
            let row = self.row_of(|_| 0.25)?;
            // SAFETY: the row is the host's.
            unsafe { (self.host.functions.BrightnessContrastImage)(row.raw(), 10.0, 20.0, self.exception()) };
            // The tangent gives 0.275, and the newer formula 0.3125.
            Ok(row.first_pixel()?[0] < 0.29 * self.host.range as f32)
        })
    }

    /// The host's profile, with what it really does in an erosion and between iterations.
    pub(crate) fn profile_for_morphology(&self) -> Result<Profile> {
        let answers = &self.host.answers;
        let erosion_includes_the_pixel = answers.erosion_includes_the_pixel.get_or_try_init(|| {
            // This kernel has no taps, so the result is what the erosion starts from.
            let eroded = KernelInfo::apply_in_host(&*self.row_of(|_| 0.0)?, abi::ERODE_METHOD, 1, c"1x1:0")?;
            eroded.first_pixel().map(|pixel| pixel[0] == 0.0)
        })?;
        let changes_count_in_whole_pixels = answers.changes_count_in_whole_pixels.get_or_try_init(|| {
            // One sample of the third pixel spreads to the left. It reaches the first only in a second iteration.
            let row = self.blank((3, 1))?;
            row.paint(&row.stored_shape()?, |x, _, channel| f64::from(x == 2 && channel == 0))?;
            let dilated = KernelInfo::apply_in_host(&row, abi::DILATE_METHOD, 2, c"2x1+1+0:1,1")?;
            dilated.first_pixel().map(|pixel| pixel[0] == 0.0)
        })?;
        Ok(Profile { erosion_includes_the_pixel, changes_count_in_whole_pixels, ..self.host.profile })
    }

    /// Whether the Average interpolations add their alphas to that of an opaque pixel, as early releases of 7 do.
    pub(crate) fn averages_start_opaque(&self) -> Result<bool> {
        self.host.answers.averages_start_opaque.get_or_try_init(|| {
            let row = self.row_of(|_| 0.0)?;
            row.set_virtual_pixel_method(abi::TRANSPARENT_PIXELS);
            row.set(abi::FILTER, abi::POINT_FILTER.on(self.host));
            row.set(abi::INTERPOLATE, abi::AVERAGE_INTERPOLATION.on(self.host));
            // The row moves out of sight, so only transparent pixels are averaged.
            let moved = row.distorted_by_host(abi::AFFINE_DISTORTION, &[0.0, 0.0, 0.0, 9.0])?;
            Ok(self.host.is7() && moved.first_pixel()?[3] > 0.0)
        })
    }

    /// 200 gray pixels, given each one's share of white.
    fn row_of(&self, share: impl Fn(usize) -> f64) -> Result<Owned> {
        let row = self.blank((200, 1))?;
        let (shape, range) = (row.stored_shape()?, f64::from(self.host.range));
        let sample =
            |x, _, channel| if channel < shape.format.colours { (share(x) * range).round() } else { 0.0 };
        row.paint(&shape, sample).map(|()| row)
    }
}
