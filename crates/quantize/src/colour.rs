//! A colour's four components. Each function treats them alike, so that the compiler can keep them in one vector.

/// Red, green, blue, and then alpha or opacity.
pub type Colour = [f64; 4];

/// How the host turns a number into a sample, and a sample into a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Whole,
    /// Samples are floats, and are scaled to bytes in double.
    Float,
    /// They are scaled to bytes in float too.
    FloatThroughout,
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

/// A sum with this is rounded to a whole number, which the lowest bits then hold.
const WHOLE: f64 = (1u64 << 52) as f64;

#[inline(always)]
pub(crate) fn each<T: Copy, U>(a: [T; 4], f: impl Fn(T) -> U) -> [U; 4] {
    [f(a[0]), f(a[1]), f(a[2]), f(a[3])]
}

#[inline(always)]
pub(crate) fn zip<T: Copy, U: Copy, V>(a: [T; 4], b: [U; 4], f: impl Fn(T, U) -> V) -> [V; 4] {
    [f(a[0], b[0]), f(a[1], b[1]), f(a[2], b[2]), f(a[3], b[3])]
}

/// `sum + weight * term`, rounded twice.
#[inline(always)]
pub(crate) fn add_weighted(sum: Colour, weight: f64, term: Colour) -> Colour {
    zip(sum, term, |sum, term| sum + weight * term)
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

    /// The colour with its red, green and blue weighted by its alpha. An opaque one stays as it is, because the share of
    /// either range is exactly 1.
    #[inline(always)]
    pub(crate) fn weighted(&self, colour: Colour) -> Colour {
        let share = self.share(self.alpha(colour[3]));
        zip(colour, [share, share, share, 1.0], |value, share| share * value)
    }

    /// The nearest samples within the range.
    #[inline(always)]
    pub(crate) fn clamped(&self, colour: Colour) -> Colour {
        let colour = each(colour, |value| if value > 0.0 { value } else { 0.0 });
        let colour = each(colour, |value| if value < self.range { value } else { self.range });
        match self.rounding {
            Rounding::Whole => each(colour, |value| (value + 0.5).floor()),
            _ => each(colour, |value| f64::from(value as f32)),
        }
    }

    /// The sample that the host stores for a value. A float may lie beyond the range.
    pub fn stored(&self, value: f64) -> f64 {
        match self.rounding {
            Rounding::Whole => self.clamped([value; 4])[0],
            _ => f64::from(value as f32),
        }
    }

    /// The byte of each [`Self::clamped`] sample is the lowest byte of its word.
    #[inline(always)]
    pub(crate) fn bytes(&self, samples: Colour) -> [u64; 4] {
        let step = self.range / 255.0;
        let near_bytes = match self.rounding {
            // The step is odd, so no quotient is near a tie.
            Rounding::Whole => each(samples, |sample| sample * (1.0 / step)),
            Rounding::FloatThroughout if step > 1.0 => {
                each(samples, |sample| f64::from((sample as f32 / step as f32 + 0.5).floor()))
            }
            _ => each(samples, |sample| (sample / step + 0.5).floor()),
        };
        each(near_bytes, |value| (value + WHOLE).to_bits())
    }

    /// Which cube holds the samples at each level of the tree. The top four bits choose among the root's children, and so
    /// on down. Within each four, red has the lowest bit.
    #[inline(always)]
    pub(crate) fn path(bytes: [u64; 4], has_alpha: bool) -> u32 {
        /// A byte with three zeros put before each of its bits.
        const SPREAD: [u32; 256] = {
            let (mut table, mut byte) = ([0; 256], 1);
            while byte < 256 {
                table[byte] = table[byte >> 1] << 4 | (byte as u32 & 1);
                byte += 1;
            }
            table
        };
        let spread = |component: usize| SPREAD[usize::from(bytes[component] as u8)] << component;
        spread(0) | spread(1) | spread(2) | if has_alpha { spread(3) } else { 0 }
    }
}
