//! What an image looks like to plans and kernels. These types hold no pixels, and nothing of a host.

use base::error::{Error, Reason, Result, decline_if, ensure};
use base::limits::{MAX_CHANNELS, MAX_SIDE};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// ImageMagick's `MagickEpsilon`.
pub const EPSILON: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sample {
    U8,
    U16,
    F32,
}

impl Sample {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }
}

kernel_enum! {
    /// What the last sample of a pixel holds.
    pub enum Alpha {
        /// A colour: there is no alpha.
        None,
        Alpha,
        /// The range minus alpha, as in ImageMagick 6.
        Opacity,
        /// ImageMagick 6's opacity on an image without transparency. It is carried along, but is never
        /// a weight.
        Unused,
    }
}

/// A set of positions within a pixel: bit `c` stands for sample `c`.
pub type Channels = u32;

/// The samples of one pixel: colours first, then any palette index, and alpha last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub sample: Sample,
    /// The value of white: 255, 65535, or 1 for the pixel API's floats.
    pub range: u32,
    pub channels: usize,
    /// How many leading samples are colours: 1 for gray, 3 for RGB, 4 for CMYK.
    pub colours: usize,
    pub alpha: Alpha,
    /// Whether blue comes first and red third, as in ImageMagick 6.
    pub bgr: bool,
    /// The samples that an operation changes. It copies the others.
    pub update: Channels,
    /// The samples whose sums are weighted by alpha.
    pub weighted: Channels,
    /// Whether the reciprocal of a tiny negative number is negative: `Quirks::reciprocal_keeps_sign`.
    pub signed_reciprocal: bool,
    /// Whether a product and the sum that it feeds are rounded once: `Quirks::fuses_arithmetic`. Convolutions and
    /// resizes heed this.
    pub fused: bool,
}

impl Format {
    /// ImageMagick 7's defaults: every sample is updated, and alpha weights the colours.
    pub fn new(sample: Sample, range: u32, channels: usize, alpha: bool) -> Self {
        let colours = channels - usize::from(alpha);
        Self {
            sample,
            range,
            channels,
            colours,
            alpha: if alpha { Alpha::Alpha } else { Alpha::None },
            bgr: false,
            update: (1 << channels) - 1,
            weighted: if alpha { (1 << colours) - 1 } else { 0 },
            signed_reciprocal: false,
            fused: false,
        }
    }

    fn validate(&self) -> Result<()> {
        decline_if(!(1..=MAX_CHANNELS).contains(&self.channels), Reason::TooManyChannels)?;
        let ranges: &[u32] = match self.sample {
            Sample::U8 => &[255],
            Sample::U16 => &[65535],
            Sample::F32 => &[1, 255, 65535],
        };
        ensure(ranges.contains(&self.range), "the range does not suit the samples")?;
        let most_colours = self.channels - usize::from(self.alpha != Alpha::None);
        ensure((1..=most_colours).contains(&self.colours), "the colours do not fit the pixel")?;
        ensure((self.update | self.weighted) & !self.all_channels() == 0, "a channel is past the pixel")
    }

    pub fn pixel_bytes(&self) -> usize {
        self.channels * self.sample.bytes()
    }

    pub fn has_alpha(&self) -> bool {
        matches!(self.alpha, Alpha::Alpha | Alpha::Opacity)
    }

    pub fn all_channels(&self) -> Channels {
        (1 << self.channels) - 1
    }

    pub fn colour_channels(&self) -> Channels {
        (1 << self.colours) - 1
    }

    /// The alpha or opacity sample, or the empty set if the image has no transparency.
    pub fn alpha_channel(&self) -> Channels {
        Channels::from(self.has_alpha()) << (self.channels - 1)
    }

    /// The sample that the host stores for `value`. This is its `ClampToQuantum`, and `to_sample` in
    /// `kernels/shared/common.cl`.
    pub fn stored(&self, value: f64) -> f64 {
        match self.sample {
            Sample::F32 => f64::from(value as f32),
            _ => f64::from(((value + 0.5) as u32).min(self.range)),
        }
    }

