//! One number for a pixel's colours. `kernels/intensity.cl` computes it.

use crate::engine::{Arg, Arguments, Band, Memory};
use crate::error::Result;
use crate::image::Format;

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
    /// Whether the mean square is left in squared sample units, as in ImageMagick 7's `-grayscale`.
    pub unscaled_squares: bool,
    /// Whether the slope of the curve's straight part is a float, as before ImageMagick 7.1.1-16.
    pub float_slope: bool,
}

/// ImageMagick's approximation of a power: a Chebyshev series for the mantissa, and a cycle of
/// factors for the exponent. A true power would differ from it in the last bits of a float.
struct Curve {
    code: i32,
    series: [f64; 9],
    cycle: &'static [f64],
    /// How often the factor doubles in each cycle.
    doublings: i32,
}

/// The power 5/12.
const ENCODE: Curve = Curve {
    code: 1,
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
const DECODE: Curve = Curve {
    code: 2,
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

/// As in the kernel: the exponents of all floats that lie beyond the curve's straight part.
const EXPONENTS: std::ops::Range<i32> = -8..130;

/// An [`Intensity`] in the kernels' terms.
pub(in crate::ops) struct Formula {
    codes: [i32; 2],
    numbers: Vec<f64>,
}

impl Formula {
    pub fn new(intensity: Intensity, format: &Format) -> Self {
        use Method::*;
        let Intensity { method, encoding, unscaled_squares, float_slope } = intensity;
        let (code, divisor) = match method {
            Rec601Luma | Rec601Luminance | Rec709Luma | Rec709Luminance => (0, 1.0),
            Average => (1, 1.0),
            Brightness => (2, 1.0),
            Lightness => (3, 1.0),
            MeanSquare => (4, if unscaled_squares { 3.0 } else { 3.0 * f64::from(format.range) }),
            RootMeanSquare => (5, 3f64.sqrt()),
            First => (6, 1.0),
        };
        let mut numbers = match method {
            Rec601Luma | Rec601Luminance => vec![0.298839, 0.586811, 0.114350],
            _ => vec![0.212656, 0.715158, 0.072186],
        };
        numbers.extend([divisor, if float_slope { 12.92f32.into() } else { 12.92 }]);
        let curve = match (method, encoding) {
            (Rec601Luma | Rec709Luma, Encoding::Linear) => Some(&ENCODE),
            (Rec601Luminance | Rec709Luminance, Encoding::Srgb) => Some(&DECODE),
            _ => None,
        };
        let Curve { series, cycle, doublings, .. } = curve.unwrap_or(&ENCODE);
        let length = cycle.len() as i32;
        let scale =
            |n: i32| cycle[n.rem_euclid(length) as usize] * 2f64.powi(doublings * n.div_euclid(length));
        numbers.extend(series.iter().copied().chain(EXPONENTS.map(|exponent| scale(exponent - 1))));
        Self { codes: [code, curve.map_or(0, |curve| curve.code)], numbers }
    }

    pub fn is_curved(&self) -> bool {
        self.codes[1] != 0
    }

    /// The kernels' `INTENSITY` arguments.
    pub fn upload<'a>(&'a self, band: &Band<'a>) -> Result<impl Arg> {
        Ok(Uploaded(self.codes, band.reals(&self.numbers)?))
    }
}

struct Uploaded([i32; 2], Memory);

impl Arg for Uploaded {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        self.0.set(arguments)?;
        self.1.set(arguments)
    }
}
