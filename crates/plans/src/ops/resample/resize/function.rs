//! The functions that filters and windows are made of, each in the host's order of operations.

use crate::image::EPSILON;
use std::f64::consts::{FRAC_PI_2, PI};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    One,
    Triangle,
    Cubic,
    Hann,
    Hamming,
    Blackman,
    Gaussian,
    Quadratic,
    Jinc,
    Sinc,
    FittedSinc,
    Kaiser,
    Welch,
    Bohman,
    Lagrange,
    Cosine,
    CubicSpline,
    Magic2013,
    Magic2021,
}

/// What the functions depend on besides the distance.
#[derive(Clone, Debug, Default)]
pub(super) struct Parameters {
    pub support: f64,
    pub window_support: f64,
    /// The kernel and the window share these. A cubic has seven, and a Gaussian or Kaiser function uses the first two.
    pub coefficients: [f64; 7],
    pub coarse_sinc: bool,
    pub arithmetic: Arithmetic,
}

/// How the host rounds a product that feeds a sum.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arithmetic {
    pub is_fused: bool,
}

impl Arithmetic {
    /// `sum + a * b`. Where a sum has two products, the one given here is the one that GCC fuses.
    #[inline]
    pub fn add_product(self, sum: f64, a: f64, b: f64) -> f64 {
        if self.is_fused { a.mul_add(b, sum) } else { sum + a * b }
    }

    /// A polynomial, lowest power first.
    #[inline]
    fn horner(self, coefficients: &[f64], x: f64) -> f64 {
        coefficients.iter().rev().copied().reduce(|sum, next| self.add_product(next, x, sum)).unwrap_or(0.0)
    }
}

/// Sinc over its zeros at 1 to 4, as polynomials in the square: for Q16 hosts, and for Q8.
const SINC_FIT: [f64; 10] = [
    0.0017361110735732023,
    -0.0003842409211149466,
    3.942011823593181e-5,
    -2.509633016091172e-6,
    1.1190203281809579e-7,
    -3.728951014087796e-9,
    9.576941966775726e-11,
    -1.872085777765907e-12,
    2.5352432142686477e-14,
    -1.770848050107011e-16,
];
const COARSE_SINC_FIT: [f64; 8] = [
    0.0017361001648919755,
    -0.00038418611507566017,
    3.936846032878601e-5,
    -2.4894721068225917e-6,
    1.0779183783966229e-7,
    -3.248740738957358e-9,
    6.281552166066953e-11,
    -5.861106440393483e-13,
];

/// For splines of two, three and four lobes: each segment's t³, t² and t coefficients.
const SPLINES: [&[[f64; 3]]; 3] = [
    &[[1.0, -9.0 / 5.0, -1.0 / 5.0], [-1.0 / 3.0, 4.0 / 5.0, -7.0 / 15.0]],
    &[
        [13.0 / 11.0, -453.0 / 209.0, -3.0 / 209.0],
        [-6.0 / 11.0, 270.0 / 209.0, -156.0 / 209.0],
        [1.0 / 11.0, -45.0 / 209.0, 26.0 / 209.0],
    ],
    &[
        [49.0 / 41.0, -6387.0 / 2911.0, -3.0 / 2911.0],
        [-24.0 / 41.0, 4032.0 / 2911.0, -2328.0 / 2911.0],
        [6.0 / 41.0, -1008.0 / 2911.0, 582.0 / 2911.0],
        [-1.0 / 41.0, 168.0 / 2911.0, -97.0 / 2911.0],
    ],
];

