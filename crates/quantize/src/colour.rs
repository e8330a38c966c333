//! A colour's four components, and the host's ways to round them.

use crate::lanes::{Lanes, Plain};

/// Red, green, blue, and then alpha or opacity.
pub type Colour = [f64; 4];

/// How the host turns a number into a sample, and a sample into a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Whole,
    /// Some releases scale a float to a byte in float, and some in double. That never gives another byte.
    Float,
}

/// What a host's samples mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The value of white: 255 or 65535.
    pub range: f64,
    pub rounding: Rounding,
    /// Whether the last component is ImageMagick 6's opacity, which is 0 for an opaque pixel.
    pub has_opacity: bool,
}

impl Scale {
    /// The last component of an opaque pixel.
    #[inline(always)]
    pub fn opaque(&self) -> f64 {
        if self.has_opacity { 0.0 } else { self.range }
    }

    /// The alpha that a last component stands for.
    #[inline(always)]
    pub(crate) fn alpha(&self, last: f64) -> f64 {
        if self.has_opacity { self.range - last } else { last }
    }

    /// A value as a share of the range.
    #[inline(always)]
    pub(crate) fn share(&self, value: f64) -> f64 {
        (1.0 / self.range) * value
    }

    /// The sample that the host stores for a value. A float may lie beyond the range.
    pub fn stored(&self, value: f64) -> f64 {
        match self.rounding {
            Rounding::Whole => Rules::new(*self, false).clamped(Plain::all(value)).0.values()[0],
            Rounding::Float => f64::from(value as f32),
        }
    }
}

/// A [`Scale`] for whole colours, with its constants ready for a loop.
#[derive(Clone, Copy)]
pub(crate) struct Rules<L> {
    pub scale: Scale,
    /// Whether the last component counts.
    pub has_alpha: bool,
    range: L,
    /// The share of the range that 1 is.
    pub unit: L,
    /// What a byte's step is as a sample, and the reciprocal of that.
    step: L,
    per_step: L,
}

impl<L: Lanes> Rules<L> {
    #[inline(always)]
    pub fn new(scale: Scale, has_alpha: bool) -> Self {
        let (range, step) = (L::all(scale.range), scale.range / 255.0);
        Self {
            scale,
            has_alpha,
            range,
            unit: L::all(scale.share(1.0)),
            step: L::all(step),
            per_step: L::all(1.0 / step),
        }
    }

    /// A colour's alpha, in every lane.
    #[inline(always)]
    pub fn alpha(&self, colour: L) -> L {
        if self.scale.has_opacity { self.range - colour.lane::<3>() } else { colour.lane::<3>() }
    }

    /// The colour with its red, green and blue weighted by its alpha, if that counts. An opaque one stays as it is,
    /// because the share of either range is exactly 1.
    #[inline(always)]
    pub fn weighted(&self, colour: L) -> L {
        if self.has_alpha { (self.unit * self.alpha(colour) * colour).with_last_of(colour) } else { colour }
    }

    /// The nearest samples within the range, and their bytes. Red's is the lowest.
    #[inline(always)]
    pub fn clamped(&self, colour: L) -> (L, u32) {
        let (colour, half) = (colour.at_least(L::all(0.0)).at_most(self.range), L::all(0.5));
        match self.scale.rounding {
            Rounding::Whole => {
                let samples = (colour + half).floor();
                // The step is odd, so no quotient is near a tie.
                (samples, (samples * self.per_step + half).bytes())
            }
            Rounding::Float => {
                let samples = colour.rounded_to_floats();
                (samples, (samples / self.step + half).bytes())
            }
        }
    }

    /// Which cube holds these bytes at each level of the tree. The top four bits choose among the root's children, and so
    /// on down. Within each four, red has the lowest bit.
    #[inline(always)]
    pub fn path(&self, bytes: u32) -> u32 {
        /// A byte with three zeros put before each of its bits.
        static SPREAD: [u32; 256] = {
            let (mut table, mut byte) = ([0; 256], 1);
            while byte < 256 {
                table[byte] = table[byte >> 1] << 4 | (byte as u32 & 1);
                byte += 1;
            }
            table
        };
        let spread = |component: usize| SPREAD[usize::from(bytes.to_le_bytes()[component])] << component;
        spread(0) | spread(1) | spread(2) | if self.has_alpha { spread(3) } else { 0 }
    }
}

/// The branch that a path takes from a node which has so many others above it.
#[inline(always)]
pub(crate) fn branch(path: u32, level: usize) -> usize {
    (path >> (28 - 4 * level) & 15) as usize
}
