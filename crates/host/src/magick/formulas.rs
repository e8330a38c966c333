//! Finding out which of two known formulas a host has, by giving it a telling row of pixels. Its version does not say:
//! both changed at releases that we do not know.

use super::image::{Image, Owned};
use base::error::Result;

impl Image {
    /// Whether `NormalizeImage` clips 0.15% of the pixels to black, rather than 2%.
    pub(crate) fn normalize_clips_little(&self) -> Result<bool> {
        self.host.normalize_clips_little.get_or_try_init(|| {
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
        self.host.contrast_slope_is_a_tangent.get_or_try_init(|| {
            let row = self.row_of(|_| 0.25)?;
            // SAFETY: the row is the host's.
            unsafe { (self.host.functions.BrightnessContrastImage)(row.raw(), 10.0, 20.0, self.exception()) };
            // The tangent gives 0.275, and the newer formula 0.3125.
            Ok(row.first_pixel()?[0] < 0.29 * self.host.range as f32)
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