impl Function {
    /// The value at distance `z`, which is not negative.
    #[inline]
    pub fn at(self, z: f64, parameters: &Parameters) -> f64 {
        let (k, cosine) = (&parameters.coefficients, || (PI * z).cos());
        let add = |sum, a, b| parameters.arithmetic.add_product(sum, a, b);
        let horner = |coefficients: &[f64], x| parameters.arithmetic.horner(coefficients, x);
        match self {
            Self::One => 1.0,
            Self::Triangle if z < 1.0 => 1.0 - z,
            Self::Welch if z < 1.0 => add(1.0, -z, z),
            Self::Cubic if z < 1.0 => add(k[0], z, z * add(k[1], z, k[2])),
            Self::Cubic if z < 2.0 => horner(&k[3..], z),
            Self::Quadratic if z < 0.5 => add(0.75, -z, z),
            Self::Quadratic if z < 1.5 => 0.5 * (z - 1.5) * (z - 1.5),
            Self::Hann => 0.5 + 0.5 * cosine(),
            Self::Hamming => add(0.54, 0.46, cosine()),
            Self::Blackman => horner(&[0.34, 0.5, 0.16], cosine()),
            Self::Bohman => add((1.0 / PI) * add(1.0, -cosine(), cosine()).sqrt(), 1.0 - z, cosine()),
            Self::Cosine => (FRAC_PI_2 * z).cos(),
            Self::Gaussian => (-k[1] * z * z).exp(),
            Self::Kaiser => k[1] * bessel_i0(k[0] * add(1.0, -z, z).sqrt()),
            Self::Jinc if z == 0.0 => FRAC_PI_2,
            Self::Jinc => bessel_j1(PI * z, parameters.arithmetic) / z,
            Self::FittedSinc if z <= 4.0 => {
                let y = z * z;
                let fit =
                    if parameters.coarse_sinc { horner(&COARSE_SINC_FIT, y) } else { horner(&SINC_FIT, y) };
                (y - 1.0) * (y - 4.0) * (y - 9.0) * (y - 16.0) * fit
            }
            Self::Sinc if z == 0.0 => 1.0,
            Self::Sinc | Self::FittedSinc => (PI * z).sin() / (PI * z),
            Self::Lagrange if z <= parameters.support => {
                let (order, piece) =
                    ((2.0 * parameters.window_support) as i64, (parameters.window_support + z) as i64);
                let nodes = (0..order).map(|i| (piece - i) as f64).filter(|&node| node != 0.0);
                nodes.map(|node| (node - z) / node).product()
            }
            Self::CubicSpline => {
                let lobes = SPLINES[(parameters.support.ceil() as usize).clamp(2, 4) - 2];
                let (t, peak) = (z.fract(), if z < 1.0 { 1.0 } else { 0.0 });
                lobes.get(z as usize).map_or(0.0, |&[a, b, c]| horner(&[peak, c, b, a], t))
            }
            Self::Magic2013 if z < 0.5 => add(0.625, 1.75 * (0.5 - z), 0.5 + z),
            Self::Magic2013 if z < 1.5 => (1.0 - z) * (1.75 - z),
            Self::Magic2013 if z < 2.5 => -0.125 * (2.5 - z) * (2.5 - z),
            Self::Magic2021 if z < 0.5 => add(577.0 / 576.0, -239.0 / 144.0 * z, z),
            Self::Magic2021 if z < 1.5 => 35.0 / 36.0 * (z - 1.0) * (z - 239.0 / 140.0),
            Self::Magic2021 if z < 2.5 => 1.0 / 6.0 * (z - 2.0) * (65.0 / 24.0 - z),
            Self::Magic2021 if z < 3.5 => 1.0 / 36.0 * (z - 3.0) * (z - 3.75),
            Self::Magic2021 if z < 4.5 => -1.0 / 288.0 * (z - 4.5) * (z - 4.5),
            // Past the last piece.
            _ => 0.0,
        }
    }
}

/// The modified Bessel function I₀, by its series. NaN gives 1, as it does in the host.
pub(super) fn bessel_i0(x: f64) -> f64 {
    let quarter_square = x * x / 4.0;
    let (mut sum, mut term, mut n) = (1.0, quarter_square, 2.0);
    while term > EPSILON {
        sum += term;
        term *= quarter_square / (n * n);
        n += 1.0;
    }
    sum
}

/// The host's rational fits for J₁, as numerator and denominator terms of rising even powers: of x
/// below 8, and of 8 / x for the two amplitudes of the asymptotic form.
const J1_NEAR: [(f64, f64); 9] = [
    (5.811993540016061e20, 1.1623987080032122e21),
    (-6.672106568924916e19, 1.185770712190321e19),
    (2.3164335806340024e18, 6.092061398917522e16),
    (-3.588817569910106e16, 208166122130760.75),
    (290879526383477.56, 524371026216.76495),
    (-1322983480332.1265, 1013863514.358674),
    (3413234182.3017006, 1501793.5949985855),
    (-4695753.530642996, 1606.9315734814877),
    (2701.1227108923235, 1.0),
];
const J1_FAR_P: [(f64, f64); 6] = [
    (35224.66491336798, 35224.66491336798),
    (62758.84524716128, 62694.34695935605),
    (31353.963110915956, 31240.406381904104),
    (4985.4832060594335, 4930.396490181089),
    (211.15291828539623, 203.07751891347593),
    (1.2571716929145342, 1.0),
];
const J1_FAR_Q: [(f64, f64); 6] = [
    (351.17519143035526, 7491.737417180912),
    (721.0391804904475, 15414.177339265098),
    (425.98730116544425, 9152.231701516992),
    (83.18989576738508, 1811.1867005523513),
    (4.568171629551227, 103.81875854621337),
    (0.03532840052740124, 1.0),
];

fn bessel_j1(x: f64, arithmetic: Arithmetic) -> f64 {
    let ratio = |terms: &[(f64, f64)], t: f64| {
        let next = |sum: f64, term| arithmetic.add_product(term, sum * t, t);
        let (above, below) =
            terms.iter().rev().fold((0.0, 0.0), |sum, term| (next(sum.0, term.0), next(sum.1, term.1)));
        above / below
    };
    if x < 8.0 {
        return x * ratio(&J1_NEAR, x);
    }
    let (sine, cosine, t, root) = (x.sin(), x.cos(), 8.0 / x, 1.0 / 2f64.sqrt());
    let first = ratio(&J1_FAR_P, t) * (root * (sine - cosine));
    (2.0 / (PI * x)).sqrt() * arithmetic.add_product(first, t * ratio(&J1_FAR_Q, t), root * (sine + cosine))
}
