//! The statistics that sort a window. They work on *keys*: samples that are rounded to whole numbers within the range.

use super::neighbourhood::Window;
use super::planes::{Planes, after_runs};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::Result;
use base::release::Quirks;
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

kernel_enum! {
    pub enum Rank {
        Median,
        /// The median, unless that is the least or the greatest key. Then it is the next one.
        Nonpeak,
        /// The commonest key.
        Mode,
    }
}

kernel_constants! {
    /// The counters of a sliding histogram: one for each key, for each 16 keys and for each 256.
    const HISTOGRAM_COUNTERS: usize = 69888;
}

/// The histograms that slide over a band at once on the GPU schedule.
const GPU_HISTOGRAMS: usize = 512;

/// The ways of finding a rank, from the one that suits the smallest windows.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// A network of comparisons for up to 9 keys, or up to 25.
    Network(usize),
    /// Finds the median's bits one after another, by counting the keys below a guess.
    Bits,
    /// Compares each key with each other, for the mode.
    Pairs,
    /// Slides a histogram along. At each pixel it adds one line of the window and takes one out.
    Histogram,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranks {
    shape: Shape,
    rank: Rank,
    window: Window,
    quirks: Quirks,
    #[serde(skip)]
    planes: OnceLock<Planes>,
}

impl Ranks {
    pub fn new(shape: Shape, rank: Rank, window: Window, quirks: Quirks) -> Result<Self> {
        Self { shape, rank, window, quirks, planes: OnceLock::new() }.validated()
    }

    fn planes(&self) -> &Planes {
        self.planes.get_or_init(|| Planes::direct(self.shape, &self.window.into()))
    }

    /// Chooses the quickest way. A single work-item slides each histogram, so on a GPU that pays only for much larger
    /// windows.
    fn way(&self, schedule: Schedule) -> Way {
        let (area, side) = (self.window.area(), self.window.width.min(self.window.height));
        match (self.rank, schedule) {
            (Rank::Mode, Schedule::Cpu) if area <= 49 => Way::Pairs,
            (Rank::Mode, Schedule::Gpu) if area <= 1024 => Way::Pairs,
            (Rank::Mode, _) => Way::Histogram,
            _ if area <= 9 => Way::Network(9),
            _ if area <= 25 => Way::Network(25),
            (_, Schedule::Cpu) if area <= 100 + 8 * side => Way::Bits,
            (_, Schedule::Gpu) if area <= (2000 + 150 * side).min(u16::MAX.into()) => Way::Bits,
            _ => Way::Histogram,
        }
    }

    /// The nanoseconds for one sample.
    fn time(&self, schedule: Schedule) -> f64 {
        let (area, side) = (self.window.area() as f64, self.window.width.min(self.window.height) as f64);
        let sliding = (30.0 + 3.0 * side) * if self.rank == Rank::Mode { 3.0 } else { 1.0 };
        let (cpu, gpu) = match self.way(schedule) {
            Way::Network(keys) => (0.6 + 0.06 * keys as f64, 0.01 + 0.001 * keys as f64),
            Way::Bits => (0.25 * area, 0.004 * area),
            Way::Pairs => (0.8 + 0.016 * area * area, 0.0003 * area * area),
            Way::Histogram => (sliding, 0.2 * sliding),
        };
        if schedule == Schedule::Cpu { cpu } else { gpu }
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let names = [FOR_KERNELS, Rank::FOR_KERNELS, "#define CELL ushort\n"];
    let files = [
        kernel!("morphology/planes.cl"),
        kernel!("morphology/ranks.cl"),
        kernel!("morphology/rank_histogram.cl"),
    ];
    Program::for_any_channels("ranks", &after_runs(&[names, files].concat()), format)
}

impl Operation for Ranks {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        super::check_keys(&self.shape.format).and(self.window.validate())
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let host = 25.0 * self.window.area() as f64;
        Cost::of(self.shape.samples(), host, self.time(Schedule::Cpu), self.time(Schedule::Gpu))
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (planes, rank) = (self.planes(), &(self.rank as i32));
        let keys = planes.record(band, size_of::<u16>(), &super::half_step(&self.shape.format, &self.quirks));
        let kernel = match self.way(band.device.schedule) {
            Way::Network(9) => c"median_of_9",
            Way::Network(_) => c"median_of_25",
            Way::Bits => c"median_by_bits",
            Way::Pairs => c"mode_by_pairs",
            Way::Histogram => {
                let each = HISTOGRAM_COUNTERS * size_of::<u32>();
                let (workers, counters) = match band.device.schedule {
                    Schedule::Cpu => band.workers(each),
                    Schedule::Gpu => {
                        let count = (band.rows.len() * self.shape.format.channels).min(GPU_HISTOGRAMS);
                        (Grid::Workers(count), band.scratch(count * each))
                    }
                };
                let size = [self.window.width as i32, self.window.height as i32];
                return planes.finish_on(
                    band,
                    c"rank_by_histogram",
                    workers,
                    &keys,
                    &[rank, &size, &counters],
                );
            }
        };
        planes.finish(band, kernel, &keys, &[rank]);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window.least_band_rows()
    }

    /// No kernel here has any float arithmetic.
    fn tolerates_fast(&self) -> bool {
        true
    }
}
