//! `WaveletDenoiseImage`: five levels of the à trous hat transform in float, with soft thresholds.

use super::strips::{self, DETAIL_RING, RUN, Strips, widened};
use crate::argument::Surface;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Channels, Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Reason, Result, decline_if, ensure, finite};
use base::limits::MAX_WAVELET_PARAMETER;
use base::release::Quirks;
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The share of the threshold that applies at each level.
const NOISE: [f64; 5] = [0.8002, 0.2735, 0.1202, 0.0585, 0.0291];

/// The rows that a worker keeps on the CPU schedule: the rings of the five levels' inputs and of their
/// row sums, the ring of details, and one row for the result.
const RING_ROWS: usize = 67 + 36 + DETAIL_RING + 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wavelet {
    shape: Shape,
    /// For each level: the largest detail that is noise, what a larger one loses, and the softness.
    terms: Vec<f64>,
    quirks: Quirks,
}

/// The number of levels whose spacing does not reach across the image.
fn possible_levels(shape: &Shape) -> usize {
    (0..NOISE.len()).filter(|level| 1 << level < shape.width.min(shape.height)).count()
}

impl Wavelet {
    /// Denoises gray, or the first three colours, whatever `format.update` says. `threshold` is in
    /// the samples' own units. A level is left out if its spacing reaches across the image.
    pub fn new(shape: Shape, threshold: f64, softness: f64, quirks: Quirks) -> Result<Self> {
        let largest = finite("threshold", threshold)?.abs().max(finite("softness", softness)?.abs());
        decline_if(largest > MAX_WAVELET_PARAMETER, Reason::ThresholdTooLarge)?;
        let stored = |value: f64, double: bool| if double { value } else { f64::from(value as f32) };
        let level = |&noise: &f64| {
            let limit = threshold * stored(noise, quirks.wavelet_noise_is_double);
            let [loss, softness] = [limit - softness * limit, softness]
                .map(|term| stored(term, quirks.wavelet_shrinks_in_double));
            [float_at_most(limit).into(), loss, softness]
        };
        let terms = NOISE[..possible_levels(&shape).max(1)].iter().flat_map(level).collect();
        Self { shape, terms, quirks }.validated()
    }

    /// The samples that change.
    fn update(&self) -> Channels {
        match self.shape.format.colours {
            _ if possible_levels(&self.shape) == 0 => 0,
            1 | 2 => 1,
            4 if self.quirks.wavelet_denoises_black => 0b1111,
            _ => 0b111,
        }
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
        let Quirks { wavelet_shrinks_in_double, wavelet_sums_in_float, .. } = self.quirks;
        [self.update(), self.levels() as u32, wavelet_shrinks_in_double.into(), wavelet_sums_in_float.into()]
    }

    fn floats(&self) -> Shape {
        Shape { format: Format { sample: Sample::F32, ..self.shape.format }, ..self.shape }
    }

    /// One launch for each level, in which a work-item makes a run of samples a spacing apart.
    fn record_levels<'a>(&'a self, band: &Band<'a>) {
        let Shape { width, height, format } = self.shape;
        let widest = widened(&band.rows, self.reach(1), height);
        let plane = |rows| band.scratch_image(&self.floats(), rows);
        let smooth: [Surface; 2] = [plane(&widest), plane(&widest)];
        let (details, terms, settings) = (plane(&band.rows), band.reals(&self.terms), self.settings());
        let (source, target) = (&band.sources[0], &band.target);
        for level in 0..self.levels() {
            let rows = widened(&band.rows, self.reach(level + 1), height);
            let runs = rows.len().div_ceil(RUN << level) << level;
            let (fine, coarse, level) = (&smooth[1 - level % 2], &smooth[level % 2], level as i32);
            band.launch(
                c"wavelet_level",
                strips::grid(band, width * format.channels, runs),
                &[source, target, fine, coarse, &details, &band.rows, &rows, &terms, &settings, &level],
            );
        }
    }
}

/// The greatest float that is at most `value`. Any float exceeds `value` exactly when it exceeds this one.
fn float_at_most(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) > value { nearest.next_down() } else { nearest }
}

impl Operation for Wavelet {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        ensure(
            self.terms.len() == 3 * possible_levels(&self.shape).max(1),
            "the levels do not suit the image",
        )
    }

    fn program(&self) -> Program {
        strips::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels() * self.update().count_ones() as usize, 50.0, 0.0, 0.04)
            + Cost::of(
                self.shape.samples(),
                0.0,
                if self.quirks.wavelet_shrinks_in_double { 6.0 } else { 4.2 },
                0.0,
            )
    }

    fn host_serial_share(&self) -> f64 {
        0.6
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        if band.device.schedule == Schedule::Gpu {
            return self.record_levels(band);
        }
        let strips = Strips::new(band, &self.shape, self.reach(0), RING_ROWS);
        band.launch(
            c"wavelet_strips",
            strips.workers,
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &band.reals(&self.terms),
                &self.settings(),
                &strips,
            ],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        widened(&rows, self.reach(0), self.shape.height)
    }

    fn least_band_rows(&self) -> usize {
        4 * self.reach(0)
    }

    /// The planes are floats anyway. A softness past 1 magnifies the rounding of the terms.
    fn tolerates_fast(&self) -> bool {
        self.terms[0] >= 0.0 && self.terms[2].abs() <= 1.0
    }
}
