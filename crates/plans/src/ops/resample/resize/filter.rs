//! ImageMagick 7's named filters, and what the `filter:*` settings do to them.

use super::function::{Arithmetic, Function, Parameters, bessel_i0};
use crate::image::EPSILON;
use base::error::{Reason, Result, finite};
use base::limits::{MAX_FILTER_SUPPORT, MAX_KAISER_BETA};

/// A filter as a resize sees it. Distances are in pixels of the coarser image.
pub trait Curve {
    /// How far the filter reaches.
    fn reach(&self) -> f64;

    fn weight(&self, distance: f64) -> f64;
}

/// The numbers are those of ImageMagick's `FilterType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Point = 1,
    Box,
    Triangle,
    Hermite,
    Hann,
    Hamming,
    Blackman,
    Gaussian,
    Quadratic,
    Cubic,
    Catrom,
    Mitchell,
    Jinc,
    Sinc,
    SincFast,
    Kaiser,
    Welch,
    Parzen,
    Bohman,
    Bartlett,
    Lagrange,
    Lanczos,
    LanczosSharp,
    Lanczos2,
    Lanczos2Sharp,
    Robidoux,
    RobidouxSharp,
    Cosine,
    Spline,
    LanczosRadius,
    CubicSpline,
    MagicKernelSharp2013,
    MagicKernelSharp2021,
}

/// A filter's own function, which can serve as a kernel or as a window.
struct Own {
    function: Function,
    support: f64,
    /// As a window: the distance that is stretched over the kernel's support.
    scale: f64,
    /// A cubic's B and C.
    cubic: (f64, f64),
}

impl Filter {
    #[rustfmt::skip]
    pub const ALL: [Self; 33] = [
        Self::Point, Self::Box, Self::Triangle, Self::Hermite, Self::Hann, Self::Hamming, Self::Blackman,
        Self::Gaussian, Self::Quadratic, Self::Cubic, Self::Catrom, Self::Mitchell, Self::Jinc, Self::Sinc,
        Self::SincFast, Self::Kaiser, Self::Welch, Self::Parzen, Self::Bohman, Self::Bartlett, Self::Lagrange,
        Self::Lanczos, Self::LanczosSharp, Self::Lanczos2, Self::Lanczos2Sharp, Self::Robidoux,
        Self::RobidouxSharp, Self::Cosine, Self::Spline, Self::LanczosRadius, Self::CubicSpline,
        Self::MagicKernelSharp2013, Self::MagicKernelSharp2021,
    ];

    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&filter| filter as u32 == number)
    }

    /// The filters whose own functions are this one's kernel and window.
    fn parts(self) -> (Self, Self) {
        match self {
            Self::Hann
            | Self::Hamming
            | Self::Blackman
            | Self::Kaiser
            | Self::Parzen
            | Self::Bohman
            | Self::Bartlett => (Self::SincFast, self),
            Self::Welch | Self::Cosine | Self::Lanczos | Self::LanczosRadius => (Self::Lanczos, self),
            Self::LanczosSharp | Self::Lanczos2 | Self::Lanczos2Sharp => (self, self),
            _ => (self, Self::Box),
        }
    }

    fn own(self) -> Own {
        let plain = |function, support, scale| Own { function, support, scale, cubic: (0.0, 0.0) };
        let cubic = |scale, b, c| Own { function: Function::Cubic, support: 2.0, scale, cubic: (b, c) };
        match self {
            Self::Point => plain(Function::One, 0.0, 0.5),
            Self::Box => plain(Function::One, 0.5, 0.5),
            Self::Triangle | Self::Bartlett => plain(Function::Triangle, 1.0, 1.0),
            Self::Hermite => plain(Function::Cubic, 1.0, 1.0),
            Self::Hann => plain(Function::Hann, 1.0, 1.0),
            Self::Hamming => plain(Function::Hamming, 1.0, 1.0),
            Self::Blackman => plain(Function::Blackman, 1.0, 1.0),
            Self::Gaussian => plain(Function::Gaussian, 2.0, 1.5),
            Self::Quadratic => plain(Function::Quadratic, 1.5, 1.5),
            Self::Cubic | Self::Parzen | Self::Spline => cubic(2.0, 1.0, 0.0),
            Self::Catrom => cubic(1.0, 0.0, 0.5),
            Self::Mitchell => cubic(8.0 / 7.0, 1.0 / 3.0, 1.0 / 3.0),
            Self::Robidoux => cubic(1.1685777620836932, 0.3782157550939987, 0.3108921224530007),
            Self::RobidouxSharp => cubic(1.105822933719019, 0.2620145123990142, 0.3689927438004929),
            Self::Jinc => plain(Function::Jinc, 3.0, JINC_ZEROS[0]),
            Self::Sinc => plain(Function::Sinc, 4.0, 1.0),
            Self::SincFast => plain(Function::FittedSinc, 4.0, 1.0),
            Self::Lanczos | Self::LanczosSharp | Self::LanczosRadius => plain(Function::FittedSinc, 3.0, 1.0),
            Self::Lanczos2 | Self::Lanczos2Sharp => plain(Function::FittedSinc, 2.0, 1.0),
            Self::Kaiser => plain(Function::Kaiser, 1.0, 1.0),
            Self::Welch => plain(Function::Welch, 1.0, 1.0),
            Self::Bohman => plain(Function::Bohman, 1.0, 1.0),
            Self::Lagrange => plain(Function::Lagrange, 2.0, 1.0),
            Self::Cosine => plain(Function::Cosine, 1.0, 1.0),
            Self::CubicSpline => plain(Function::CubicSpline, 2.0, 0.5),
            Self::MagicKernelSharp2013 => plain(Function::Magic2013, 2.5, 1.0),
            Self::MagicKernelSharp2021 => plain(Function::Magic2021, 4.5, 1.0),
        }
    }
}

