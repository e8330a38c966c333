//! Resize: one filtered pass in each direction, with the image between them rounded as if stored.

mod axis;
mod blocks;
mod filter;
mod function;

pub use filter::{Curve, Filter, Scaling, Tuned, Tuning};

use crate::engine::{Band, Cost, Grid, Operation, Program};
use crate::error::Result;
use crate::image::{Format, Sample, Shape};
use crate::settings::Schedule;
use axis::{Axis, Table};
use blocks::Blocks;
use std::ops::Range;
use std::sync::OnceLock;

const TEXTS: [&str; 3] = [
    include_str!("../../../kernels/vector.cl"),
    include_str!("../../../kernels/resize.cl"),
    include_str!("../../../kernels/resize_rows.cl"),
];

/// The two shapes of a resize.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub input: Shape,
    pub output: Shape,
    /// Whether a factor is a true quotient, as before 7.1.0-51, not a product with a reciprocal.
    /// The last bit can change the order of the passes, and the default filter.
    pub divides: bool,
}

impl Sizes {
    pub fn new(input: Shape, width: usize, height: usize) -> Result<Self> {
        Ok(Self { input, output: Shape::new(width, height, input.format)?, divides: false })
    }

    pub fn are_equal(&self) -> bool {
        (self.input.width, self.input.height) == (self.output.width, self.output.height)
    }

    /// The filter that the host takes when none is named.
    pub fn default_filter(&self, palette: bool) -> Filter {
        match self.factors() {
            (1.0, 1.0) => Filter::Point,
            (x, y) if palette || self.input.format.has_alpha() || x * y > 1.0 => Filter::Mitchell,
            _ => Filter::Lanczos,
        }
    }

    /// The new width and height over the old.
    pub fn factors(&self) -> (f64, f64) {
        let factor =
            |to, from| if self.divides { to as f64 / from as f64 } else { to as f64 * (1.0 / from as f64) };
        (factor(self.output.width, self.input.width), factor(self.output.height, self.input.height))
    }
}

pub struct Resize {
    output: Shape,
    across: Axis,
    down: Axis,
    across_first: bool,
    curve: Box<dyn Curve>,
    /// Across and down. Made on first use, so that a job too small for the device never pays for them.
    tables: OnceLock<Result<[Table; 2]>>,
}

impl Resize {
    /// As the newest ImageMagick 7. With no filter it chooses one, and an unchanged size is a copy.
    pub fn new(
        input: Shape,
        width: usize,
        height: usize,
        filter: Option<Filter>,
        tuning: &Tuning,
    ) -> Result<Self> {
        let sizes = Sizes::new(input, width, height)?;
        if filter.is_none() && sizes.are_equal() {
            let copy = Self::with_curve(sizes, Box::new(Tuned::new(Filter::Point, &Tuning::default())?))?;
            return Ok(copy.with_format(Format { update: 0, weighted: 0, ..input.format }));
        }
        Self::with_curve(sizes, Box::new(Tuned::new(filter.unwrap_or(sizes.default_filter(false)), tuning)?))
    }

    pub fn with_curve(sizes: Sizes, curve: Box<dyn Curve>) -> Result<Self> {
        let (Sizes { input, output, .. }, (x, y)) = (sizes, sizes.factors());
        let across = Axis::new(input.width, output.width, x, curve.reach())?;
        let down = Axis::new(input.height, output.height, y, curve.reach())?;
        Ok(Self { output, across, down, across_first: x > y, curve, tables: OnceLock::new() })
    }

    /// The same resize, from and to pixels in `format`.
    pub fn with_format(self, format: Format) -> Self {
        Self { output: Shape { format, ..self.output }, ..self }
    }

    /// Whether either pass is wider than a pixel. If not, the host keeps an image's palette.
    pub fn blends(&self) -> bool {
        self.across.blends || self.down.blends
    }

    /// The image between the passes, and the rows of it that make `rows`.
    fn between(&self, rows: Range<usize>) -> (Shape, Range<usize>) {
        match self.across_first {
            true => (Shape { height: self.down.from, ..self.output }, self.down.read_by(rows)),
            false => (Shape { width: self.across.from, ..self.output }, rows),
        }
    }

