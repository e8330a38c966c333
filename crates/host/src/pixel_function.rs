//! What a descriptor says about its functions in the pixel API. `maccel_warm` needs nothing else to compile their kernels.

use base::error::Result;
use plans::Work;
use plans::image::{Border, Shape};

/// Plans one call, on a small square image and with the border of the caller's options.
pub type WarmUp = fn(Shape, Border) -> Result<Work>;

/// A radius that is too large for a GPU's local memory, which takes another kernel. Half of it is enough for a square.
pub(crate) const WIDE: f64 = 64.0;

pub struct PixelFunction {
    /// The function's name without `maccel_`, such as "unsharp_mask".
    pub name: &'static str,
    pub usage: Usage,
    /// Calls that together launch every kernel that ordinary parameters do. The first is mild, so that fast precision
    /// applies wherever it can. If there are none, the descriptor's sample calls serve.
    pub warm_ups: &'static [WarmUp],
}

/// Which images and which `options.channels` a function takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// The destination has the source's format, and the caller may choose any channels.
    Filter,
    /// The same, but it changes all of the colours and never alpha, as `-modulate` does.
    FilterOfAllColours,
    /// The same, but it changes every channel.
    FilterOfAllChannels,
    /// It moves whole pixels, and so takes signed samples too.
    Moving,
    /// The destination has another format than the source.
    Converting,
    /// It takes only one channel of 8 bits.
    IntegerConvolution,
    /// It also takes an overlay, and has another program if either image has alpha.
    Compositing,
    /// It also takes an overlay, and weighs the two images.
    Blending,
}

impl PixelFunction {
    pub(crate) const fn new(name: &'static str, usage: Usage) -> Self {
        Self { name, usage, warm_ups: &[] }
    }

    /// For a function that the sample calls do not cover. They have one border, for example, and on a GPU the border
    /// chooses a convolution's kernel.
    pub(crate) const fn warmed_by(self, warm_ups: &'static [WarmUp]) -> Self {
        Self { warm_ups, ..self }
    }
}
