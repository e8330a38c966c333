//! Despeckle: Crimmins' hull steps along four directions, on each sample alone.

use super::strips::{self, Strips, widened};
use crate::engine::{Band, Cost, Grid, Operation, Program};
use crate::error::Result;
use crate::image::{Sample, Shape};
use crate::settings::Schedule;
use std::ops::Range;

/// Each direction, and how many rows above and below its result the later ones read.
const DIRECTIONS: [([i32; 2], usize); 4] = [([0, 1], 12), ([1, 0], 12), ([1, 1], 6), ([-1, 1], 0)];

/// As in `kernels/despeckle.cl`.
const REACH: usize = 18;
const RING_ROWS: usize = 1 + 32 + 3 * 16;
const SEGMENT: usize = 32;

pub struct Despeckle {
    shape: Shape,
    truncates: bool,
}

impl Despeckle {
    /// Changes the samples of `shape.format.update`. Everything outside the image is zero.
    pub fn new(shape: Shape) -> Result<Self> {
        Ok(Self { shape, truncates: false })
    }

    /// Drops the fractions of float samples first, and compares in float, as ImageMagick 6 does.
    pub fn truncating(self) -> Self {
        Self { truncates: true, ..self }
    }

    /// The kernels' `Hulls`.
    fn settings(&self) -> [u32; 2] {
        [self.shape.format.update, self.truncates.into()]
    }

    /// One launch for each direction, in which a work-item walks a segment of one line.
    fn enqueue_lines(&self, band: &Band<'_>) -> Result<()> {
        let Shape { width, height, format } = self.shape;
        let widest = widened(&band.rows, DIRECTIONS[0].1, height);
        let between = [band.scratch_image(&self.shape, &widest)?, band.scratch_image(&self.shape, &widest)?];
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
            )?;
        }
        Ok(())
    }
}

impl Operation for Despeckle {
    fn output(&self) -> Shape {
        self.shape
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

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        if band.schedule() == Schedule::Gpu {
            return self.enqueue_lines(band);
        }
        let strips = Strips::new(band, &self.shape, REACH, RING_ROWS)?;
        band.launch(
            c"despeckle_strips",
            Grid::Workers(strips.workers),
            &[&band.sources[0], &band.target, &band.rows, &self.settings(), &strips],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        widened(&rows, REACH, self.shape.height)
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        match schedule {
            Schedule::Cpu => 0,
            Schedule::Gpu => {
                2 * widened(&rows, DIRECTIONS[0].1, self.shape.height).len() * self.shape.row_bytes()
            }
        }
    }

    fn least_band_rows(&self) -> usize {
        4 * REACH
    }

    /// The kernels are exact without doubles.
    fn tolerates_fast(&self) -> bool {
        true
    }
}
