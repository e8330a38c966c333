//! The map that a distortion's arguments describe, and the part of the plane that the result shows.

use super::fit::Fit;
use crate::image::{EPSILON, Format, Shape};
use base::error::{Error, Reason, Result, decline_if, finite};
use base::limits::MAX_SIDE;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// What the arguments of `-distort` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Affine,
    AffineProjection,
    ScaleRotateTranslate,
    Perspective,
    PerspectiveProjection,
    Barrel,
    BarrelInverse,
}

kernel_enum! {
    pub(super) enum Curve {
        Affine,
        Perspective,
        Barrel,
        BarrelInverse,
    }
}

/// A map from a point (X, Y) of the result back to the point (u, v) of the source that it shows.
///
/// - Affine: u = c₀X + c₁Y + c₂, and v = c₃X + c₄Y + c₅.
/// - Perspective: both are divided by c₆X + c₇Y + 1. That has the sign of c₈ below the horizon.
/// - Barrel: distances from the centre (c₈, c₉) are multiplied by a cubic of the radius. Its coefficients are
///   c₀ to c₃ across, and c₄ to c₇ down. The inverse form divides by it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Map {
    pub(super) curve: Curve,
    pub(super) c: [f64; 10],
}

/// The rectangle of the plane that the result covers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Viewport {
    pub size: (usize, usize),
    pub corner: (isize, isize),
    /// The side of one of the result's pixels.
    pub pixel_side: f64,
    /// What is taken off (u, v): the source's page offset under best fit, and otherwise nothing.
    pub shift: (f64, f64),
}

impl Map {
    /// `page` is the source's page offset.
    pub fn new(
        method: Method,
        arguments: &[f64],
        input: &Shape,
        page: (f64, f64),
        quirks: &Quirks,
    ) -> Result<Self> {
        arguments.iter().try_for_each(|&value| finite("an argument", value).map(drop))?;
        let centre = [input.width as f64 / 2.0 + page.0, input.height as f64 / 2.0 + page.1];
        let (format, (points, rest)) = (&input.format, arguments.as_chunks());
        let are_points = !points.is_empty() && rest.is_empty();
        let map = match (method, arguments) {
            (Method::Perspective, _) if are_points && points.len() >= 4 => {
                Some(Self::perspective_through(points, format, quirks)?)
            }
            (Method::Affine | Method::Perspective, _) if are_points => {
                Some(Self::affine_through(points, format, quirks)?)
            }
            (Method::AffineProjection, &[sx, rx, ry, sy, tx, ty]) => {
                Some(Self::of(Curve::Affine, &[sx, ry, tx, rx, sy, ty]).inverse(format))
            }
            (Method::PerspectiveProjection, &[_, _, x, _, _, y, _, _]) => {
                Some(Self::of(Curve::Perspective, arguments).inverse(format).with_ground_at(x, y))
            }
            (Method::ScaleRotateTranslate, _) => Self::turning(arguments, centre),
            (Method::Barrel, _) => Self::barrel(Curve::Barrel, arguments, input, centre),
            (Method::BarrelInverse, _) => Self::barrel(Curve::BarrelInverse, arguments, input, centre),
            _ => None,
        };
        let map = map.ok_or(Error::invalid("the arguments do not suit the distortion"))?;
        map.validate().map(|()| map)
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.c.iter().try_for_each(|&value| finite("a coefficient", value).map(drop))
    }

    /// The kind of map, in a word.
    pub fn name(&self) -> String {
        format!("{:?}", self.curve)
    }

    fn of(curve: Curve, coefficients: &[f64]) -> Self {
        let mut c = [0.0; 10];
        c[..coefficients.len()].copy_from_slice(coefficients);
        Self { curve, c }
    }

    /// Each point is (u, v, X, Y).
    fn affine_through(points: &[[f64; 4]], format: &Format, quirks: &Quirks) -> Result<Self> {
        let mut fit = Fit::new();
        points.iter().for_each(|&[u, v, x, y]| fit.add([x, y, 1.0], [u, v]));
        match *points {
            [[u, v, x, y]] => return Ok(Self::of(Curve::Affine, &[1.0, 0.0, u - x, 0.0, 1.0, v - y])),
            // A third point, a quarter turn from the second, keeps the image's shape.
            [[u0, v0, x0, y0], [u1, v1, x1, y1]] => {
                fit.add([x0 - (y1 - y0), y0 + (x1 - x0), 1.0], [u0 - v1 + v0, v0 + u1 - u0]);
            }
            _ => {}
        }
        Ok(Self::of(Curve::Affine, fit.solve(format, quirks)?.as_flattened()))
    }

    fn perspective_through(points: &[[f64; 4]], format: &Format, quirks: &Quirks) -> Result<Self> {
        let mut fit = Fit::new();
        for &[u, v, x, y] in points {
            fit.add([x, y, 1.0, 0.0, 0.0, 0.0, -x * u, -y * u], [u]);
            fit.add([0.0, 0.0, 0.0, x, y, 1.0, -x * v, -y * v], [v]);
        }
        let [c] = fit.solve(format, quirks)?;
        Ok(Self::of(Curve::Perspective, &c).with_ground_at(points[0][2], points[0][3]))
    }

    /// Notes which side of the horizon shows the image.
    fn with_ground_at(mut self, x: f64, y: f64) -> Self {
        self.c[8] = if self.c[6] * x + self.c[7] * y + 1.0 < 0.0 { -1.0 } else { 1.0 };
        self
    }

