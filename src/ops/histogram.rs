//! Equalize and contrast stretch: count the samples, make tables of the counts, and map the samples.

use super::colour;
use super::colour::intensity::{Formula, Intensity, Method};
use super::colour::lookup::{Bins, Lookup};
use crate::engine::{Arg, Band, Cost, Grid, Memory, Operation, Program};
use crate::error::{Error, Result, finite};
use crate::image::{Channels, Shape};
use crate::limits::MAX_HISTOGRAM_PIXELS;
use crate::settings::Schedule;
use std::sync::OnceLock;

/// On the GPU schedule, a group counts this many pixels, in rows no longer than `TILE_COLUMNS`.
const TILE_PIXELS: usize = 4096;
const TILE_COLUMNS: usize = 256;

/// Whose histogram a channel's table is made from.
#[derive(Clone, Copy, Debug)]
pub enum Tally {
    /// That of the pixels' intensity, for all channels.
    Shared(Intensity),
    /// Its own.
    PerChannel,
}

impl Tally {
    /// What ImageMagick 7 does by default, for sRGB pixels.
    pub fn usual(shape: &Shape) -> Self {
        let method = if shape.format.channels == 1 { Method::First } else { Method::default() };
        Self::Shared(Intensity { method, ..Intensity::default() })
    }
}

/// How ImageMagick 6 departs from 7.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    /// See [`Bins`].
    pub rounds_in_double: bool,
    /// A stretch divides by the distance between its points, rather than multiplying by a reciprocal.
    pub divides: bool,
    /// The host's own tables are small enough to be quick. This changes only the cost.
    pub small_tables: bool,
    /// Channels whose table is made from an empty histogram.
    pub uncounted: Channels,
}

#[derive(Clone, Copy)]
enum Goal {
    Equalize,
    Stretch { black: f64, white: f64 },
}

/// It keeps what it finds, so it can be run only once.
pub struct Levels {
    shape: Shape,
    goal: Goal,
    shared: bool,
    formula: Formula,
    pub quirks: Quirks,
    findings: OnceLock<(Lookup, Vec<Finding>)>,
}

/// What the survey found for one channel.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    table: usize,
    /// The two values that become black and white: bins for a stretch, and counts for an
    /// equalization. If they are equal, the channel's samples are left alone.
    pub points: [usize; 2],
}

impl Finding {
    pub fn has_effect(&self) -> bool {
        self.points[0] != self.points[1]
    }
}

impl Levels {
    pub fn equalize(shape: Shape, tally: Tally) -> Result<Self> {
        Self::new(shape, tally, Goal::Equalize)
    }

    /// The points are counts: the darkest `black_point` pixels become black, and all but the darkest
    /// `white_point` become white.
    pub fn stretch(shape: Shape, tally: Tally, black_point: f64, white_point: f64) -> Result<Self> {
        let (black, white) = (finite("black_point", black_point)?, finite("white_point", white_point)?);
        Self::new(shape, tally, Goal::Stretch { black, white })
    }

    /// The points of `-normalize`, for [`Self::stretch`].
    pub fn normal_points(shape: &Shape) -> [f64; 2] {
        [0.02, 0.99].map(|share| share * shape.width as f64 * shape.height as f64)
    }

    fn new(shape: Shape, tally: Tally, goal: Goal) -> Result<Self> {
        if shape.pixels() > MAX_HISTOGRAM_PIXELS {
            return Err(Error::unsupported(format!("the image has over {MAX_HISTOGRAM_PIXELS} pixels")));
        }
        let (shared, intensity) = match tally {
            Tally::Shared(intensity) => (true, intensity),
            Tally::PerChannel => (false, Intensity::default()),
        };
        let formula = Formula::new(intensity, &shape.format);
        Ok(Self { shape, goal, shared, formula, quirks: Quirks::default(), findings: OnceLock::new() })
    }

    /// What the run found for a channel, whether or not it is updated.
    pub fn finding(&self, channel: usize) -> Finding {
        self.concluded().1[channel]
    }

    /// What that channel's table makes of a sample.
    pub fn map(&self, channel: usize, value: f64) -> f64 {
        self.concluded().0.entry(self.finding(channel).table, self.bins().of(value))
    }

    fn concluded(&self) -> &(Lookup, Vec<Finding>) {
        self.findings.get().expect("the survey comes first")
    }

    fn bins(&self) -> Bins {
        Bins { format: self.shape.format, rounds_in_double: self.quirks.rounds_in_double }
    }

