//! `AddNoiseImage`: noise with the host's distributions. Each sample's draw depends only on the seed
//! and on its place, so the result does not depend on how the work is split.

use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::per_pixel::{Formula, Pixels};
use crate::program::Program;
use base::error::{Reason, Result, finite};
use base::limits::MAX_ATTENUATE;
use serde::{Deserialize, Serialize};

kernel_enum! {
    /// The numbers are those of ImageMagick's `NoiseType`, and of the pixel API's constants.
    pub enum Distribution {
        Uniform = 1,
        Gaussian,
        Multiplicative,
        Impulse,
        Laplacian,
        Poisson,
        Random,
    }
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
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Noise {
    pub distribution: Distribution,
    /// The strength, where 1 is ImageMagick's default.
    pub attenuate: f64,
    /// The same seed gives the same noise on the same device.
    pub seed: u64,
    /// Whether the first two samples repeat the third, as in ImageMagick 6's gray images.
    pub gray: bool,
}

impl Noise {
    /// The distribution's two constants, as `add_noise` in the kernel uses them.
    fn terms(&self, format: &Format) -> [f64; 2] {
        let (q, a) = (f64::from(format.range), self.attenuate);
        let step = if format.range == 1 { 1.0 / 65535.0 } else { 1.0 };
        match self.distribution {
            Distribution::Uniform => [q * a / 64.0, 0.0],
            Distribution::Gaussian => [step * (a / 64.0).powi(2), (5.0 * q * a / 64.0).powi(2)],
            Distribution::Multiplicative => [a / 4.0, 0.0],
            // The kernel's random float can round up to 1, which must still fall below a chance of 1.
            Distribution::Impulse if a >= 20.0 => [2.0, 0.0],
            Distribution::Impulse => [a / 20.0, 0.0],
            Distribution::Laplacian => [5.0 * q * a / 128.0, step / 2.0],
            Distribution::Poisson => [12.5 * a / q, q * format.reciprocal(12.5 * a)],
            Distribution::Random => [q * a, 0.0],
        }
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new(
        "noise",
        &[Distribution::FOR_KERNELS, kernel!("shared/vector.cl"), kernel!("noise/add.cl")],
        format,
    )
}

impl Formula for Noise {
    fn validate(&self, _: &Format) -> Result<()> {
        if finite("attenuate", self.attenuate)?.abs() > MAX_ATTENUATE {
            return Err(Reason::AttenuateTooLarge.with(&[&MAX_ATTENUATE]));
        }
        Ok(())
    }

    fn program(&self, format: &Format) -> Program {
        program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        // The mean count of Poisson noise on mid-gray.
        let events = (6.25 * self.attenuate).clamp(0.0, 745.0);
        let (host, cpu, gpu) = match self.distribution {
            Distribution::Uniform | Distribution::Impulse | Distribution::Random => (12.0, 2.3, 0.01),
            Distribution::Laplacian => (30.0, 4.5, 0.01),
            Distribution::Gaussian | Distribution::Multiplicative => (52.0, 4.7, 0.015),
            Distribution::Poisson => (30.0 + 4.0 * events, 7.0 + 1.4 * events, 0.015 + 0.001 * events),
        };
        let drawn = if self.gray { 1 } else { shape.format.update.count_ones() as usize };
        Cost::of(shape.pixels() * drawn, host, 0.0, 0.0) + Cost::of(shape.samples(), 1.0, cpu, gpu)
    }

    fn record(&self, pixels: Pixels<'_, '_>) {
        let key = [self.seed as u32, (self.seed >> 32) as u32];
        let terms = self.terms(pixels.format).map(|term| term as f32);
        pixels.launch(c"noise", &[&key, &(self.distribution as i32), &terms, &i32::from(self.gray)]);
    }

    fn tolerates_fast(&self) -> bool {
        true
    }
}