    /// The sizes for the kernel that does both passes, where it applies.
    fn blocks(&self, schedule: Schedule) -> Option<Blocks> {
        let Format { update, weighted, channels, .. } = self.output.format;
        let alike = weighted == 0 || weighted == update & !(1 << (channels - 1));
        Blocks::new(self).filter(|_| schedule == Schedule::Cpu && alike)
    }

    fn tables(&self) -> Result<&[Table; 2]> {
        let table = |axis: &Axis| axis.table(&*self.curve, &self.output.format);
        self.tables
            .get_or_init(|| Ok([table(&self.across)?, table(&self.down)?]))
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl Operation for Resize {
    fn output(&self) -> Shape {
        self.output
    }

    fn program(&self) -> Program {
        Program::new("resize", &TEXTS, &self.output.format)
    }

    fn cost(&self) -> Cost {
        let (first, second) =
            if self.across_first { (self.across, self.down) } else { (self.down, self.across) };
        let weighting = if self.output.format.weighted == 0 { 1.0 } else { 1.6 };
        let (host_sample, host_tap) =
            if self.output.format.sample == Sample::F32 { (12.0, 2.0) } else { (4.0, 1.15) };
        let pass = |shape: Shape, axis: Axis| {
            let taps = axis.taps();
            Cost::of(shape.samples(), host_sample, 0.25, 0.004)
                + Cost::of(shape.samples(), host_tap * taps, 0.18 * weighting * taps, 0.001 * taps)
                + Cost::of(axis.to, 15.0 * taps, 15.0 * taps, 15.0 * taps)
        };
        pass(self.between(0..1).0, first) + pass(self.output, second)
    }

    fn host_serial_share(&self) -> f64 {
        0.2
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let upload = |table: &'a Table| Ok((band.table(&table.spans)?, band.reals(&table.weights)?));
        let [across, down]: [Result<_>; 2] = self.tables()?.each_ref().map(upload);
        let (across, down, format) = (across?, down?, &self.output.format);
        let (source, target, rows) = (&band.sources[0], &band.target, &band.rows);
        if let Some(blocks) = self.blocks(band.schedule()) {
            let workers = band.workers(blocks.bytes);
            let scratch = band.scratch(workers * blocks.bytes)?;
            let [layout, places] = blocks.arguments(self.across_first);
            return band.launch(
                c"resize_rows",
                Grid::Workers(workers),
                &[
                    source, target, rows, format, &across.0, &across.1, &down.0, &down.1, &scratch, &layout,
                    &places,
                ],
            );
        }
        let (shape, middle_rows) = self.between(rows.clone());
        let middle = band.scratch_image(&shape, &middle_rows)?;
        let passes =
            [(source, &middle, &middle_rows, !self.across_first), (&middle, target, rows, self.across_first)];
        passes.into_iter().try_for_each(|(from, to, rows, vertical)| {
            let (spans, weights) = if vertical { &down } else { &across };
            let grid = Grid::Each(to.width, rows.len());
            band.launch(c"resize_pass", grid, &[from, to, rows, format, spans, weights, &i32::from(vertical)])
        })
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.down.read_by(rows)
    }

    fn scratch_bytes(&self, rows: Range<usize>, schedule: Schedule) -> usize {
        let (shape, rows) = self.between(rows);
        if self.blocks(schedule).is_some() { 0 } else { rows.len() * shape.row_bytes() }
    }

    fn least_band_rows(&self) -> usize {
        // Two windows' worth of source rows.
        (2 * self.down.most_taps() * self.down.to).div_ceil(self.down.from)
    }

    fn tolerates_fast(&self) -> bool {
        let (format, Ok([across, down])) = (&self.output.format, self.tables()) else { return false };
        let never_negative = across.gain.max(down.gain) <= 1.0 + 1e-9;
        let steady = match (format.sample, format.weighted) {
            (Sample::F32, 0) => true,
            // Negative weights make the division by coverage ill-conditioned, and magnify a rounding
            // that flips between the passes. With both, a flipped alpha decides a whole colour.
            (Sample::F32, _) | (_, 0) => never_negative,
            _ => false,
        };
        // Float rounding is 1/256 of a step for each addition, and grows with the gain.
        let error = self.across.taps().sqrt() + self.down.taps().sqrt();
        steady && error * across.gain * down.gain <= 128.0
    }
}
