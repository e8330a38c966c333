//! The statistics that come from a window's sum and its sum of squares.

use super::neighbourhood::Window;
use super::planes::{Planes, after_runs};
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

kernel_enum! {
    pub enum Moment {
        Mean,
        RootMeanSquare,
        StandardDeviation,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moments {
    shape: Shape,
    moment: Moment,
    window: Window,
    quirks: Quirks,
    #[serde(skip)]
    planes: OnceLock<Planes>,
}

impl Moments {
    pub fn new(shape: Shape, moment: Moment, window: Window, quirks: Quirks) -> Result<Self> {
        Self { shape, moment, window, quirks, planes: OnceLock::new() }.validated()
    }

    /// Sums of whole numbers are exact in any order. Sums of fractions may differ in their last bit, which a float does
    /// not hold. But in a flat area a standard deviation consists only of those last bits, so it is summed in the
    /// host's order.
    fn planes(&self) -> &Planes {
        let has_fractions = self.shape.format.sample == Sample::F32 && !self.quirks.statistics_take_keys;
        self.planes.get_or_init(|| match self.moment {
            Moment::StandardDeviation if has_fractions => Planes::direct(self.shape, &self.window.into()),
            _ => Planes::new(self.shape, &self.window.into()),
        })
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let own = [
        Moment::FOR_KERNELS,
        "#define CELL REAL\n",
        kernel!("morphology/planes.cl"),
        kernel!("morphology/sums.cl"),
    ];
    Program::for_any_channels("sums", &after_runs(&own), format)
}

impl Operation for Moments {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        if self.quirks.statistics_take_keys {
            super::check_keys(&self.shape.format)?;
        }
        self.window.validate()
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let area = self.window.area() as f64;
        let host = if self.quirks.statistics_take_keys { 20.0 * area } else { 15.0 + 2.0 * area };
        let traffic =
            self.planes().traffic() * if self.moment == Moment::StandardDeviation { 2.0 } else { 1.0 };
        Cost::of(self.shape.samples(), host, 0.8 + 0.07 * traffic, 0.01 + 0.001 * traffic)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let takes_keys = self.quirks.statistics_take_keys;
        let half_step = super::half_step(&self.shape.format, &self.quirks);
        let sums = |of_squares: bool| {
            let conversion: [u32; 4] = [of_squares.into(), takes_keys.into(), half_step.to_bits(), 0];
            self.planes().record(band, band.real_bytes(), &conversion)
        };
        let first = sums(self.moment != Moment::Mean);
        let second = if self.moment == Moment::StandardDeviation { sums(false) } else { first };
        let choices: [i32; 4] = [self.moment as i32, takes_keys.into(), self.window.area() as i32, 0];
        self.planes().finish(band, c"moments", &first, &[&second, &choices]);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window.least_band_rows()
    }
}
