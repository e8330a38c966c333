//! Convolution: a list of passes, each on the stored result of the one before.

pub mod matrix;
mod pass;
mod rows;
mod tiles;

pub use matrix::Matrix;
pub use pass::Pass;

use crate::engine::{Band, Cost, Operation, Program, Surface};
use crate::error::{Result, decline_if, finite};
use crate::image::{Border, Sample, Shape};
use crate::limits::{MAX_KERNEL_ENTRIES, MAX_PASSES};
use crate::settings::Schedule;
use std::ops::Range;

/// Unsharp masking's small kernel comes along, which spares it a compilation of all these.
const TEXTS: [&str; 5] = [
    include_str!("../../../kernels/vector.cl"),
    include_str!("../../../kernels/convolve.cl"),
    include_str!("../../../kernels/convolve_dense.cl"),
    include_str!("../../../kernels/convolve_rows.cl"),
    include_str!("../../../kernels/unsharp.cl"),
];

pub struct Convolution {
    shape: Shape,
    border: Border,
    passes: Vec<Pass>,
    /// The kernel whose factors the two passes are, if they carry unrounded sums between them.
    whole: Option<Pass>,
    /// Whether a pass is too large for the CPU schedule's ring.
    long_reach: bool,
}

/// What runs between two stored images.
#[derive(Clone, Copy)]
struct Step<'a> {
    /// A horizontal pass that feeds `pass`, a vertical one, directly.
    fused: Option<&'a Pass>,
    pass: &'a Pass,
}

impl Convolution {
    pub fn new(shape: Shape, border: Border, passes: Vec<Pass>) -> Result<Self> {
        decline_if(passes.is_empty() || passes.len() > MAX_PASSES, "there are no kernels, or too many")?;
        decline_if(
            passes.iter().map(Pass::count).sum::<usize>() > MAX_KERNEL_ENTRIES,
            "the kernels are too large",
        )?;
        passes.iter().try_for_each(|pass| finite("bias", pass.bias).map(drop))?;
        let long_reach = passes.iter().any(|pass| rows::reaches_too_far(pass, &shape.format));
        Ok(Self { shape, border, passes, whole: None, long_reach })
    }

    /// One Gaussian kernel, as two passes if it has factors. Sums that fall on a rounding tie are done
    /// again in one. Other separable kernels are not split, since most of their sums may be ties.
    pub fn gaussian(shape: Shape, border: Border, matrix: &Matrix, bias: f64) -> Result<Self> {
        let biased = |matrix: &Matrix| Pass { bias, ..Pass::from(matrix) };
        if let Some([row, column]) = matrix.factors() {
            let split = Self::new(shape, border, vec![Pass::from(&row), biased(&column)])?;
            if !split.long_reach {
                return Ok(Self { whole: Some(biased(matrix)), ..split });
            }
        }
        Self::new(shape, border, vec![biased(matrix)])
    }

    /// Enqueues the passes that make `rows` of `target` from `source`.
    pub fn enqueue_between<'a>(
        &'a self,
        band: &Band<'a>,
        source: &Surface,
        target: &Surface,
        rows: Range<usize>,
    ) -> Result<()> {
        let steps = self.steps(band.schedule(), rows);
        let mut input = source.clone();
        for (i, (step, rows)) in steps.iter().cloned().enumerate() {
            let output =
                if i + 1 == steps.len() { target.clone() } else { band.scratch_image(&self.shape, &rows)? };
            let ends = (&input, &output);
            match step.fused.zip(self.whole.as_ref()) {
                _ if self.uses_ring(band.schedule()) => rows::enqueue(self, step, band, ends, rows)?,
                Some((across, whole)) => {
                    tiles::enqueue_carried(self, [across, step.pass, whole], band, ends, rows)?
                }
                None => tiles::enqueue(self, step.pass, band, ends, rows)?,
            }
            input = output;
        }
        Ok(())
    }

    fn carries(&self) -> bool {
        self.whole.is_some()
    }

    fn uses_ring(&self, schedule: Schedule) -> bool {
        schedule == Schedule::Cpu && !self.long_reach
    }

    fn rows_read(&self, pass: &Pass, rows: Range<usize>) -> Range<usize> {
        self.border.rows(rows, pass.above, pass.below(), self.shape.height)
    }

    /// The steps in order, each with the rows that it must make for the last to make `rows`.
    fn steps(&self, schedule: Schedule, mut rows: Range<usize>) -> Vec<(Step<'_>, Range<usize>)> {
        let fuses = self.carries() || self.uses_ring(schedule);
        let mut steps = Vec::new();
        let mut passes = self.passes.iter().rev().peekable();
        while let Some(pass) = passes.next() {
            let fused = passes.next_if(|before| fuses && before.height == 1 && pass.width == 1);
            steps.push((Step { fused, pass }, rows.clone()));
            rows = self.rows_read(pass, rows);
        }
        steps.reverse();
        steps
    }
}

impl Operation for Convolution {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        Program::new("convolve", &TEXTS, &self.shape.format)
            .define("CARRY", self.carries().into())
            .define("LONG_REACH", self.long_reach.into())
            .define_on_gpu("WEIGHTED", (self.shape.format.weighted != 0).into())
    }

    fn cost(&self) -> Cost {
        let taps: usize = self.passes.iter().map(Pass::count).sum();
        let host_taps = if self.carries() { self.passes.iter().map(Pass::count).product() } else { taps };
        let (samples, weighting) =
            (self.shape.samples(), if self.shape.format.weighted == 0 { 1.0 } else { 2.0 });
        let cpu_tap = if self.long_reach { 0.6 } else { 0.055 * weighting };
        Cost::of(samples * self.passes.len(), 6.0, 0.5, 0.004)
            + Cost::of(samples, host_taps as f64, cpu_tap * taps as f64, 0.0004 * taps as f64)
    }

    fn host_serial_share(&self) -> f64 {
        0.25
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        self.enqueue_between(band, &band.sources[0], &band.target, band.rows.clone())
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.passes.iter().rev().fold(rows, |rows, pass| self.rows_read(pass, rows))
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        if self.carries() && schedule == Schedule::Gpu {
            return (rows.len() + self.passes[1].height - 1) * tiles::sums_stride(&self.shape) * 8;
        }
        let steps = self.steps(schedule, rows);
        steps.iter().rev().skip(1).map(|(_, rows)| rows.len() * self.shape.row_bytes()).sum()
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
