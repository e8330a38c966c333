//! Convolution kernels, and the named ones that ImageMagick derives from a radius and a sigma.

use crate::image::{EPSILON, Format, Sample};
use base::error::{Error, Reason, Result, finite};
use base::limits::{MAX_KERNEL_ENTRIES, MAX_KERNEL_SIDE, MAX_RADIUS};
use std::f64::consts::{PI, TAU};

/// Entry `(u, v)` multiplies the pixel at `(x + origin.0 - u, y + origin.1 - v)`. NaN entries are
/// left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub width: usize,
    pub height: usize,
    pub origin: (usize, usize),
    /// Row by row.
    pub values: Vec<f64>,
}

/// The number of entries in a kernel of this size, if that is within the limits.
pub fn entries(width: usize, height: usize) -> Result<usize> {
    if width == 0 || height == 0 {
        return Err(Error::invalid("the kernel's width or height is zero"));
    }
    if width.max(height) > MAX_KERNEL_SIDE || width * height > MAX_KERNEL_ENTRIES {
        return Err(Reason::KernelTooLarge.into());
    }
    Ok(width * height)
}

/// Refuses a radius or sigma that is not finite, negative, or past the limit.
pub fn check_spread(radius: f64, sigma: f64) -> Result<()> {
    for (name, value) in [("radius", radius), ("sigma", sigma)] {
        if finite(name, value)? < 0.0 {
            return Err(Error::invalid(format!("{name} is negative")));
        }
        if value > MAX_RADIUS {
            return Err(Reason::ParameterOverLimit.with(&[&name, &MAX_RADIUS]));
        }
    }
    Ok(())
}

/// ImageMagick's automatic width for a kernel of one or two `dimensions`: out to where the
/// Gaussian's share falls below one step.
pub fn optimal_width(radius: f64, sigma: f64, dimensions: i32, format: &Format) -> Result<usize> {
    check_spread(radius, sigma)?;
    if radius > EPSILON {
        return Ok(2 * radius.ceil() as usize + 1);
    }
    if sigma <= EPSILON {
        return Ok(3);
    }
    // Floats from 0 to 1 count as 16-bit samples.
    let steps = if format.sample == Sample::F32 && format.range == 1 { 65535 } else { format.range };
    let bell = |i: usize| (-((i * i) as f64) / (2.0 * sigma * sigma)).exp();
    let mut total = bell(0) + 2.0 * bell(1);
    for reach in 2.. {
        total += 2.0 * bell(reach);
        if bell(reach) / total.powi(dimensions) < 1.0 / f64::from(steps) {
            return Ok(2 * reach - 1);
        }
    }
    unreachable!("the Gaussian falls to zero")
}

impl Matrix {
    pub fn new(width: usize, height: usize, origin: (usize, usize), values: Vec<f64>) -> Result<Self> {
        if entries(width, height)? != values.len() || origin.0 >= width || origin.1 >= height {
            return Err(Error::invalid("the kernel's origin is outside it"));
        }
        if values.iter().any(|value| value.is_infinite()) {
            return Err(Reason::KernelInfinite.into());
        }
        Ok(Self { width, height, origin, values })
    }

    /// A centred kernel, with `entry` given each cell's distances from the centre.
    pub fn centred(width: usize, height: usize, entry: impl Fn(f64, f64) -> f64) -> Result<Self> {
        let origin = (width.saturating_sub(1) / 2, height.saturating_sub(1) / 2);
        let cell =
            |i: usize| entry((i % width) as f64 - origin.0 as f64, (i / width) as f64 - origin.1 as f64);
        Self::new(width, height, origin, (0..entries(width, height)?).map(cell).collect())
    }

    /// The row kernel of `-blur`, and the same as a column. Each entry averages three points.
    pub fn blur(radius: f64, sigma: f64, format: &Format) -> Result<[Self; 2]> {
        let sigma3 = 3.0 * sigma;
        let (alpha, beta) = (1.0 / (2.0 * sigma3 * sigma3), 1.0 / (2.506_628_274_631_000_2 * sigma3));
        let point = |t: f64| (-(t * t) * alpha).exp() * beta;
        let entry = |u: f64, _| point(3.0 * u - 1.0) + point(3.0 * u) + point(3.0 * u + 1.0);
        let row = Self::bell(Self::floor_width(radius, sigma, 1, format)?, 1, sigma, entry)?;
        let column =
            Self { width: 1, height: row.width, origin: (0, row.origin.0), values: row.values.clone() };
        Ok([row, column])
    }

    /// The kernel of `-gaussian-blur`.
    pub fn gaussian(radius: f64, sigma: f64, format: &Format) -> Result<Self> {
        let width = Self::floor_width(radius, sigma, 2, format)?;
        let (alpha, beta) = (1.0 / (2.0 * sigma * sigma), 1.0 / (TAU * sigma * sigma));
        Self::bell(width, width, sigma, |u, v| (-(u * u + v * v) * alpha).exp() * beta)
    }

    /// The kernel of `-sharpen`.
    pub fn sharpen(radius: f64, sigma: f64, format: &Format) -> Result<Self> {
        let width = optimal_width(radius, sigma, 2, format)?;
        let mut matrix = Self::centred(width, width, |u, v| -Self::density(u, v, sigma))?;
        matrix.values[width * width / 2] = -2.0 * matrix.sum();
        Ok(matrix.normalised(format))
    }

