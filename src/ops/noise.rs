//! Noise with the host's distributions. Each sample's draw depends only on the seed and its place.

use crate::engine::{Band, Cost, Operation, Program};
use crate::error::{Error, Result, finite};
use crate::image::Shape;
use crate::limits::MAX_ATTENUATE;

const TEXTS: [&str; 2] = [include_str!("../../kernels/vector.cl"), include_str!("../../kernels/noise.cl")];

/// The numbers are those of ImageMagick's `NoiseType`, and of `kernels/noise.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Uniform = 1,
    Gaussian,
    Multiplicative,
    Impulse,
    Laplacian,
    Poisson,
    Random,
}

impl Distribution {
    pub const ALL: [Self; 7] = [
        Self::Uniform,
        Self::Gaussian,
        Self::Multiplicative,
        Self::Impulse,
        Self::Laplacian,
        Self::Poisson,
        Self::Random,
    ];

    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&distribution| distribution as u32 == number)
    }
}

pub struct Noise {
    shape: Shape,
    distribution: Distribution,
    attenuate: f64,
    seed: u64,
    /// Whether the first two samples repeat the third, as in ImageMagick 6's gray images.
    pub gray: bool,
}

impl Noise {
    /// The same seed gives the same noise on the same device, however the work is split.
    pub fn new(shape: Shape, distribution: Distribution, attenuate: f64, seed: u64) -> Result<Self> {
        if finite("attenuate", attenuate)?.abs() > MAX_ATTENUATE {
            return Err(Error::unsupported(format!("attenuate is over {MAX_ATTENUATE}")));
        }
        Ok(Self { shape, distribution, attenuate, seed, gray: false })
    }

    /// The distribution's two constants, as `add_noise` in the kernel uses them.
    fn terms(&self) -> [f64; 2] {
        let (format, a) = (&self.shape.format, self.attenuate);
        let q = f64::from(format.range);
        let step = if format.range == 1 { 1.0 / 65535.0 } else { 1.0 };
        match self.distribution {
            Distribution::Uniform => [q * a / 64.0, 0.0],
            Distribution::Gaussian => [step * (a / 64.0).powi(2), (5.0 * q * a / 64.0).powi(2)],
            Distribution::Multiplicative => [a / 4.0, 0.0],
            Distribution::Impulse => [a / 20.0, 0.0],
            Distribution::Laplacian => [5.0 * q * a / 128.0, step / 2.0],
            Distribution::Poisson => [12.5 * a / q, q * format.reciprocal(12.5 * a)],
            Distribution::Random => [q * a, 0.0],
        }
    }
}

impl Operation for Noise {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        Program::new("noise", &TEXTS, &self.shape.format)
    }

    fn cost(&self) -> Cost {
        // The mean count of Poisson noise on mid-gray.
        let events = (6.25 * self.attenuate).clamp(0.0, 745.0);
        let (host, cpu, gpu) = match self.distribution {
            Distribution::Uniform | Distribution::Impulse | Distribution::Random => (12.0, 2.3, 0.01),
            Distribution::Laplacian => (30.0, 4.5, 0.01),
            Distribution::Gaussian | Distribution::Multiplicative => (52.0, 4.7, 0.015),
            Distribution::Poisson => (30.0 + 4.0 * events, 7.0 + 1.4 * events, 0.015 + 0.001 * events),
        };
        let drawn = if self.gray { 1 } else { self.shape.format.update.count_ones() as usize };
        Cost::of(self.shape.pixels() * drawn, host, 0.0, 0.0) + Cost::of(self.shape.samples(), 1.0, cpu, gpu)
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let (key, terms) =
            ([self.seed as u32, (self.seed >> 32) as u32], self.terms().map(|term| term as f32));
        let (format, distribution, gray) =
            (&self.shape.format, self.distribution as i32, i32::from(self.gray));
        band.launch(
            c"noise",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, format, &key, &distribution, &terms, &gray],
        )
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
