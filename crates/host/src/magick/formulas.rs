//! Finding out which of two known formulas a host has, by giving it a probe on which they differ. Its version does not
//! say, since each formula changed at a release that we do not know.

use super::abi;
use super::functions::need;
use super::image::{Image, Owned};
use super::kernel_info::KernelInfo;
use base::error::{Error, Reason, Result};
use base::release::Quirks;
use once_cell::race::{OnceBool, OnceNonZeroUsize};
use plans::ops::composite::ChangedPixels;
use std::num::NonZeroUsize;

/// A host is asked each question once.
#[derive(Debug, Default)]
pub(super) struct Answers {
    normalize_clips_little: OnceBool,
    contrast_slope_is_a_tangent: OnceBool,
    erosion_includes_the_pixel: OnceBool,
    changes_count_in_whole_pixels: OnceBool,
    averages_start_opaque: OnceBool,
    arc_ignores_its_sign: OnceBool,
    reads_clip_to_self: OnceBool,
    faint_changes_vanish: OnceBool,
    changes_keep_their_alpha: OnceBool,
    deskew_digits: OnceNonZeroUsize,
    /// See `cache_state.rs`.
    pub place_of_references: OnceNonZeroUsize,
    pub place_of_channels: OnceNonZeroUsize,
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

    /// The host's quirks, corrected by probing what it really does in an erosion and between iterations.
    pub(crate) fn quirks_for_morphology(&self) -> Result<Quirks> {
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
        Ok(Quirks { erosion_includes_the_pixel, changes_count_in_whole_pixels, ..self.host.quirks })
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

    /// Whether a rotational blur has as many taps for a negative angle as for a positive one. That came as a security fix.
    pub(crate) fn arc_ignores_its_sign(&self) -> Result<bool> {
        self.host.answers.arc_ignores_its_sign.get_or_try_init(|| {
            // The two arcs have the same ends, so the corner's mean is the same if they have as many taps.
            let image = self.gray_patch((16, 12), |x, y| ((x * 7 + y * y * 3) % 17) as f64 / 16.0)?;
            let blur = need(self.host.functions.RotationalBlurImage)?;
            // SAFETY: the image is the host's, and the result is a new one.
            let corner =
                |angle| unsafe { image.own(blur(image.raw(), angle, self.exception())) }?.first_pixel();
            Ok(corner(77.0)? == corner(-77.0)?)
        })
    }

    /// Whether ImageMagick 6's `CompositeImage` reads `compose:clip-to-self`.
    pub(crate) fn reads_clip_to_self(&self) -> Result<bool> {
        self.host.answers.reads_clip_to_self.get_or_try_init(|| {
            // Unless it is clipped to the source, this operator makes the first pixel transparent.
            let (canvas, source) =
                (self.gray_patch((2, 1), |_, _| 1.0)?, self.gray_patch((1, 1), |_, _| 1.0)?);
            canvas.add_alpha()?;
            canvas.set_artifact(c"compose:clip-to-self", c"true");
            let composite = need(self.host.functions.CompositeImage6).ok().filter(|_| !self.host.is7());
            // SAFETY: this is ImageMagick 6, and both images are ours.
            unsafe { need(composite)?(canvas.raw(), abi::DST_IN.on(self.host), source.raw(), 1, 0) };
            Ok(canvas.first_pixel()?[3] == 0.0)
        })
    }

    /// What the ChangeMask operator does with a pixel that is not like the source's.
    pub(crate) fn changed_pixels(&self) -> Result<ChangedPixels> {
        // The share of its alpha that a white pixel has, once it has been held against a black one.
        let alpha_after = |alpha: f64| -> Result<f64> {
            let (canvas, source) = (self.blank((1, 1))?, self.gray_patch((1, 1), |_, _| 0.0)?);
            canvas.add_alpha()?;
            let (packing, shape) = (canvas.packing()?, canvas.stored_shape()?);
            let (none, span) = (packing.transparent(), packing.opaque() - packing.transparent());
            canvas
                .paint(&shape, |_, _, channel| if channel < 3 { span.abs() } else { none + alpha * span })?;
            canvas.composite_by_host(&source, abi::CHANGE_MASK, (0, 0))?;
            Ok((f64::from(canvas.first_pixel()?[3]) - none) / span)
        };
        let Answers { faint_changes_vanish, changes_keep_their_alpha, .. } = &self.host.answers;
        Ok(ChangedPixels {
            faint_ones_vanish: faint_changes_vanish
                .get_or_try_init(|| alpha_after(0.25).map(|it| it == 0.0))?,
            keep_their_alpha: changes_keep_their_alpha
                .get_or_try_init(|| alpha_after(0.75).map(|it| it < 1.0))?,
        })
    }

    /// The significant digits of `deskew:angle`.
    pub(crate) fn deskew_digits(&self) -> Result<i32> {
        let digits = self.host.answers.deskew_digits.get_or_try_init(|| {
            // Neither the 6th, the 17th nor the 20th digit of these lines' angle is a zero, which would be left out.
            let lines = self.gray_patch((64, 24), |x, y| f64::from((y + x / 21) % 8 < 4))?;
            let (deskew, threshold) = (self.host.functions.DeskewImage, f64::from(self.host.range) / 2.0);
            // SAFETY: the image is the host's, and the result is a new one.
            let level = unsafe { lines.own(deskew(lines.raw(), threshold, self.exception()))? };
            let angle = level.artifact(c"deskew:angle").unwrap_or_default();
            let significant =
                angle.to_bytes().iter().filter(|it| it.is_ascii_digit()).skip_while(|&&it| it == b'0');
            NonZeroUsize::new(significant.count()).ok_or(Error::from(Reason::HostFunctionFailed))
        })?;
        Ok(digits.get() as i32)
    }

    /// 200 gray pixels, given each one's share of white.
    fn row_of(&self, share: impl Fn(usize) -> f64) -> Result<Owned> {
        self.gray_patch((200, 1), |x, _| share(x))
    }

    /// An RGB image with none of our settings, given the share of white at each column and row.
    fn gray_patch(&self, size: (usize, usize), share: impl Fn(usize, usize) -> f64) -> Result<Owned> {
        let patch = self.blank(size)?;
        let (shape, range) = (patch.stored_shape()?, f64::from(self.host.range));
        let sample =
            |x, y, channel| if channel < shape.format.colours { (share(x, y) * range).round() } else { 0.0 };
        patch.paint(&shape, sample).map(|()| patch)
    }
}
