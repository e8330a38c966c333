//! One weighted sum over an image, as a list of taps.

use super::Matrix;
use crate::engine::{Arg, Arguments, Band, Memory};
use crate::error::Result;

/// Each output is `factor * (bias + sum of weight * pixel)`, with alpha weighting where it applies.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Positions from the top left corner of the taps' reach, in the host's order of addition.
    pub(super) at: Vec<[i32; 2]>,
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

    pub(super) fn upload<'a>(&'a self, band: &Band<'a>) -> Result<Taps<'a>> {
        Ok(Taps { list: Some((band.table(&self.at)?, self.count())), ..self.upload_dense(band)? })
    }

    /// For a kernel that needs no positions.
    pub(super) fn upload_dense<'a>(&'a self, band: &Band<'a>) -> Result<Taps<'a>> {
        Ok(Taps { pass: self, list: None, weights: band.reals(&self.weights)? })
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
#[derive(Clone)]
pub(super) struct Taps<'a> {
    pass: &'a Pass,
    /// The positions, and how many there are.
    list: Option<(Memory, usize)>,
    weights: Memory,
}

impl Taps<'_> {
    /// Stands in for a pass that is not there.
    pub fn emptied(self) -> Self {
        Self { list: self.list.map(|(at, _)| (at, 0)), ..self }
    }
}

impl Arg for Taps<'_> {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        let Pass { left, above, width, height, bias, plain_factor, weighted_factor, .. } = *self.pass;
        if let Some((at, count)) = &self.list {
            at.set(arguments)?;
            arguments.value(&[*count as i32])?;
        }
        self.weights.set(arguments)?;
        arguments.value(&[left, above, width, height].map(|n| n as i32))?;
        arguments.reals(&[bias, plain_factor, weighted_factor, 0.0])
    }
}
