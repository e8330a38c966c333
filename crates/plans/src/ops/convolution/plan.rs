//! The plan: a list of passes, each on the stored result of the one before.

use super::matrix::Matrix;
use super::pass::Pass;
use super::pass_group::PassGroup;
use super::{rows, tiles};
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Extend, Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Reason, Result, decline_if, ensure};
use base::limits::{MAX_KERNEL_ENTRIES, MAX_PASSES};
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Unsharp masking's small kernel is part of this program, so that the rest need not be compiled again for it.
const TEXTS: &[&str] = &[
    rows::FOR_KERNELS,
    tiles::FOR_KERNELS,
    kernel!("shared/vector.cl"),
    kernel!("convolution/convolve.cl"),
    kernel!("convolution/convolve_dense.cl"),
    kernel!("convolution/convolve_rows.cl"),
    kernel!("convolution/unsharp.cl"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Convolution {
    shape: Shape,
    border: Border,
    passes: Vec<Pass>,
    /// The kernel whose factors the two passes are, if they carry unrounded sums between them.
    whole: Option<Pass>,
    /// Whether the host would run `MotionBlurImage`, whose loop is far slower. This changes only the cost.
    is_motion_blur: bool,
}

/// How often the host fetches each tap over the whole image, which is most of its time in motion and
/// rotational blur. ImageMagick 6, whose pixels are BGR, fetches once a pixel, and 7 once a sample.
pub(super) fn host_fetches(shape: &Shape) -> usize {
    shape.pixels() * if shape.format.bgr { 1 } else { shape.format.update.count_ones() as usize }
}

impl Convolution {
    pub fn new(shape: Shape, border: Border, passes: Vec<Pass>) -> Result<Self> {
        Self { shape, border, passes, whole: None, is_motion_blur: false }.validated()
    }

    /// One pass for each of `matrices`.
    pub fn of(shape: Shape, border: Border, matrices: &[Matrix]) -> Result<Self> {
        Self::new(shape, border, matrices.iter().map(Pass::from).collect())
    }

    /// `-blur`, with the weights of the newest ImageMagick 7.
    pub fn blur(shape: Shape, border: Border, radius: f64, sigma: f64) -> Result<Self> {
        Self::of(shape, border, &Matrix::blur(radius, sigma, &shape.format)?)
    }

    /// Convolves with one Gaussian kernel, as two passes if it has factors. A sum that falls on a rounding tie is done
    /// again with the whole kernel. Other separable kernels are not split, since most of their sums may be ties.
    pub fn gaussian(shape: Shape, border: Border, matrix: &Matrix, bias: f64) -> Result<Self> {
        let biased = |matrix: &Matrix| Pass { bias, ..Pass::from(matrix) };
        if let Some([row, column]) = matrix.factors() {
            let split = Self::new(shape, border, vec![Pass::from(&row), biased(&column)])?;
            if !split.has_long_reach() {
                return Ok(Self { whole: Some(biased(matrix)), ..split });
            }
        }
        Self::new(shape, border, vec![biased(matrix)])
    }

    pub(super) fn priced_as_motion_blur(self) -> Self {
        Self { is_motion_blur: true, ..self }
    }

    /// The pass across and the one down, if this is a blur of 3×3 whole samples, with repeated edges and with no bias or
    /// weighting by alpha.
    pub(super) fn smallest_blur(&self) -> Option<[&Pass; 2]> {
        let [across, down] = &self.passes[..] else { return None };
        let is_average = |pass: &Pass| {
            (pass.is_dense()
                && pass.count() == 3
                && pass.bias == 0.0
                && (pass.plain_factor - 1.0).abs() < 1e-6)
                && pass.weights.iter().all(|&weight| weight >= 0.0)
                && (pass.weights.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        let (Format { sample, weighted, .. }, border) = (self.shape.format, &self.border);
        let is_smallest = (sample != Sample::F32 && weighted == 0 && !self.carries())
            && [border.x, border.y] == [Extend::Edge; 2]
            && (across.height, across.left, down.width, down.above) == (1, 1, 1, 1)
            && is_average(across)
            && is_average(down);
        is_smallest.then_some([across, down])
    }

    /// Whether a pass is too large for the CPU schedule's ring.
    fn has_long_reach(&self) -> bool {
        self.passes.iter().any(|pass| rows::reaches_too_far(pass, &self.shape.format))
    }

    /// Whether the two passes carry unrounded sums between them, rather than a stored image.
    fn carries(&self) -> bool {
        self.whole.is_some()
    }

    fn uses_ring(&self, schedule: Schedule) -> bool {
        schedule == Schedule::Cpu && !self.has_long_reach()
    }

    fn rows_read(&self, pass: &Pass, rows: Range<usize>) -> Range<usize> {
        self.border.rows(rows, pass.above, pass.below(), self.shape.height)
    }

    /// The groups of passes in order, each with the rows that it must make for the last to make `rows`.
    fn groups(&self, schedule: Schedule, mut rows: Range<usize>) -> Vec<PassGroup<'_>> {
        let joins = self.carries() || self.uses_ring(schedule);
        let mut groups = Vec::new();
        let mut passes = self.passes.iter().rev().peekable();
        while let Some(pass) = passes.next() {
            let joined = passes.next_if(|before| joins && before.height == 1 && pass.width == 1);
            let (shape, border, whole) = (&self.shape, &self.border, self.whole.as_ref());
            groups.push(PassGroup { shape, border, joined, pass, whole, rows: rows.clone() });
            rows = self.rows_read(pass, rows);
        }
        groups.reverse();
        groups
    }
}

pub(in crate::ops) fn program(format: &Format, carries: bool, has_long_reach: bool) -> Program {
    Program::new("convolve", TEXTS, format)
        .fused_as(format)
        .define("CARRY", carries.into())
        .define("LONG_REACH", has_long_reach.into())
        .define_on_gpu("WEIGHTED", (format.weighted != 0).into())
}

impl Operation for Convolution {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        self.border.validate()?;
        let passes = &self.passes;
        decline_if(passes.is_empty() || passes.len() > MAX_PASSES, Reason::KernelCountOutOfRange)?;
        let entries = passes.iter().map(Pass::count).sum::<usize>();
        decline_if(entries > MAX_KERNEL_ENTRIES, Reason::KernelsTooLarge)?;
        passes.iter().chain(&self.whole).try_for_each(Pass::validate)?;
        let Some(whole) = &self.whole else { return Ok(()) };
        let are_factors = matches!(&passes[..], [across, down] if across.height == 1 && down.width == 1
            && (whole.left, whole.width) == (across.left, across.width)
            && (whole.above, whole.height) == (down.above, down.height));
        ensure(are_factors && !self.has_long_reach(), "the passes are not the factors of the whole kernel")
    }

    fn program(&self) -> Program {
        program(&self.shape.format, self.carries(), self.has_long_reach())
    }

    fn cost(&self) -> Cost {
        let taps: usize = self.passes.iter().map(Pass::count).sum();
        let host_taps = if self.carries() { self.passes.iter().map(Pass::count).product() } else { taps };
        let (samples, weighting) =
            (self.shape.samples(), if self.shape.format.weighted == 0 { 1.0 } else { 2.0 });
        let cpu_tap = if self.has_long_reach() { 0.6 } else { 0.055 * weighting };
        let cost = Cost::of(samples * self.passes.len(), 6.0, 0.5, 0.004)
            + Cost::of(samples, host_taps as f64, cpu_tap * taps as f64, 0.0004 * taps as f64);
        match self.is_motion_blur {
            true => Cost { host: host_fetches(&self.shape) as f64 * taps as f64 * 22.0, ..cost },
            false => cost,
        }
    }

    fn host_serial_share(&self) -> f64 {
        if self.is_motion_blur { 0.2 } else { 0.25 }
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let groups = self.groups(band.device.schedule, band.rows.clone());
        let mut input = band.sources[0];
        for (i, group) in groups.iter().enumerate() {
            let is_last = i + 1 == groups.len();
            let output = if is_last { band.target } else { band.scratch_image(&self.shape, &group.rows) };
            match self.uses_ring(band.device.schedule) {
                true => rows::record(group, band, (&input, &output)),
                false => tiles::record(group, band, (&input, &output)),
            }
            input = output;
        }
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.passes.iter().rev().fold(rows, |rows, pass| self.rows_read(pass, rows))
    }

    fn least_band_rows(&self) -> usize {
        self.passes.iter().map(|pass| pass.height).sum::<usize>() * 2
    }

    fn tolerates_fast(&self) -> bool {
        let format = &self.shape.format;
        // Float rounding is 1/256 of a step for each addition, and grows with the gain. Between
        // passes of whole numbers it can flip a rounding, which only a gain of one keeps to a step.
        let gain =
            |pass: &Pass| pass.weights.iter().map(|weight| weight.abs()).sum::<f64>() * pass.plain_factor;
        let rounds_twice = format.sample != Sample::F32 && self.passes.len() > 1 && !self.carries();
        let error: f64 =
            self.passes.iter().map(|pass| gain(pass).max(1.0) * (pass.count() as f64).sqrt()).sum();
        let steady = match (self.passes.len(), rounds_twice) {
            (1 | 2, false) => true,
            (2, true) => gain(&self.passes[1]) <= 1.0 + 1e-9 && format.weighted == 0,
            _ => false,
        };
        // With alpha, negative weights or a bias make the division by coverage ill-conditioned.
        let tame = |pass: &Pass| pass.bias == 0.0 && pass.weights.iter().all(|&weight| weight >= 0.0);
        let total_gain: f64 = self.passes.iter().map(|pass| gain(pass).max(1.0)).product();
        steady && error * total_gain <= 128.0 && (format.weighted == 0 || self.passes.iter().all(tame))
    }
}