    fn turning(arguments: &[f64], centre: [f64; 2]) -> Option<Self> {
        let ([x, y], [sx, sy], degrees, [to_x, to_y]) = match *arguments {
            [angle] => (centre, [1.0; 2], angle, centre),
            [scale, angle] => (centre, [scale; 2], angle, centre),
            [x, y, angle] => ([x, y], [1.0; 2], angle, [x, y]),
            [x, y, scale, angle] => ([x, y], [scale; 2], angle, [x, y]),
            [x, y, sx, sy, angle] => ([x, y], [sx, sy], angle, [x, y]),
            [x, y, scale, angle, to_x, to_y] => ([x, y], [scale; 2], angle, [to_x, to_y]),
            [x, y, sx, sy, angle, to_x, to_y] => ([x, y], [sx, sy], angle, [to_x, to_y]),
            _ => return None,
        };
        let (sine, cosine) = (PI * degrees / 180.0).sin_cos();
        let [a, b, d, e] = [cosine / sx, sine / sx, -sine / sy, cosine / sy];
        let c = [a, b, x - to_x * a - to_y * b, d, e, y - to_x * d - to_y * e];
        (sx.abs().min(sy.abs()) >= EPSILON).then(|| Self::of(Curve::Affine, &c))
    }

    fn barrel(curve: Curve, arguments: &[f64], input: &Shape, centre: [f64; 2]) -> Option<Self> {
        let (cubics, centre) = match arguments.len() {
            3 | 4 | 8 => (arguments, centre),
            5 | 6 | 10 => arguments.split_last_chunk().map(|(cubics, centre)| (cubics, *centre))?,
            _ => return None,
        };
        // The arguments are for a radius of 1 at the nearest edge.
        let unit = 2.0 / input.width.min(input.height) as f64;
        let cubed = unit.powf(std::hint::black_box(3.0));
        let [a, b, c] = [cubics[0], cubics[1], cubics[2]];
        let across =
            [a * cubed, b * (unit * unit), c * unit, cubics.get(3).copied().unwrap_or(1.0 - a - b - c)];
        let down = match *cubics {
            [_, _, _, _, a, b, c, d] => [a * cubed, b * unit * unit, c * unit, d],
            _ => across,
        };
        Some(Self::of(curve, &[&across[..], &down, &centre].concat()))
    }

    /// For an affine or a perspective map.
    fn inverse(&self, format: &Format) -> Self {
        let [a, b, c, d, e, f, g, h, ..] = self.c;
        let scale = format.reciprocal(a * e - b * d);
        let terms: &[f64] = match self.curve {
            Curve::Affine => &[e, -b, b * f - c * e, -d, a, c * d - a * f],
            _ => &[
                e - h * f,
                h * c - b,
                b * f - e * c,
                g * f - d,
                a - g * c,
                d * c - a * f,
                d * h - g * e,
                g * b - a * h,
            ],
        };
        Self::of(self.curve, &terms.iter().map(|term| scale * term).collect::<Vec<_>>())
    }

    /// The viewport before any setting changes it. With `best_fit` it holds the whole source, unless the map is a
    /// barrel.
    pub fn viewport(&self, input: &Shape, page: (f64, f64), best_fit: bool) -> Result<Viewport> {
        let same = Viewport {
            size: (input.width, input.height),
            corner: (0, 0),
            pixel_side: 1.0,
            shift: (0.0, 0.0),
        };
        if !best_fit || !matches!(self.curve, Curve::Affine | Curve::Perspective) {
            return Ok(same);
        }
        let (f, (right, bottom)) = (self.inverse(&input.format).c, (input.width as f64, input.height as f64));
        let corners = [(0.0, 0.0), (right, 0.0), (0.0, bottom), (right, bottom)].map(|(x, y)| {
            let (x, y) = (page.0 + x, page.1 + y);
            let scale = input.format.reciprocal(f[6] * x + f[7] * y + 1.0);
            [scale * (f[0] * x + f[1] * y + f[2]), scale * (f[3] * x + f[4] * y + f[5])]
        });
        let span = |axis: usize| {
            let places = corners.map(|corner| corner[axis]);
            let start = (places.into_iter().fold(f64::INFINITY, f64::min) - 0.5).floor();
            let length = (places.into_iter().fold(f64::NEG_INFINITY, f64::max) - start + 0.5).ceil();
            let is_near = places.iter().all(|place| place.abs() <= MAX_SIDE as f64);
            decline_if(!is_near, Reason::ResultTooFarOut).map(|()| (start as isize, length as usize))
        };
        let ((x, width), (y, height)) = (span(0)?, span(1)?);
        Ok(Viewport { size: (width, height), corner: (x, y), shift: page, ..same })
    }
}

impl Viewport {
    /// With so many times the pixels along each side: `distort:scale`.
    pub fn magnified(self, factor: f64) -> Result<Self> {
        decline_if(!(0.1..=MAX_SIDE as f64).contains(&factor), Reason::DistortScaleOutOfRange)?;
        let scaled = |value: f64| factor * value + 0.5;
        let size = (scaled(self.size.0 as f64) as usize, scaled(self.size.1 as f64) as usize);
        let corner = (scaled(self.corner.0 as f64) as isize, scaled(self.corner.1 as f64) as isize);
        Ok(Self { size, corner, pixel_side: 1.0 / factor, ..self })
    }
}