    /// Adds the table for one histogram.
    fn tabulate(&self, counts: &[u32], lookup: &mut Lookup) -> Finding {
        let last = counts.len() - 1;
        let (top, unit) = (last as f64, f64::from(self.shape.format.range) / last as f64);
        let running = |sum: &mut u32, count: &u32| {
            *sum += count;
            f64::from(*sum)
        };
        let Goal::Stretch { black, white } = self.goal else {
            let points = [counts[0] as usize, counts.iter().sum::<u32>() as usize];
            let (floor, span, mut sum) = (points[0] as f64, (points[1] - points[0]).max(1) as f64, 0);
            let values = counts.iter().map(|count| top * (running(&mut sum, count) - floor) / span * unit);
            return Finding { table: lookup.add(values), points };
        };
        let (mut below, mut above, bright) = (0, 0, self.shape.pixels() as f64 - white);
        let low = counts.iter().position(|count| running(&mut below, count) > black).unwrap_or(last + 1);
        let high = counts.iter().rposition(|count| running(&mut above, count) > bright).unwrap_or(0);
        let span = (high as f64 - low as f64).max(1.0);
        let (factor, divisor) = if self.quirks.divides { (top, span) } else { (top * (1.0 / span), 1.0) };
        let value = |bin: usize| match bin {
            _ if bin < low => 0.0,
            _ if bin > high => top,
            _ => (factor * f64::from((bin - low) as u32) / divisor).min(top),
        };
        Finding { table: lookup.add((0..counts.len()).map(|bin| value(bin) * unit)), points: [low, high] }
    }
}

impl Operation for Levels {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        colour::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let host = match (self.quirks.small_tables, self.shared) {
            (true, _) => 4.0,
            (false, true) => 20.0,
            (false, false) => 11.0,
        };
        Cost::of(self.shape.samples(), host, 0.7 * self.shape.format.sample.bytes() as f64, 0.015)
            + Cost::of(self.shape.pixels() * usize::from(self.formula.is_curved()), 57.0, 8.0, 0.01)
            + Cost::of(self.survey_counters(), 10.0, 8.0, 4.0)
    }

    fn host_serial_share(&self) -> f64 {
        0.5
    }

    fn survey_counters(&self) -> usize {
        self.bins().count() * if self.shared { 1 } else { self.shape.format.channels }
    }

    fn survey<'a>(&'a self, band: &Band<'a>, counters: &Memory) -> Result<()> {
        let (formula, shared) = (self.formula.upload(band)?, i32::from(self.shared));
        let launch = |grid, last: &dyn Arg| {
            let (source, format, half_step) =
                (&band.sources[0], &self.shape.format, &self.bins().half_step());
            band.launch(
                c"count",
                grid,
                &[source, &band.rows, format, &formula, &shared, half_step, counters, last],
            )
        };
        if band.schedule() == Schedule::Cpu {
            let bytes = self.survey_counters() * 4;
            let workers = band.workers(bytes);
            return launch(Grid::Workers(workers), &band.scratch(workers * bytes)?);
        }
        let columns = self.shape.width.min(TILE_COLUMNS);
        let rows = TILE_PIXELS / columns;
        let count = [self.shape.width.div_ceil(columns), band.rows.len().div_ceil(rows)];
        let size = [band.device().largest_group.min(256), 1];
        launch(Grid::Groups { count, size }, &[columns as i32, rows as i32])
    }

    fn conclude(&self, counters: &[u32]) -> Result<()> {
        let (format, bins) = (&self.shape.format, self.bins());
        let mut lookup = Lookup::new(bins);
        let mut counted = Vec::new();
        for counts in counters.chunks(bins.count()) {
            if counts.iter().map(|&count| count as usize).sum::<usize>() != self.shape.pixels() {
                return Err(Error::failed("the device miscounted the pixels"));
            }
            counted.push(self.tabulate(counts, &mut lookup));
        }
        let finding = |c: usize| {
            let finding = match self.quirks.uncounted >> c & 1 != 0 {
                true => self.tabulate(&vec![0; bins.count()], &mut lookup),
                false => counted[if self.shared { 0 } else { c }],
            };
            if format.update >> c & 1 != 0 && finding.has_effect() {
                lookup.assign(c, finding.table);
            }
            finding
        };
        let findings = (0..format.channels).map(finding).collect();
        self.findings.set((lookup, findings)).map_err(|_| Error::failed("the operation has already run"))
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        self.concluded().0.enqueue(band)
    }
}
