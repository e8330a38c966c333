//! `AdaptiveThresholdImage`: a sample becomes white if it is above its window's mean plus a bias, and otherwise black.

use super::neighbourhood::Window;
use super::planes::{RUN_CELLS, after_runs};
use crate::argument::{Arg, Real, Surface};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, finite};
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalThreshold {
    pub shape: Shape,
    pub window: Window,
    pub bias: f64,
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let texts = after_runs(&[kernel!("morphology/local_threshold.cl")]);
    Program::new("local-threshold", &texts, format)
}

impl Operation for LocalThreshold {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        finite("bias", self.bias).and(self.window.validate())
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let height = self.window.height as f64;
        Cost::of(self.shape.samples(), 8.0 + 2.0 * height, 2.0 + 0.07 * height, 0.02 + 0.004 * height)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (Window { width, height, left, top, border }, format) = (self.window, &self.shape.format);
        let (source, target, bias) = (&band.sources[0], &band.target, &Real(self.bias));
        let (window, lines) =
            (&[width, height, left, top].map(|number| number as i32), self.shape.width + width - 1);
        if band.device.schedule == Schedule::Cpu {
            // A worker has two rows of sums, each with room for a last run to overhang.
            let pitch = ((lines + 1) * format.channels).next_multiple_of(RUN_CELLS) + RUN_CELLS;
            let (workers, sums) = band.workers(2 * pitch * band.real_bytes());
            let arguments: [&dyn Arg; 9] =
                [source, target, &band.rows, format, window, &border, bias, &sums, &(pitch as i32)];
            return band.launch(c"threshold_by_columns", workers, &arguments);
        }
        let rows = band.rows.len() + height - 1;
        let stride = (rows * format.channels).next_multiple_of(32);
        let memory = band.scratch(lines * stride * format.sample.bytes());
        let turned = Surface { memory, first_row: 0, stride, width: rows, height: lines };
        let corner = [-(left as i32), band.rows.start as i32 - top as i32];
        band.launch(c"turn_band", Grid::Each(rows, lines), &[source, &turned, &corner, &border]);
        let size = band.device.largest_group.min(32);
        let lanes =
            Grid::Groups { count: [(band.rows.len() * format.channels).div_ceil(size), 1], size: [size, 1] };
        band.launch(c"threshold_rows", lanes, &[&turned, target, &band.rows, format, window, bias]);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window.least_band_rows()
    }

    /// A row is walked from end to end, so a GPU takes as long for a few rows as for thousands.
    fn least_staged_rows(&self) -> usize {
        self.least_band_rows().max(8192)
    }
}