    /// The host's `PerceptibleReciprocal`: `1 / x`, guarded against a tiny `x`.
    pub fn reciprocal(&self, x: f64) -> f64 {
        if x.abs() >= EPSILON || (x.is_nan() && !self.signed_reciprocal) {
            1.0 / x
        } else if self.signed_reciprocal && x < 0.0 {
            -1.0 / EPSILON
        } else {
            1.0 / EPSILON
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub format: Format,
}

impl Shape {
    pub fn new(width: usize, height: usize, format: Format) -> Result<Self> {
        let shape = Self { width, height, format };
        shape.validate().map(|()| shape)
    }

    /// Checks the format, and the size against the limits. The byte counts of a valid shape cannot overflow.
    pub fn validate(&self) -> Result<()> {
        for (name, side) in [("width", self.width), ("height", self.height)] {
            if side == 0 {
                return Err(Error::invalid(format!("{name} is zero")));
            }
            if side > MAX_SIDE {
                return Err(Reason::ParameterOverLimit.with(&[&name, &MAX_SIDE]));
            }
        }
        self.format.validate()
    }

    /// Whether the samples lie in memory as `other`'s do, whatever they stand for.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        let layout = |shape: &Self| (shape.width, shape.height, shape.format.channels, shape.format.sample);
        layout(self) == layout(other)
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    pub fn samples(&self) -> usize {
        self.pixels() * self.format.channels
    }

    pub fn row_bytes(&self) -> usize {
        self.width * self.format.pixel_bytes()
    }

    pub fn bytes(&self) -> usize {
        self.height * self.row_bytes()
    }
}

kernel_enum! {
    /// How one axis continues past the image.
    pub enum Extend {
        Edge,
        Tile,
        Mirror,
        Fill,
    }
}

/// The pixels outside an image: ImageMagick's virtual pixel method.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Border {
    pub x: Extend,
    pub y: Extend,
    /// Whether every other tile is the fill colour.
    pub checker: bool,
    /// The fill colour's samples.
    pub fill: [f32; MAX_CHANNELS],
}

impl Border {
    pub const EDGE: Self = Self::new(Extend::Edge, Extend::Edge);

    pub const fn new(x: Extend, y: Extend) -> Self {
        Self { x, y, checker: false, fill: [0.0; MAX_CHANNELS] }
    }

    /// A checkered border must tile both axes, because the kernels take each of its pixels that does not have the fill
    /// colour from a copy of the image.
    pub fn validate(&self) -> Result<()> {
        ensure(!self.checker || [self.x, self.y] == [Extend::Tile; 2], "a checkered border must be tiled")
    }

    /// The rows of an image that are read for `rows`, widened by `above` and `below`. For example, rows 0..10 widened
    /// by 2 read rows 0..12 if the edge is repeated, but every row if the image is tiled.
    pub fn rows(&self, rows: Range<usize>, above: usize, below: usize, height: usize) -> Range<usize> {
        let inside = rows.start.saturating_sub(above)..(rows.end + below).min(height);
        let past_top = above.saturating_sub(rows.start);
        let past_bottom = (rows.end + below).saturating_sub(height);
        match self.y {
            Extend::Tile if past_top + past_bottom > 0 => 0..height,
            Extend::Mirror => {
                inside.start.min(height.saturating_sub(past_bottom))..inside.end.max(past_top.min(height))
            }
            _ => inside,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn border_rows_cover_every_row_that_is_read() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let height = random.usize(1..20);
            let start = random.usize(..height);
            let end = random.usize(start + 1..=height);
            let (above, below) = (random.usize(..45), random.usize(..45));
            let n = height as isize;
            for extend in [Extend::Edge, Extend::Tile, Extend::Mirror] {
                let rows = Border::new(extend, extend).rows(start..end, above, below, height);
                for y in start as isize - above as isize..(end + below) as isize {
                    let folded = y.rem_euclid(2 * n);
                    let read = match extend {
                        Extend::Tile => y.rem_euclid(n),
                        Extend::Mirror => folded.min(2 * n - 1 - folded),
                        _ => y.clamp(0, n - 1),
                    };
                    assert!(rows.contains(&(read as usize)), "{extend:?} {y} {rows:?}");
                }
            }
        }
    }
}