/// The first positive zeros of J₁(πz).
const JINC_ZEROS: [f64; 16] = [
    1.2196698912665045,
    2.2331305943815285,
    3.238315484166236,
    4.24106286379607,
    5.2427643768701815,
    6.243921689864488,
    7.244759868719957,
    8.245394913952042,
    9.245892684949467,
    10.246293348754916,
    11.246622794877883,
    12.246898461138105,
    13.247132522181062,
    14.24733373580685,
    15.2475085630373,
    16.247661874700963,
];

/// The `filter:*` settings, and three things that depend on the host's build. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// Replaces the window. Unless `keep_kernel` is set, the kernel becomes a sinc of four lobes.
    pub window: Option<Filter>,
    pub keep_kernel: bool,
    pub sigma: Option<f64>,
    pub kaiser_beta: Option<f64>,
    pub lobes: Option<i64>,
    pub blur: Option<f64>,
    pub support: Option<f64>,
    pub window_support: Option<f64>,
    pub b: Option<f64>,
    pub c: Option<f64>,
    /// Whether sinc is the shorter polynomial of Q8 hosts.
    pub coarse_sinc: bool,
    /// As [`Scaling::divides`].
    pub divides_by_blur: bool,
    /// As `Format::fused`.
    pub fused: bool,
}

/// How a distance becomes the arguments of a kernel and its window.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    pub support: f64,
    pub window_support: f64,
    pub window_scale: f64,
    pub blur: f64,
    /// Whether distances are divided by the blur, as `Quirks::filter_divides_by_blur` says.
    pub divides: bool,
}

impl Scaling {
    pub fn checked(self) -> Result<Self> {
        finite("the filter's window scale", self.window_scale)?;
        for value in [self.support, self.window_support, self.blur, self.reach()] {
            if !(0.0..=MAX_FILTER_SUPPORT).contains(&finite("the filter's support or blur", value)?) {
                return Err(Reason::FilterSupportOutOfRange.with(&[&MAX_FILTER_SUPPORT]));
            }
        }
        Ok(self)
    }

    pub fn reach(&self) -> f64 {
        self.support * self.blur
    }

    #[inline]
    pub fn weight(&self, distance: f64, kernel: impl Fn(f64) -> f64, window: impl Fn(f64) -> f64) -> f64 {
        let z = if self.divides { distance.abs() / self.blur } else { distance.abs() * inverse(self.blur) };
        if self.window_support < EPSILON { kernel(z) } else { window(z * self.window_scale) * kernel(z) }
    }
}

