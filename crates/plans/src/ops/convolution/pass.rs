//! One weighted sum over an image, as a list of taps.

use super::matrix::Matrix;
use crate::raw;
use base::limits::{MAX_KERNEL_ENTRIES, MAX_KERNEL_SIDE};
use serde::{Deserialize, Serialize};

use crate::argument::{Arg, Arguments, Memory};
use crate::band::Band;
use base::error::{Result, ensure, finite};

/// Each output is `factor * (bias + sum of weight * pixel)`, with alpha weighting where it applies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    /// Positions from the top left corner of the taps' reach, in the host's order of addition.
    #[serde(with = "raw")]
    pub(super) at: Vec<[i32; 2]>,
    #[serde(with = "raw")]
    pub(super) weights: Vec<f64>,
    /// The reach around the output pixel, which it always includes.
    pub(super) left: usize,
    pub(super) above: usize,
    pub(super) width: usize,
    pub(super) height: usize,
    pub bias: f64,
    pub plain_factor: f64,
    pub weighted_factor: f64,
}

impl Pass {
    /// Taps as `(dx, dy, weight)`, in the order in which they are added.
    pub fn from_taps(taps: &[(i32, i32, f64)]) -> Self {
        let span = |axis: fn(&(i32, i32, f64)) -> i32| {
            let (low, high) = taps.iter().map(axis).fold((0, 0), |(low, high), d| (d.min(low), d.max(high)));
            (-low, (high - low + 1) as usize)
        };
        let ((left, width), (above, height)) = (span(|tap| tap.0), span(|tap| tap.1));
        Self {
            at: taps.iter().map(|tap| [tap.0 + left, tap.1 + above]).collect(),
            weights: taps.iter().map(|tap| tap.2).collect(),
            left: left as usize,
            above: above as usize,
            width,
            height,
            bias: 0.0,
            plain_factor: 1.0,
            weighted_factor: 1.0,
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        finite("bias", self.bias)?;
        let Self { left, above, width, height, .. } = *self;
        let is_around = left < width && above < height && width.max(height) < 2 * MAX_KERNEL_SIDE;
        let is_within = |&[x, y]: &[i32; 2]| (x as usize) < width && (y as usize) < height;
        ensure(is_around && self.at.iter().all(is_within), "a tap lies outside its pass's reach")?;
        let is_paired = self.at.len() == self.count() && self.count() <= MAX_KERNEL_ENTRIES;
        ensure(is_paired, "there is not one position for each weight")
    }

    pub fn count(&self) -> usize {
        self.weights.len()
    }

    /// Whether the taps fill their reach, row by row.
    pub(super) fn is_dense(&self) -> bool {
        let in_place =
            |(i, at): (usize, &[i32; 2])| *at == [(i % self.width) as i32, (i / self.width) as i32];
        self.count() == self.width * self.height && self.at.iter().enumerate().all(in_place)
    }

    pub(super) fn below(&self) -> usize {
        self.height - 1 - self.above
    }

    pub(super) fn upload<'a>(&'a self, band: &Band<'a>) -> Taps<'a> {
        Taps { list: Some((band.table(&self.at), self.count())), ..self.upload_dense(band) }
    }

    /// Uploads only the weights, for a kernel that needs no positions.
    pub(super) fn upload_dense<'a>(&'a self, band: &Band<'a>) -> Taps<'a> {
        Taps { pass: self, list: None, weights: band.reals(&self.weights) }
    }
}

impl From<&Matrix> for Pass {
    fn from(matrix: &Matrix) -> Self {
        let tap = |(i, &weight): (usize, &f64)| {
            let (u, v) = (i % matrix.width, i / matrix.width);
            (matrix.origin.0 as i32 - u as i32, matrix.origin.1 as i32 - v as i32, weight)
        };
        let taps = matrix.values.iter().enumerate().rev().map(tap).filter(|tap| !tap.2.is_nan());
        Self::from_taps(&taps.collect::<Vec<_>>())
    }
}

/// The kernels' `TAPS` arguments, or without a list their `DENSE_TAPS`.
#[derive(Clone, Copy)]
pub(super) struct Taps<'a> {
    pass: &'a Pass,
    /// The positions, and how many there are.
    list: Option<(Memory, usize)>,
    weights: Memory,
}

impl Taps<'_> {
    /// The same arguments with no taps, for a kernel's parameter whose pass is not needed.
    pub fn emptied(self) -> Self {
        Self { list: self.list.map(|(at, _)| (at, 0)), ..self }
    }
}

impl Arg for Taps<'_> {
    fn set(&self, arguments: &mut Arguments) {
        let Pass { left, above, width, height, bias, plain_factor, weighted_factor, .. } = *self.pass;
        if let Some((at, count)) = &self.list {
            at.set(arguments);
            arguments.value(&[*count as i32]);
        }
        self.weights.set(arguments);
        arguments.value(&[left, above, width, height].map(|n| n as i32));
        arguments.reals(&[bias, plain_factor, weighted_factor, 0.0])
    }
}
