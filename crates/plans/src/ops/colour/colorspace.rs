//! `TransformImageColorspace`: from sRGB to another space, or back.

use super::Change;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::Operation;
use crate::ops::colour::intensity::{self, Encoding, Intensity, Method, Terms};
use crate::program::{ANY_LAYOUT, BATCHES, Program};
use crate::raw;
use base::error::{Result, ensure};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

kernel_enum! {
    pub enum Space {
        Rgb,
        Gray,
        LinearGray,
        Xyz,
        Lab,
        Lch,
        Oklab,
        Hsl,
        Hsb,
        Hsv,
        Cmyk,
        YCbCr,
    }
}

impl Space {
    /// The nanoseconds that a pixel takes in the host and on a CPU device, on its way to sRGB or from it.
    pub fn times(self, to_srgb: bool, format: &Format) -> [f64; 2] {
        let ([host_from, host_to], [cpu_from, cpu_to]) = match self {
            Self::LinearGray if format.bgr => ([31.0, 23.0], [8.0, 8.0]),
            Self::Rgb | Self::LinearGray => ([70.0, 64.0], [13.0, 13.0]),
            Self::Xyz => ([80.0, 70.0], [14.0, 14.0]),
            Self::Lab | Self::Oklab => ([140.0, 75.0], [22.0, 16.0]),
            Self::Lch => ([195.0, 108.0], [28.0, 20.0]),
            Self::Hsl | Self::Hsb | Self::Hsv => ([21.0, 28.0], [6.0, 7.0]),
            // ImageMagick 6 keeps black in a plane of its own, which has to be staged.
            Self::Cmyk if format.bgr => ([19.0, 10.0], [16.0, 14.0]),
            Self::Cmyk => ([56.0, 48.0], [6.5, 4.5]),
            Self::YCbCr => ([16.0, 13.0], [4.7, 4.7]),
            Self::Gray if format.bgr => ([9.0, 4.4], [4.4, 4.4]),
            Self::Gray => ([5.0, 12.0], [2.0, 4.3]),
        };
        if to_srgb { [host_to, cpu_to] } else { [host_from, cpu_from] }
    }
}

type Matrix = [[f64; 3]; 3];

/// In each of these pairs of matrices, the first converts from sRGB and the second converts back.
const SHORT_XYZ: [Matrix; 2] = [
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]],
    [
        [3.2404542, -1.5371385, -0.4985314],
        [-0.9692660, 1.8760108, 0.0415560],
        [0.0556434, -0.2040259, 1.0572252],
    ],
];
#[allow(clippy::excessive_precision, reason = "these are the host's digits")]
const LONG_XYZ: [Matrix; 2] = [
    [
        [0.4123955889674142161, 0.3575834307637148171, 0.1804926473817015735],
        [0.2125862307855955516, 0.7151703037034108499, 0.07220049864333622685],
        [0.01929721549174694484, 0.1191838645808485318, 0.9504971251315797660],
    ],
    [
        [3.240969941904521, -1.537383177570093, -0.498610760293],
        [-0.96924363628087, 1.87596750150772, 0.041555057407175],
        [0.055630079696993, -0.20397695888897, 1.056971514242878],
    ],
];
#[allow(clippy::excessive_precision, reason = "these are the host's digits")]
const YCBCR: [Matrix; 2] = [
    [[0.298839, 0.586811, 0.114350], [-0.1687367, -0.331264, 0.5], [0.5, -0.418688, -0.081312]],
    [
        [0.99999999999914679361, -1.2188941887145875e-06, 1.4019995886561440468],
        [0.99999975910502514331, -0.34413567816504303521, -0.71413649331646789076],
        [1.00000124040004623180, 1.77200006607230409200, 2.1453384174593273e-06],
    ],
];
/// Oklab's matrices between linear light and the cones' responses, and between those and its own axes.
const CONES: [Matrix; 2] = [
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ],
    [
        [4.0767416621, -3.3077115913, 0.2309699292],
        [-1.2684380046, 2.6097574011, -0.3413193965],
        [-0.0041960863, -0.7034186147, 1.7076147010],
    ],
];
const OKLAB: [Matrix; 2] = [
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ],
    [
        [1.0, 0.3963377774, 0.2158037573],
        [1.0, -0.1055613458, -0.0638541728],
        [1.0, -0.0894841775, -1.2914855480],
    ],
];

