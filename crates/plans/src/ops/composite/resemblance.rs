//! Whether two pixels count as the same, within `-fuzz`.
//!
//! The host's formula has changed several times, so the host is asked. That takes long, but most pairs need no asking:
//! two opaque pixels whose colours are all close are alike under any formula, and two with a colour far apart are not.

use crate::packing::{Packing, Pixel};

/// The host's answer for two pixels.
pub type Judge<'a> = Box<dyn Fn(&Pixel, &Pixel) -> bool + Send + Sync + 'a>;

pub struct Resemblance<'a> {
    pub(super) judge: Judge<'a>,
    opaque: f32,
    /// Opaque pixels are alike if no colour differs by more than this.
    near: f32,
    /// They are not if any colour differs by this much.
    far: f32,
}

impl<'a> Resemblance<'a> {
    /// `goes_by_differences` says that the judge looks only at how far apart each colour is, and that a greater difference
    /// never makes pixels more alike. That holds for RGB and gray, but not for a hue or for CMYK.
    pub fn new(judge: Judge<'a>, packing: &Packing, goes_by_differences: bool) -> Self {
        let (colours, range, opaque) =
            (packing.format.colours, packing.format.range, packing.opaque() as f32);
        if !goes_by_differences {
            return Self { judge, opaque, near: 0.0, far: f32::NAN };
        }
        let mut black = Pixel::default();
        black[colours] = opaque;
        // The greatest whole difference in these colours that still counts as none.
        let tolerance = |changed: std::ops::Range<usize>| {
            let (mut alike, mut unlike) = (0, range + 1);
            while unlike - alike > 1 {
                let (middle, mut other) = (alike.midpoint(unlike), black);
                other[changed.clone()].fill(middle as f32);
                *(if judge(&other, &black) { &mut alike } else { &mut unlike }) = middle;
            }
            alike
        };
        let widest = (0..colours).map(|colour| tolerance(colour..colour + 1)).max().unwrap_or(range);
        // Half a step on either side is left to the judge, so that rounding cannot matter. No difference reaches NaN.
        let near = (tolerance(0..colours) as f32 - 0.5).max(0.0);
        let far = if widest == range { f32::NAN } else { widest as f32 + 1.5 };
        Self { judge, opaque, near, far }
    }

    /// Whether the pixels are sure to be alike, and whether they are sure not to be. This takes no branch.
    #[inline(always)]
    pub(crate) fn glance<const COLOURS: usize>(&self, pixel: &Pixel, other: &Pixel) -> (bool, bool) {
        let gaps: [f32; COLOURS] = std::array::from_fn(|c| (pixel[c] - other[c]).abs());
        let (widest, sum) = (
            gaps.into_iter().fold(0.0, |most, gap| if most > gap { most } else { gap }),
            gaps.iter().sum::<f32>(),
        );
        // A NaN shows in the sum, and leaves the pixels to the judge.
        let is_comparable = (pixel[COLOURS] == other[COLOURS]) & !sum.is_nan();
        let is_opaque = is_comparable & (pixel[COLOURS] == self.opaque);
        (
            (is_opaque & (widest <= self.near)) | (is_comparable & (sum == 0.0)),
            is_opaque & (widest >= self.far),
        )
    }

    #[inline(always)]
    pub(crate) fn holds<const COLOURS: usize>(&self, pixel: &Pixel, other: &Pixel) -> bool {
        let (are_alike, are_unlike) = self.glance::<COLOURS>(pixel, other);
        are_alike || (!are_unlike && (self.judge)(pixel, other))
    }
}
