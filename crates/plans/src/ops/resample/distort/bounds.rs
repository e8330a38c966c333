//! What a map can do at most within a rectangle of the result. That decides which rows a band reads, how long it
//! takes, and whether any pixel has so many taps that it must be declined.

use super::map::{Curve, Map, Viewport};
use std::ops::{Add, Mul, Range};

/// All numbers from the first to the second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(pub f64, pub f64);

impl Span {
    const ALL: Self = Self(f64::NEG_INFINITY, f64::INFINITY);

    fn around(values: [f64; 4]) -> Self {
        let span = |[a, b, c, d]: [f64; 4]| Self(a.min(b).min(c).min(d), a.max(b).max(c).max(d));
        if values.iter().any(|value| value.is_nan()) { Self::ALL } else { span(values) }
    }

    fn most(self) -> f64 {
        self.0.abs().max(self.1.abs())
    }

    fn least(self) -> f64 {
        self.0.max(-self.1).max(0.0)
    }

    fn reciprocal(self) -> Self {
        if self.least() > 0.0 { Self(1.0 / self.1, 1.0 / self.0) } else { Self::ALL }
    }
}

impl From<f64> for Span {
    fn from(value: f64) -> Self {
        Self(value, value)
    }
}

impl<T: Into<Self>> Add<T> for Span {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (low, high) = (self.0 + other.0, self.1 + other.1);
        Self::around([low, low, high, high])
    }
}

impl<T: Into<Self>> Mul<T> for Span {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        Self::around([self.0 * other.0, self.0 * other.1, self.1 * other.0, self.1 * other.1])
    }
}

/// The bounds of a map within one rectangle of the result. Any of them may be infinite.
pub(super) struct Bounds {
    /// Where the pixels' centres fall, along each axis of the source.
    pub places: [Span; 2],
    /// The most that a place in the source moves along each axis, when one moves by a pixel in any direction in the
    /// result.
    pub stretch: [f64; 2],
}

/// The points that the centres of these pixels stand for.
fn points(view: &Viewport, columns: &Range<usize>, rows: &Range<usize>) -> [Span; 2] {
    let along = |corner: isize, pixels: &Range<usize>| {
        Span(pixels.start as f64 + 0.5, pixels.end as f64 - 0.5).add(corner as f64) * view.pixel_side
    };
    [along(view.corner.0, columns), along(view.corner.1, rows)]
}

impl Map {
    pub(super) fn bounds(&self, view: &Viewport, columns: Range<usize>, rows: Range<usize>) -> Bounds {
        let ([x, y], c) = (points(view, &columns, &rows), &self.c);
        let along = |axis: usize| match self.curve {
            Curve::Affine => {
                let c = &c[3 * axis..];
                (x * c[0] + y * c[1] + c[2], length(c[0], c[1]))
            }
            Curve::Perspective => {
                let (divisor, own) = (x * c[6] + y * c[7] + 1.0, &c[3 * axis..]);
                if divisor.least() == 0.0 {
                    return (Span::ALL, f64::INFINITY);
                }
                // Straight lines stay straight, so the corners go furthest.
                let at = |x: f64, y: f64| (own[0] * x + own[1] * y + own[2]) / (c[6] * x + c[7] * y + 1.0);
                let place = Span::around([at(x.0, y.0), at(x.1, y.0), at(x.0, y.1), at(x.1, y.1)]);
                let slope = |i: usize| (place * -c[6 + i] + own[i]).most() / divisor.least();
                (place, length(slope(0), slope(1)))
            }
            Curve::Barrel | Curve::BarrelInverse => {
                let (from, own) = ([x + -c[8], y + -c[9]], &c[4 * axis..]);
                let r =
                    Span(length(from[0].least(), from[1].least()), length(from[0].most(), from[1].most()));
                let mut factor = ((r * own[0] + own[1]) * r + own[2]) * r + own[3];
                let mut growth = ((r * (3.0 * own[0]) + 2.0 * own[1]) * r + own[2]) * r;
                if self.curve == Curve::BarrelInverse {
                    factor = factor.reciprocal();
                    growth = growth * factor * factor;
                }
                (from[axis] * factor + c[8 + axis], factor.most() + growth.most())
            }
        };
        let ((u, across), (v, down)) = (along(0), along(1));
        let places = [u + (-view.shift.0 - 0.5), v + (-view.shift.1 - 0.5)];
        Bounds { places, stretch: [across * view.pixel_side, down * view.pixel_side] }
    }

    /// Whether some pixels may lie on a perspective's horizon, where the host mixes the image with the matte colour.
    pub fn shows_horizon(&self, view: &Viewport) -> bool {
        let ([x, y], c) = (points(view, &(0..view.size.0), &(0..view.size.1)), &self.c);
        self.curve == Curve::Perspective
            && (x * c[6] + y * c[7] + 1.0).least() <= c[6].abs().max(c[7].abs()) * view.pixel_side
    }
}

/// This avoids `hypot`, which would need a recent C library.
fn length(x: f64, y: f64) -> f64 {
    (x * x + y * y).sqrt()
}
