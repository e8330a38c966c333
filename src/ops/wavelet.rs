//! Wavelet denoise: five levels of the à trous hat transform in float, with soft thresholds.

use super::strips::{self, Strips, widened};
use crate::engine::{Band, Cost, Grid, Operation, Program, Surface};
use crate::error::{Result, decline_if, finite};
use crate::image::{Channels, Format, Sample, Shape};
use crate::limits::MAX_WAVELET_PARAMETER;
use crate::settings::Schedule;
use std::ops::Range;

/// The share of the threshold that applies at each level.
const NOISE: [f64; 5] = [0.8002, 0.2735, 0.1202, 0.0585, 0.0291];

/// As in `kernels/wavelet.cl`.
const RING_ROWS: usize = 67 + 36 + 32 + 1;
const RUN: usize = 8;

/// Where ImageMagick's releases round differently. The default is the newest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dialect {
    /// Details shrink in double, as before 7.1.1-16.
    pub shrinks_in_double: bool,
    /// The noise levels are doubles, the last sum is a float, and black is denoised too.
    pub version6: bool,
}

pub struct Wavelet {
    shape: Shape,
    update: Channels,
    /// For each level: the largest detail that is noise, what a larger one loses, and the softness.
    terms: Vec<f64>,
    dialect: Dialect,
}

impl Wavelet {
    /// Denoises gray, or the first three colours, whatever `format.update` says. `threshold` is in
    /// the samples' own units. A level is left out if its spacing reaches across the image.
    pub fn new(shape: Shape, threshold: f64, softness: f64) -> Result<Self> {
        Self::in_dialect(shape, threshold, softness, Dialect::default())
    }

    pub fn in_dialect(shape: Shape, threshold: f64, softness: f64, dialect: Dialect) -> Result<Self> {
        let largest = finite("threshold", threshold)?.abs().max(finite("softness", softness)?.abs());
        decline_if(largest > MAX_WAVELET_PARAMETER, "the threshold or the softness is too large")?;
        let stored = |value: f64, double: bool| if double { value } else { f64::from(value as f32) };
        let level = |&noise: &f64| {
            let limit = threshold * stored(noise, dialect.version6);
            let [loss, softness] =
                [limit - softness * limit, softness].map(|term| stored(term, dialect.shrinks_in_double));
            [float_at_most(limit).into(), loss, softness]
        };
        let side = shape.width.min(shape.height);
        let levels = (0..NOISE.len()).filter(|level| 1 << level < side).count();
        let update = match shape.format.colours {
            _ if levels == 0 => 0,
            1 | 2 => 1,
            4 if dialect.version6 => 0b1111,
            _ => 0b111,
        };
        let terms = NOISE[..levels.max(1)].iter().flat_map(level).collect();
        Ok(Self { shape, update, terms, dialect })
    }

    fn levels(&self) -> usize {
        self.terms.len() / 3
    }

    /// How far the levels from `first` on read, together.
    fn reach(&self, first: usize) -> usize {
        (1 << self.levels()) - (1 << first)
    }

    /// The kernels' `Levels`.
    fn settings(&self) -> [u32; 4] {
        let Dialect { shrinks_in_double, version6 } = self.dialect;
        [self.update, self.levels() as u32, shrinks_in_double.into(), version6.into()]
    }

    fn floats(&self) -> Shape {
        Shape { format: Format { sample: Sample::F32, ..self.shape.format }, ..self.shape }
    }

    /// One launch for each level, in which a work-item makes a run of samples a spacing apart.
    fn enqueue_levels<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let Shape { width, height, format } = self.shape;
        let widest = widened(&band.rows, self.reach(1), height);
        let plane = |rows| band.scratch_image(&self.floats(), rows);
        let smooth: [Surface; 2] = [plane(&widest)?, plane(&widest)?];
        let (details, terms, settings) = (plane(&band.rows)?, band.reals(&self.terms)?, self.settings());
        let (source, target) = (&band.sources[0], &band.target);
        for level in 0..self.levels() {
            let rows = widened(&band.rows, self.reach(level + 1), height);
            let runs = rows.len().div_ceil(RUN << level) << level;
            let (fine, coarse, level) = (&smooth[1 - level % 2], &smooth[level % 2], level as i32);
            band.launch(
                c"wavelet_level",
                strips::grid(band, width * format.channels, runs),
                &[source, target, fine, coarse, &details, &band.rows, &rows, &terms, &settings, &level],
            )?;
        }
        Ok(())
    }
}

/// A float exceeds `value` exactly when it exceeds this.
fn float_at_most(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) > value { nearest.next_down() } else { nearest }
}

impl Operation for Wavelet {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        strips::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels() * self.update.count_ones() as usize, 50.0, 0.0, 0.04)
            + Cost::of(self.shape.samples(), 0.0, if self.dialect.shrinks_in_double { 6.0 } else { 4.2 }, 0.0)
    }

    fn host_serial_share(&self) -> f64 {
        0.6
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        if band.schedule() == Schedule::Gpu {
            return self.enqueue_levels(band);
        }
        let strips = Strips::new(band, &self.shape, self.reach(0), RING_ROWS)?;
        band.launch(
            c"wavelet_strips",
            Grid::Workers(strips.workers),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &band.reals(&self.terms)?,
                &self.settings(),
                &strips,
            ],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        widened(&rows, self.reach(0), self.shape.height)
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        let widest = widened(&rows, self.reach(1), self.shape.height);
        match schedule {
            Schedule::Cpu => 0,
            Schedule::Gpu => (2 * widest.len() + rows.len()) * self.floats().row_bytes(),
        }
    }

    fn least_band_rows(&self) -> usize {
        4 * self.reach(0)
    }

    /// The planes are floats anyway. A softness past 1 magnifies the rounding of the terms.
    fn tolerates_fast(&self) -> bool {
        self.terms[0] >= 0.0 && self.terms[2].abs() <= 1.0
    }
}
