//! Fitting a map to control points by least squares. The last bits of the result decide which weight a tap gets,
//! so the equations are solved with the host's own roundings.

use crate::image::Format;
use base::error::{Reason, Result};
use base::release::Quirks;
use rustc_apfloat::ieee::{self, Double};
use rustc_apfloat::{Float, FloatConvert};

/// C's `long double`.
#[cfg(target_arch = "x86_64")]
type LongDouble = ieee::X87DoubleExtended;
#[cfg(not(target_arch = "x86_64"))]
type LongDouble = ieee::Quad;

/// The normal equations for `N` unknowns, with `SIDES` right sides that share one matrix.
pub(super) struct Fit<const N: usize, const SIDES: usize> {
    matrix: [[f64; N]; N],
    sides: [[f64; N]; SIDES],
}

impl<const N: usize, const SIDES: usize> Fit<N, SIDES> {
    pub fn new() -> Self {
        Self { matrix: [[0.0; N]; N], sides: [[0.0; N]; SIDES] }
    }

    /// Asks that the unknowns of each side, times `terms`, add up to that side's result.
    pub fn add(&mut self, terms: [f64; N], results: [f64; SIDES]) {
        let factors = terms.iter().chain(&results);
        for (row, factor) in self.matrix.iter_mut().chain(&mut self.sides).zip(factors) {
            row.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
    }

    /// The unknowns of each side.
    pub fn solve(self, format: &Format, quirks: &Quirks) -> Result<[[f64; N]; SIDES]> {
        match quirks.fits_in_long_double {
            true => self.eliminate::<LongDouble>(None),
            false => self.eliminate::<Double>(Some(format)),
        }
    }

    /// Gauss-Jordan elimination with full pivoting, on a matrix of `T`. With `old_release`, it has the habits of the
    /// releases that work in double: the last of equal pivots wins, rows are exchanged by sums, and the reciprocal
    /// is guarded.
    fn eliminate<T>(self, old_release: Option<&Format>) -> Result<[[f64; N]; SIDES]>
    where
        T: Float + FloatConvert<Double>,
        Double: FloatConvert<T>,
    {
        let wide = |value: f64| -> T { Double::from_bits(value.to_bits().into()).convert(&mut false).value };
        let narrow = |value: T| {
            let double: Double = value.convert(&mut false).value;
            f64::from_bits(double.to_bits() as u64)
        };
        let exchanged = |p: T, q: T| match old_release {
            Some(_) if p != q => {
                let sum = (p + q).value;
                ((sum - (sum - q).value).value, (sum - q).value)
            }
            _ => (q, p),
        };
        let (mut matrix, mut sides) = (self.matrix.map(|row| row.map(wide)), self.sides);
        let mut is_used = [false; N];
        for _ in 0..N {
            let free = || (0..N).filter(|&i| !is_used[i]);
            let (mut largest, mut place) = (T::ZERO, None);
            for (row, column) in free().flat_map(|row| free().map(move |column| (row, column))) {
                let size = matrix[row][column].abs();
                if size > largest || (size == largest && old_release.is_some()) {
                    (largest, place) = (size, Some((row, column)));
                }
            }
            let unsolvable = Reason::ControlPointsDegenerate;
            let (row, pivot) = place.ok_or(unsolvable)?;
            is_used[pivot] = true;
            let pairs: [_; N] = std::array::from_fn(|k| exchanged(matrix[row][k], matrix[pivot][k]));
            (matrix[row], matrix[pivot]) = (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1));
            for side in &mut sides {
                let pair = exchanged(wide(side[row]), wide(side[pivot]));
                (side[row], side[pivot]) = (narrow(pair.0), narrow(pair.1));
            }
            let divisor = Some(matrix[pivot][pivot]).filter(|value| !value.is_zero()).ok_or(unsolvable)?;
            let scale = old_release
                .map_or((wide(1.0) / divisor).value, |format| wide(format.reciprocal(narrow(divisor))));
            matrix[pivot] = matrix[pivot].map(|entry| (entry * scale).value);
            sides.iter_mut().for_each(|side| side[pivot] *= narrow(scale));
            for other in (0..N).filter(|&other| other != pivot) {
                let (factor, lead) = (matrix[other][pivot], matrix[pivot]);
                let pairs = matrix[other].iter_mut().zip(lead);
                pairs.for_each(|(entry, lead)| *entry = (*entry - (factor * lead).value).value);
                sides.iter_mut().for_each(|side| side[other] -= narrow((factor * wide(side[pivot])).value));
            }
        }
        Ok(sides)
    }
}
