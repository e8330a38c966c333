//! One number for a pixel's colours. It is ImageMagick's `GetPixelIntensity`, and
//! `kernels/colour/intensity.cl` computes it.

use crate::argument::{Arg, Arguments, Memory};
use crate::band::Band;
use crate::image::Format;
use crate::raw;
use base::error::{Result, ensure};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

/// ImageMagick's `PixelIntensityMethod`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    Average,
    Brightness,
    Lightness,
    MeanSquare,
    Rec601Luma,
    Rec601Luminance,
    #[default]
    Rec709Luma,
    Rec709Luminance,
    RootMeanSquare,
    /// The first sample as it is.
    First,
}

impl Method {
    /// Whether the result is linear light.
    pub fn is_luminance(self) -> bool {
        matches!(self, Self::Rec601Luminance | Self::Rec709Luminance)
    }
}

/// What the samples stand for. Luma encodes linear ones first, and luminance decodes sRGB ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Srgb,
    Linear,
    Other,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Intensity {
    pub method: Method,
    pub encoding: Encoding,
}

kernel_enum! {
    /// How the kernel combines three colours.
    pub(in crate::ops) enum Mix {
        Weighted,
        Average,
        Brightness,
        Lightness,
        Squares,
        Root,
        First,
    }
}

kernel_enum! {
    /// Which way each colour goes through the sRGB curve before that.
    pub(in crate::ops) enum Transfer {
        None,
        Encode,
        Decode,
    }
}

kernel_constants! {
    /// The terms of a [`Power`]'s series.
    const SERIES_TERMS: usize = 9;
    /// The exponents of all floats that lie beyond the curve's straight part: the first, and how many.
    const LEAST_EXPONENT: i32 = -8;
    const EXPONENTS: usize = 138;
}

/// ImageMagick's approximation of a power: a Chebyshev series for the mantissa, and a cycle of
/// factors for the exponent. A true power would differ from it in the last bits of a float.
struct Power {
    series: [f64; SERIES_TERMS],
    cycle: &'static [f64],
    /// The factor doubles this many times from one cycle to the next.
    doublings: i32,
}

/// The power 5/12.
const ENCODE: Power = Power {
    series: [
        1.1758200232996903,
        0.1666576309488906,
        -0.008315489493904213,
        0.0007518797678042028,
        -8.32401785193918e-05,
        1.0229209410070008e-05,
        -1.3400466409860246e-06,
        1.8333422241635375e-07,
        -2.587859676134886e-08,
    ],
    cycle: &[
        1.0,
        1.3348398541700344,
        1.7817974362806785,
        2.378414230005442,
        3.174802103936399,
        4.237852377437181,
        5.656854249492381,
        7.550994501453548,
        10.079368399158986,
        13.454342644059434,
        17.95939277294997,
        23.972913230026908,
    ],
    doublings: 5,
};

/// The power 7/5.
const DECODE: Power = Power {
    series: [
        1.7917488588043278,
        0.8204561437197686,
        0.027694100686325412,
        -0.0009424433518176213,
        6.435554091146971e-05,
        -5.722440463606075e-06,
        5.876766943731118e-07,
        -6.613992005358972e-08,
        7.932324269622745e-09,
    ],
    cycle: &[1.0, 2.6390158215457884, 6.964404506368992, 18.379173679952558, 48.50293012833273],
    doublings: 7,
};

/// What a program needs for `kernels/colour/intensity.cl`, after `kernels/shared/batch.cl`.
pub(in crate::ops) const TEXTS: &[&str] =
    &[Mix::FOR_KERNELS, Transfer::FOR_KERNELS, FOR_KERNELS, kernel!("colour/intensity.cl")];

/// An [`Intensity`] in the kernels' terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::ops) struct Terms {
    mix: Mix,
    transfer: Transfer,
    /// The kernels' `Numbers`: three weights, a divisor, the curve's slope, its series and its scales.
    #[serde(with = "raw")]
    numbers: Vec<f64>,
}

impl Terms {
    /// With `unscaled_squares`, a mean square is left in squared sample units.
    pub fn new(intensity: Intensity, format: &Format, quirks: &Quirks, unscaled_squares: bool) -> Self {
        use Method::*;
        let Intensity { method, encoding } = intensity;
        let (mix, divisor) = match method {
            Rec601Luma | Rec601Luminance | Rec709Luma | Rec709Luminance => (Mix::Weighted, 1.0),
            Average => (Mix::Average, 1.0),
            Brightness => (Mix::Brightness, 1.0),
            Lightness => (Mix::Lightness, 1.0),
            MeanSquare => (Mix::Squares, if unscaled_squares { 3.0 } else { 3.0 * f64::from(format.range) }),
            RootMeanSquare => (Mix::Root, 3f64.sqrt()),
            First => (Mix::First, 1.0),
        };
        let mut numbers = match method {
            Rec601Luma | Rec601Luminance => vec![0.298839, 0.586811, 0.114350],
            _ => vec![0.212656, 0.715158, 0.072186],
        };
        numbers.extend([divisor, if quirks.srgb_slope_is_float { 12.92f32.into() } else { 12.92 }]);
        let transfer = match (method, encoding) {
            (Rec601Luma | Rec709Luma, Encoding::Linear) => Transfer::Encode,
            (Rec601Luminance | Rec709Luminance, Encoding::Srgb) => Transfer::Decode,
            _ => Transfer::None,
        };
        let Power { series, cycle, doublings } = if transfer == Transfer::Decode { &DECODE } else { &ENCODE };
        let length = cycle.len() as i32;
        let scale =
            |n: i32| cycle[n.rem_euclid(length) as usize] * 2f64.powi(doublings * n.div_euclid(length));
        let scales = (LEAST_EXPONENT..).take(EXPONENTS).map(|exponent| scale(exponent - 1));
        numbers.extend(series.iter().copied().chain(scales));
        Self { mix, transfer, numbers }
    }

    pub fn validate(&self) -> Result<()> {
        ensure(self.numbers.len() == 5 + SERIES_TERMS + EXPONENTS, "an intensity lacks some numbers")
    }

    pub fn is_curved(&self) -> bool {
        self.transfer != Transfer::None
    }

    /// The kernels' `INTENSITY` arguments.
    pub fn upload<'a>(&'a self, band: &Band<'a>) -> impl Arg {
        Uploaded([self.mix as i32, self.transfer as i32], band.reals(&self.numbers))
    }
}

struct Uploaded([i32; 2], Memory);

impl Arg for Uploaded {
    fn set(&self, arguments: &mut Arguments) {
        self.0.set(arguments);
        self.1.set(arguments);
    }
}