/// The host's guarded `1 / x`, for an `x` that is not negative.
fn inverse(x: f64) -> f64 {
    1.0 / x.max(EPSILON)
}

/// A named filter with its settings applied.
#[derive(Clone, Debug)]
pub struct Tuned {
    kernel: Function,
    window: Function,
    scaling: Scaling,
    parameters: Parameters,
}

impl Tuned {
    pub fn new(filter: Filter, tuning: &Tuning) -> Result<Self> {
        let Tuning { sigma, kaiser_beta, blur, support, window_support, b, c, .. } = *tuning;
        for value in [sigma, kaiser_beta, blur, support, window_support, b, c].into_iter().flatten() {
            finite("a setting of the filter", value)?;
        }
        let (kernel, window) = match tuning.window {
            None => filter.parts(),
            Some(window) => (if tuning.keep_kernel { filter.parts().0 } else { Filter::SincFast }, window),
        };
        let sharpening = match kernel {
            Filter::LanczosSharp => 0.9812505644269356,
            Filter::Lanczos2Sharp => 0.9549963639785485,
            _ => 1.0,
        };
        let (kernel, window) = (kernel.own(), window.own());
        let uses = |function| kernel.function == function || window.function == function;

        let arithmetic = Arithmetic { is_fused: tuning.fused };
        let (mut natural, mut k) = (kernel.support, [0.0; 7]);
        if uses(Function::Gaussian) {
            let sigma = sigma.unwrap_or(0.5);
            k[1] = inverse(2.0 * sigma * sigma);
            natural *= (2.0 * sigma).max(1.0);
        }
        if uses(Function::Kaiser) {
            k[0] = kaiser_beta.unwrap_or(6.5);
            if k[0].abs() > MAX_KAISER_BETA {
                return Err(Reason::KaiserBetaTooLarge.with(&[&MAX_KAISER_BETA]));
            }
            k[1] = inverse(bessel_i0(k[0]));
        }
        if uses(Function::Cubic) {
            let own = if window.function == Function::Cubic { window.cubic } else { kernel.cubic };
            let chosen = match (b, c) {
                (None, None) => own,
                (Some(b), c) => (b, c.unwrap_or((1.0 - b) / 2.0)),
                (None, Some(c)) => (1.0 - 2.0 * c, c),
            };
            k = cubic(chosen, arithmetic);
        }
        natural = tuning.lobes.map_or(natural, |lobes| lobes.max(1) as f64);
        if kernel.function == Function::Jinc {
            natural = JINC_ZEROS[(natural as usize).clamp(1, JINC_ZEROS.len()) - 1];
        }

        let support = support.map_or(natural, f64::abs);
        let window_support = window_support.map_or(support, f64::abs);
        let scaling = Scaling {
            support,
            window_support,
            window_scale: window.scale * inverse(window_support),
            blur: (sharpening * blur.unwrap_or(1.0)).max(EPSILON),
            divides: tuning.divides_by_blur,
        };
        let parameters = Parameters {
            support,
            window_support,
            coefficients: k,
            coarse_sinc: tuning.coarse_sinc,
            arithmetic,
        };
        Ok(Self { kernel: kernel.function, window: window.function, scaling: scaling.checked()?, parameters })
    }
}

/// The Mitchell-Netravali cubic: its 1, z² and z³ terms below 1, then all four below 2.
fn cubic((b, c): (f64, f64), arithmetic: Arithmetic) -> [f64; 7] {
    let add = |sum, a, b| arithmetic.add_product(sum, a, b);
    [
        add(1.0, -1.0 / 3.0, b),
        -3.0 + 2.0 * b + c,
        add(2.0, -1.5, b) - c,
        add(4.0 * c, 4.0 / 3.0, b),
        -8.0 * c - 2.0 * b,
        add(b, 5.0, c),
        add(-c, -1.0 / 6.0, b),
    ]
}

impl Curve for Tuned {
    fn reach(&self) -> f64 {
        self.scaling.reach()
    }

    fn weight(&self, distance: f64) -> f64 {
        let Self { kernel, window, scaling, parameters } = self;
        scaling.weight(distance, |z| kernel.at(z, parameters), |z| window.at(z, parameters))
    }
}