    /// The kernel of `-edge`.
    pub fn edge(radius: f64, format: &Format) -> Result<Self> {
        let width = optimal_width(radius, 0.5, 1, format)?;
        Self::centred(
            width,
            width,
            |u, v| if (u, v) == (0.0, 0.0) { (width * width - 1) as f64 } else { -1.0 },
        )
    }

    /// The two-dimensional Gaussian as `-sharpen` and `-emboss` evaluate it.
    pub fn density(u: f64, v: f64, sigma: f64) -> f64 {
        let sigma = sigma.max(EPSILON);
        (-(u * u + v * v) / (2.0 * sigma * sigma)).exp() / (2.0 * PI * sigma * sigma)
    }

    /// Scales the entries so that they add up to one, by multiplying with the host's reciprocal of their sum.
    pub fn normalised(mut self, format: &Format) -> Self {
        let scale = format.reciprocal(self.sum());
        self.values.iter_mut().for_each(|value| *value *= scale);
        self
    }

    /// Whether the entries are whole multiples of the least, and add up to an even number of it, as in a box
    /// of 2×3. Such a kernel puts many sums exactly on rounding ties.
    pub fn has_simple_ratios(&self) -> bool {
        let entries = || self.values.iter().map(|value| value.abs()).filter(|&value| value > 0.0);
        let least = entries().fold(f64::INFINITY, f64::min);
        let is_whole = |ratio: f64| ratio < 1e4 && (ratio - ratio.round()).abs() < 1e-6;
        entries().all(|value| is_whole(value / least)) && is_whole(entries().sum::<f64>() / least / 2.0)
    }

    /// Turns the kernel by half a turn, which makes a convolution a correlation.
    pub fn reflected(mut self) -> Self {
        self.values.reverse();
        self.origin = (self.width - 1 - self.origin.0, self.height - 1 - self.origin.1);
        self
    }

    /// A row and a column whose product is this kernel, if there are any and all its entries are positive. A Gaussian
    /// has them.
    pub fn factors(&self) -> Option<[Self; 2]> {
        let (width, (x, y)) = (self.width, self.origin);
        let root = self.values[y * width + x].sqrt();
        let row: Vec<f64> = self.values[y * width..][..width].iter().map(|value| value / root).collect();
        let column: Vec<f64> = self.values[x..].iter().step_by(width).map(|value| value / root).collect();
        let fits = |(i, &value): (usize, &f64)| {
            value > 0.0 && (row[i % width] * column[i / width] - value).abs() <= 1e-14 * value
        };
        self.values.iter().enumerate().all(fits).then(|| {
            let row = Self { width, height: 1, origin: (x, 0), values: row };
            [row, Self { width: 1, height: self.height, origin: (0, y), values: column }]
        })
    }

    fn sum(&self) -> f64 {
        self.values.iter().sum()
    }

    fn floor_width(radius: f64, sigma: f64, dimensions: i32, format: &Format) -> Result<usize> {
        let automatic = optimal_width(radius, sigma, dimensions, format)?;
        Ok(if radius >= 1.0 { 2 * radius as usize + 1 } else { automatic })
    }

    /// Drops negligible entries and scales the rest to sum to one. A sigma of zero gives 1 at the centre and 0
    /// elsewhere.
    fn bell(width: usize, height: usize, sigma: f64, entry: impl Fn(f64, f64) -> f64) -> Result<Self> {
        let mut matrix = Self::centred(width, height, |u, v| match sigma > EPSILON {
            true => Some(entry(u, v)).filter(|&value| value >= EPSILON).unwrap_or(0.0),
            false => f64::from((u, v) == (0.0, 0.0)),
        })?;
        let sum = matrix.sum();
        matrix.values.iter_mut().for_each(|value| *value /= sum);
        Ok(matrix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn q16() -> Format {
        Format::new(Sample::U16, 65535, 3, false)
    }

    #[test]
    fn automatic_widths_are_imagemagicks() {
        let sigmas = [0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0];
        let widths = |dimensions| sigmas.map(|sigma| optimal_width(0.0, sigma, dimensions, &q16()).unwrap());
        assert_eq!(widths(1), [3, 5, 9, 13, 17, 25, 41, 79, 151]);
        assert_eq!(widths(2), [3, 5, 9, 13, 15, 23, 35, 61, 103]);
    }

    #[test]
    fn blur_weights_are_imagemagicks() {
        let [row, _] = Matrix::blur(0.0, 1.0, &q16()).unwrap();
        let expected = [0.384571950, 0.241811092, 0.0598970341, 0.00579007351, 0.000215825244];
        for (value, expected) in row.values[4..].iter().zip(expected) {
            assert!((value - expected).abs() < 1e-9);
        }
    }

    #[test]
    fn only_a_whole_gaussian_has_factors() {
        assert!(Matrix::gaussian(0.0, 2.0, &q16()).unwrap().factors().is_some());
        assert!(Matrix::gaussian(10.0, 1.0, &q16()).unwrap().factors().is_none());
        assert!(Matrix::sharpen(0.0, 1.0, &q16()).unwrap().factors().is_none());
    }
}
