//! `AdaptiveThresholdImage`: a sample becomes white if it is above its window's mean plus a bias, and otherwise black.

use super::neighbourhood::Window;
use super::planes::{self, RUN_CELLS};
use crate::argument::{Arg, Real, Surface};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Result, finite};
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

kernel_constants! {
    /// The rows whose pixels one work-item turns into a piece of a line.
    const TURNED_ROWS: usize = 8;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalThreshold {
    pub shape: Shape,
    pub window: Window,
    pub bias: f64,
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
        let texts = [planes::FOR_KERNELS, FOR_KERNELS, kernel!("runs.cl"), kernel!("local_threshold.cl")];
        Program::new("local-threshold", &texts, &self.shape.format)
    }

    fn cost(&self) -> Cost {
        let height = self.window.height as f64;
        Cost::of(self.shape.samples(), 8.0 + 2.0 * height, 2.0 + 0.07 * height, 0.02 + 0.004 * height)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (Window { width, height, left, top, border }, format) = (self.window, &self.shape.format);
        let (rows, lines) = (band.rows.len() + height - 1, self.shape.width + width - 1);
        let stride = (((rows * format.channels).div_ceil(RUN_CELLS) + 1) | 1) * RUN_CELLS;
        let memory = band.scratch(lines * stride * format.sample.bytes());
        let turned = Surface { memory, first_row: 0, stride, width: rows, height: lines };
        let corner = [-(left as i32), band.rows.start as i32 - top as i32];
        let grid = Grid::Each(lines, rows.div_ceil(TURNED_ROWS));
        band.launch(c"turn_band", grid, &[&band.sources[0], &turned, &corner, &border]);
        let window = [width, height, left, top].map(|number| number as i32);
        let grid = match band.device.schedule {
            Schedule::Cpu => Grid::Workers(band.device.workers),
            Schedule::Gpu => {
                let size = band.device.largest_group.min(32);
                Grid::Groups {
                    count: [(band.rows.len() * format.channels).div_ceil(size), 1],
                    size: [size, 1],
                }
            }
        };
        let arguments: [&dyn Arg; 6] = [&turned, &band.target, &band.rows, format, &window, &Real(self.bias)];
        band.launch(c"threshold_rows", grid, &arguments);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window.least_band_rows()
    }

    fn least_staged_rows(&self) -> usize {
        self.least_band_rows().max(768)
    }
}
