//! `DespeckleImage`: Crimmins' hulls along four directions, on each sample alone.

use super::strips::{self, HULL_REACH, HULL_RING, SEGMENT, Strips, widened};
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use base::release::Quirks;
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Each direction, and how many rows above and below its result the later ones read.
const DIRECTIONS: [([i32; 2], usize); 4] = [([0, 1], 12), ([1, 0], 12), ([1, 1], 6), ([-1, 1], 0)];

/// The rows that a worker keeps: one of zeros, the image's ring, and three for each of the 16 hulls.
const RING_ROWS: usize = 1 + HULL_RING + 3 * 16;

/// This changes the samples of `shape.format.update`. Everything outside the image counts as zero.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Despeckle {
    pub shape: Shape,
    pub quirks: Quirks,
}

impl Despeckle {
    /// The kernels' `Hulls`.
    fn settings(&self) -> [u32; 2] {
        [self.shape.format.update, self.quirks.despeckle_truncates.into()]
    }

    /// One launch for each direction, in which a work-item walks a segment of one line.
    fn record_lines(&self, band: &Band<'_>) {
        let Shape { width, height, format } = self.shape;
        let widest = widened(&band.rows, DIRECTIONS[0].1, height);
        let between = [band.scratch_image(&self.shape, &widest), band.scratch_image(&self.shape, &widest)];
        let original = &band.sources[0];
        let surfaces = [original, &between[0], &between[1], &between[0], &band.target];
        for (pass, (direction, margin)) in DIRECTIONS.into_iter().enumerate() {
            let rows = widened(&band.rows, margin, height);
            let (columns, lines) = match direction {
                [_, 0] => (width.div_ceil(SEGMENT), rows.len()),
                [0, _] => (width, rows.len().div_ceil(SEGMENT)),
                _ => (width + SEGMENT - 1, rows.len().div_ceil(SEGMENT)),
            };
            let (from, to) = (surfaces[pass], surfaces[pass + 1]);
            band.launch(
                c"despeckle_lines",
                strips::grid(band, columns * format.channels, lines),
                &[original, from, to, &rows, &self.settings(), &direction, &(pass as i32)],
            );
        }
    }
}

impl Operation for Despeckle {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    fn program(&self) -> Program {
        strips::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let format = &self.shape.format;
        let (host, cpu) = if format.sample == Sample::F32 { (120.0, 9.0) } else { (55.0, 3.5) };
        Cost::of(self.shape.pixels() * format.update.count_ones() as usize, host, 0.0, 0.04)
            + Cost::of(self.shape.samples(), 0.0, cpu, 0.0)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        if band.device.schedule == Schedule::Gpu {
            return self.record_lines(band);
        }
        let strips = Strips::new(band, &self.shape, HULL_REACH, RING_ROWS);
        band.launch(
            c"despeckle_strips",
            strips.workers,
            &[&band.sources[0], &band.target, &band.rows, &self.settings(), &strips],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        widened(&rows, HULL_REACH, self.shape.height)
    }

    fn least_band_rows(&self) -> usize {
        4 * HULL_REACH
    }

    /// The kernels are exact without doubles.
    fn tolerates_fast(&self) -> bool {
        true
    }
}
