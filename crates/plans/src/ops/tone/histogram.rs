//! `EqualizeImage` and `ContrastStretchImage`: count the samples, make tables of the counts, and map
//! the samples through those.

use super::lookup::Lookup;
use crate::argument::{Arg, Memory};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::findings::{ChannelLevels, Findings, FoundLevels};
use crate::image::{Channels, Shape};
use crate::operation::{Conclusion, Operation, Survey};
use crate::ops::colour::intensity::{Intensity, Method, Terms};
use crate::per_pixel::PerPixel;
use crate::program::Program;
use crate::tables::{Bins, Tables};
use base::error::{Reason, Result, finite};
use base::limits::{MAX_CHANNELS, MAX_HISTOGRAM_PIXELS};
use base::release::Quirks;
use base::settings::Schedule;
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Goal {
    Equalize,
    Stretch { black: f64, white: f64 },
}

/// A run of this plan returns [`Findings::Levels`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Levels {
    shape: Shape,
    goal: Goal,
    /// Whether all channels share the histogram of the intensity.
    shared: bool,
    intensity: Terms,
    /// The channels whose table is made from an empty histogram, because the host forgets to count them.
    pub uncounted: Channels,
    quirks: Quirks,
}

impl Levels {
    pub fn equalize(shape: Shape, tally: Tally, quirks: Quirks) -> Result<Self> {
        Self::new(shape, tally, Goal::Equalize, quirks)
    }

    /// The points are counts: the darkest `black` pixels become black, and all but the darkest `white`
    /// become white.
    pub fn stretch(shape: Shape, tally: Tally, [black, white]: [f64; 2], quirks: Quirks) -> Result<Self> {
        let (black, white) = (finite("black_point", black)?, finite("white_point", white)?);
        Self::new(shape, tally, Goal::Stretch { black, white }, quirks)
    }

    /// The points that `NormalizeImage` passes on, for [`Self::stretch`]. Older releases clip 0.15% and 0.05% of
    /// the pixels, and newer ones 2% and 1%.
    pub fn normal_points(shape: &Shape, clips_little: bool) -> [f64; 2] {
        match clips_little {
            true => [0.0015, 0.9995].map(|share| shape.pixels() as f64 * share),
            false => [0.02, 0.99].map(|share| share * shape.width as f64 * shape.height as f64),
        }
    }

    fn new(shape: Shape, tally: Tally, goal: Goal, quirks: Quirks) -> Result<Self> {
        let (shared, intensity) = match tally {
            Tally::Shared(intensity) => (true, intensity),
            Tally::PerChannel => (false, Intensity::default()),
        };
        let intensity = Terms::new(intensity, &shape.format, &quirks, false);
        Self { shape, goal, shared, intensity, uncounted: 0, quirks }.validated()
    }

    fn bins(&self) -> Bins {
        Bins { format: self.shape.format, rounds_in_double: self.quirks.bins_round_in_double }
    }

    /// Adds the table for one histogram.
    fn tabulate(&self, counts: &[u32], tables: &mut Tables) -> ChannelLevels {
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
            return ChannelLevels { table: tables.add(values), points };
        };
        let (mut below, mut above, bright) = (0, 0, self.shape.pixels() as f64 - white);
        let low = counts.iter().position(|count| running(&mut below, count) > black).unwrap_or(last + 1);
        let high = counts.iter().rposition(|count| running(&mut above, count) > bright).unwrap_or(0);
        let span = (high as f64 - low as f64).max(1.0);
        let (factor, divisor) =
            if self.quirks.stretch_divides { (top, span) } else { (top * (1.0 / span), 1.0) };
        let value = |bin: usize| match bin {
            _ if bin < low => 0.0,
            _ if bin > high => top,
            _ => (factor * f64::from((bin - low) as u32) / divisor).min(top),
        };
        ChannelLevels {
            table: tables.add((0..counts.len()).map(|bin| value(bin) * unit)),
            points: [low, high],
        }
    }
}

impl Operation for Levels {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        if self.shape.pixels() > MAX_HISTOGRAM_PIXELS {
            return Err(Reason::TooManyPixels.with(&[&MAX_HISTOGRAM_PIXELS]));
        }
        self.intensity.validate()
    }

    fn program(&self) -> Program {
        super::program(&self.shape.format)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        let host = match (self.quirks.histograms_are_quick, self.shared) {
            (true, _) => 4.0,
            (false, true) => 20.0,
            (false, false) => 11.0,
        };
        Cost::of(self.shape.samples(), host, 0.7 * self.shape.format.sample.bytes() as f64, 0.015)
            + Cost::of(self.shape.pixels() * usize::from(self.intensity.is_curved()), 57.0, 8.0, 0.01)
            + Cost::of(self.counters(), 10.0, 8.0, 4.0)
    }

    fn host_serial_share(&self) -> f64 {
        0.5
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (intensity, shared) = (self.intensity.upload(band), i32::from(self.shared));
        let (source, format, half_step) = (&band.sources[0], &self.shape.format, self.bins().half_step());
        let launch = |grid, last: &dyn Arg| {
            let counters = &Memory::Counters;
            band.launch(
                c"count",
                grid,
                &[source, &band.rows, format, &intensity, &shared, &half_step, counters, last],
            );
        };
        if band.device.schedule == Schedule::Cpu {
            let (workers, own_counters) = band.workers(self.counters() * size_of::<u32>());
            return launch(workers, &own_counters);
        }
        let columns = self.shape.width.min(TILE_COLUMNS);
        let rows = TILE_PIXELS / columns;
        let count = [self.shape.width.div_ceil(columns), band.rows.len().div_ceil(rows)];
        let size = [band.device.largest_group.min(256), 1];
        launch(Grid::Groups { count, size }, &[columns as i32, rows as i32]);
    }

    fn survey(&self) -> Option<&dyn Survey> {
        Some(self)
    }
}

impl Survey for Levels {
    fn counters(&self) -> usize {
        self.bins().count() * if self.shared { 1 } else { self.shape.format.channels }
    }

    fn conclude(&self, counts: &[u32]) -> Result<Conclusion> {
        let (format, bins) = (&self.shape.format, self.bins());
        let mut tables = Tables::new(bins);
        let mut counted = Vec::new();
        for histogram in counts.chunks(bins.count()) {
            if histogram.iter().map(|&count| count as usize).sum::<usize>() != self.shape.pixels() {
                return Err(Reason::DeviceMiscounted.into());
            }
            counted.push(self.tabulate(histogram, &mut tables));
        }
        let levels = |c: usize| match self.uncounted >> c & 1 != 0 {
            true => self.tabulate(&vec![0; bins.count()], &mut tables),
            false => counted[if self.shared { 0 } else { c }],
        };
        let channels: Vec<ChannelLevels> = (0..format.channels).map(levels).collect();
        let mut lookup = Lookup { tables: tables.clone(), channels: [None; MAX_CHANNELS] };
        for (c, levels) in channels.iter().enumerate() {
            lookup.channels[c] = (format.update >> c & 1 != 0 && levels.has_effect()).then_some(levels.table);
        }
        Ok(Conclusion {
            pixels: Box::new(PerPixel::new(self.shape, lookup)?),
            findings: Findings::Levels(FoundLevels { channels, tables }),
        })
    }
}