/// The length of the kernel's `Constants`.
const CONSTANTS: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conversion {
    change: Change,
    space: Space,
    to_srgb: bool,
    /// The sRGB curve, and the weights of gray.
    curve: Terms,
    #[serde(with = "raw")]
    constants: Vec<f64>,
    quirks: Quirks,
}

impl Conversion {
    pub fn from_srgb(change: Change, space: Space, quirks: Quirks) -> Result<Self> {
        let decoding = Intensity { method: Method::Rec709Luminance, encoding: Encoding::Srgb };
        Self::new(change, space, false, decoding, quirks)
    }

    pub fn to_srgb(change: Change, space: Space, quirks: Quirks) -> Result<Self> {
        let encoding = Intensity { method: Method::Rec709Luma, encoding: Encoding::Linear };
        Self::new(change, space, true, encoding, quirks)
    }

    fn new(change: Change, space: Space, to_srgb: bool, curve: Intensity, quirks: Quirks) -> Result<Self> {
        let (way, range) = (usize::from(to_srgb), f64::from(change.format.range));
        let mut scale = if to_srgb { range } else { 1.0 / range };
        let matrices = match space {
            Space::YCbCr => [YCBCR[way]; 2],
            Space::Oklab => {
                let folded =
                    if quirks.oklab_scales_its_matrices { std::mem::replace(&mut scale, 1.0) } else { 1.0 };
                let cones = CONES[way].map(|row| row.map(|entry| folded * entry));
                if to_srgb { [OKLAB[way], cones] } else { [cones, OKLAB[way]] }
            }
            _ => [if quirks.xyz_has_long_matrices { LONG_XYZ[way] } else { SHORT_XYZ[way] }; 2],
        };
        let white = if quirks.lab_white_is_old { [0.950456, 1.0, 1.088754] } else { [0.95047, 1.0, 1.08883] };
        let chroma =
            [quirks.chroma_is_multiplied, quirks.chroma_is_divided].map(|is| if is { 255.0 } else { 1.0 });
        let constants = [matrices.as_flattened().as_flattened(), &white, &chroma, &[scale]].concat();
        let curve = Terms::new(curve, &change.format, &quirks, false);
        Self { change, space, to_srgb, curve, constants, quirks }.validated()
    }
}

pub(in crate::ops) fn program(format: &Format, to_srgb: bool) -> Program {
    let own = [
        Space::FOR_KERNELS,
        kernel!("shared/trigonometry.cl"),
        kernel!("shared/exponential.cl"),
        kernel!("colour/hue.cl"),
        kernel!("colour/colorspace.cl"),
    ];
    Program::for_any_channels("colorspace", &[BATCHES, ANY_LAYOUT, intensity::TEXTS, &own].concat(), format)
        .define("LONG_VECTORS", 1)
        .define("TO_SRGB", to_srgb.into())
}

impl Operation for Conversion {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.change.input]
    }

    fn output(&self) -> Shape {
        self.change.output()
    }

    fn validate(&self) -> Result<()> {
        ensure(self.constants.len() == CONSTANTS, "a colourspace lacks some numbers")?;
        self.change.validate().and_then(|()| self.curve.validate())
    }

    fn program(&self) -> Program {
        program(&self.change.format, self.to_srgb)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        let [host, cpu] = self.space.times(self.to_srgb, &self.change.format);
        Cost::of(self.change.input.pixels(), host, cpu, 0.02 + 0.003 * cpu)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let quirks = &self.quirks;
        let choices = [
            self.space as i32,
            quirks.linear_gray_mixes_first.into(),
            quirks.xyz_has_long_matrices.into(),
            quirks.saturation_divides.into(),
            quirks.full_turn_is_black.into(),
        ];
        self.change.launch(
            band,
            c"colorspace",
            &[&self.curve.upload(band), &choices, &band.reals(&self.constants)],
        );
    }
}
