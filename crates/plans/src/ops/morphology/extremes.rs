//! The least and the greatest sample in a neighbourhood: erosion, dilation, and the statistics that need only those.

use super::neighbourhood::{Neighbourhood, Window};
use super::planes::{MOST_DIRECT_TAPS, Planes, after_runs, repeated};
use crate::argument::Memory;
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Alpha, Format, Shape};
use crate::operation::{Operation, Repeats};
use crate::program::Program;
use base::error::{Reason, Result, decline_if};
use base::limits::MAX_ITERATIONS;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

kernel_enum! {
    pub enum Extreme {
        Erode,
        Dilate,
        Minimum,
        Maximum,
        /// The greatest minus the least.
        Gradient,
        /// The gradient divided by the sum of the greatest and the least.
        Contrast,
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let own = [
        Extreme::FOR_KERNELS,
        "#define CELL SAMPLE\n",
        kernel!("morphology/planes.cl"),
        kernel!("morphology/extremes.cl"),
        kernel!("morphology/difference.cl"),
    ];
    Program::for_any_channels("extremes", &after_runs(&own), format)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extremes {
    shape: Shape,
    extreme: Extreme,
    neighbourhood: Neighbourhood,
    iterations: usize,
    quirks: Quirks,
    #[serde(skip)]
    planes: OnceLock<Planes>,
    #[serde(skip)]
    taps: OnceLock<Vec<[i32; 2]>>,
}

impl Extremes {
    pub fn new(
        shape: Shape,
        extreme: Extreme,
        neighbourhood: Neighbourhood,
        iterations: usize,
        quirks: Quirks,
    ) -> Result<Self> {
        Self {
            shape,
            extreme,
            neighbourhood,
            iterations,
            quirks,
            planes: OnceLock::new(),
            taps: OnceLock::new(),
        }
        .validated()
    }

    fn planes(&self) -> &Planes {
        self.planes.get_or_init(|| Planes::new(self.shape, &self.neighbourhood))
    }

    /// The column and the row of each pixel in the window.
    fn taps(&self) -> &[[i32; 2]] {
        self.taps.get_or_init(|| self.neighbourhood.places().map(|(x, y)| [x as i32, y as i32]).collect())
    }

    fn is_morphology(&self) -> bool {
        matches!(self.extreme, Extreme::Erode | Extreme::Dilate)
    }

    fn needs_both(&self) -> bool {
        matches!(self.extreme, Extreme::Gradient | Extreme::Contrast)
    }

    /// Whether samples are rounded to whole numbers first, as ImageMagick 6's statistics do.
    fn takes_keys(&self) -> bool {
        !self.is_morphology() && self.quirks.statistics_take_keys
    }
}

impl Operation for Extremes {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        decline_if(!(1..=MAX_ITERATIONS).contains(&self.iterations), Reason::TooManyIterations)?;
        if self.takes_keys() {
            super::check_keys(&self.shape.format)?;
        }
        self.neighbourhood.validate()
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let (area, pixels) = (self.neighbourhood.window.area() as f64, self.neighbourhood.pixels() as f64);
        let host = match (self.is_morphology(), self.quirks.statistics_take_keys) {
            (true, true) => 5.0 + 0.3 * area + pixels,
            (true, false) => 12.0 + 1.0 * area + 1.5 * pixels,
            (false, true) => 20.0 * area,
            (false, false) => 15.0 + 2.0 * area,
        };
        let traffic = self.planes().traffic() * if self.needs_both() { 2.0 } else { 1.0 };
        Cost::of(self.shape.samples(), host, 0.5 + 0.025 * traffic, 0.008 + 0.0006 * traffic)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (Self { extreme, quirks, .. }, format) = (self, &self.shape.format);
        // Morphology works on alpha, so it does the opposite to opacity.
        let is_opposite = self.is_morphology() && format.alpha == Alpha::Opacity;
        let opposite = if is_opposite { format.alpha_channel() } else { 0 };
        let is_least = matches!(extreme, Extreme::Erode | Extreme::Minimum);
        let lowest = opposite ^ if is_least { format.all_channels() } else { 0 };
        let half_step = if self.takes_keys() { super::half_step(format, quirks) } else { 0.0 };
        let rules: [u32; 7] = [
            *extreme as u32,
            repeated(lowest, format.channels),
            repeated(opposite, format.channels),
            half_step.to_bits(),
            quirks.erosion_includes_the_pixel.into(),
            self.counts_events().into(),
            quirks.tiniest_changes_are_overlooked.into(),
        ];
        let (planes, (source, target)) = (self.planes(), (&band.sources[0], &band.target));
        // A kernel that counts nothing never touches this argument.
        let counters = if self.counts_events() { Memory::Counters } else { source.memory };
        if self.neighbourhood.pixels() <= MOST_DIRECT_TAPS {
            let Window { width, height, left, top, border } = self.neighbourhood.window;
            let (window, taps) = ([width, height, left, top].map(|number| number as i32), self.taps());
            return band.launch(
                c"nearby_extremes",
                Grid::Each(self.shape.width * format.channels, band.rows.len()),
                &[
                    source,
                    target,
                    &band.rows,
                    &planes.layout(),
                    &window,
                    &border,
                    &band.table(taps),
                    &(taps.len() as i32),
                    &rules,
                    &counters,
                ],
            );
        }
        let seeking = |lowest| {
            let conversion = [repeated(lowest, format.channels), half_step.to_bits()];
            planes.record(band, format.sample.bytes(), &conversion)
        };
        let first = seeking(lowest);
        let second = if self.needs_both() { seeking(format.all_channels()) } else { first };
        planes.finish(band, c"extremes", &first, &[&second, &rules, &counters]);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.neighbourhood.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.neighbourhood.window.least_band_rows()
    }

    /// Only Contrast divides. The others compare samples and round nothing, so floats give the same result.
    fn tolerates_fast(&self) -> bool {
        self.extreme != Extreme::Contrast
    }

    fn counts_events(&self) -> bool {
        self.iterations > 1
    }

    fn repeats(&self) -> Option<Repeats> {
        let channels = self.shape.format.update.count_ones().max(1);
        let least_changes = if self.quirks.changes_count_in_whole_pixels { channels.into() } else { 1 };
        self.counts_events().then_some(Repeats { times: self.iterations, least_changes })
    }
}
