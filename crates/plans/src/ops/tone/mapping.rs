//! Making each channel of a result from one channel of its source, as it is or through a table.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Channels, Format, Shape};
use crate::operation::Operation;
use crate::plain::{Plain, Stored};
use crate::program::{BATCHES, Program};
use crate::tables::{Bins, Tables};
use base::error::{Result, ensure};
use base::limits::MAX_CHANNELS;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where a channel of the result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    /// The source's channel. With none, the sample is an opaque alpha.
    pub from: Option<usize>,
    /// The number of the table that the sample goes through.
    pub table: Option<usize>,
}

impl Pick {
    /// Picks the channel of `from` that means the same as channel `c` of `to`, with no table. A gray source serves all
    /// three colours, and a palette's index lies before alpha.
    pub fn alike(from: &Format, to: &Format, c: usize) -> Self {
        let from = match to.alpha != Alpha::None && c == to.channels - 1 {
            true => (from.alpha != Alpha::None).then_some(from.channels - 1),
            false if c < to.colours => Some(c.min(from.colours - 1)),
            false => Some(from.colours),
        };
        Self { from, table: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub input: Shape,
    /// The result's format.
    pub format: Format,
    pub picks: Vec<Pick>,
    pub tables: Tables,
    /// The result's channels for which a float is truncated to find its entry, rather than rounded.
    pub truncated: Channels,
}

impl Mapping {
    /// A mapping that only copies, to which tables can be added.
    pub fn copy(input: Shape, format: Format, bins: Bins) -> Self {
        let picks = (0..format.channels).map(|c| Pick::alike(&input.format, &format, c)).collect();
        Self { input, format, picks, tables: Tables::new(bins), truncated: 0 }
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let own = [kernel!("tone/lookup.cl"), kernel!("tone/mapping.cl")];
    Program::for_any_channels("mapping", &[BATCHES, &own].concat(), format)
}

impl Operation for Mapping {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { format: self.format, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        let (from, to) = (&self.input.format, &self.format);
        ensure(
            (from.sample, from.range) == (to.sample, to.range) && to.range > 1,
            "the samples are of another type",
        )?;
        ensure(self.tables.suit(to), "the tables are for other samples")?;
        let tables = self.tables.count().min(MAX_CHANNELS);
        let is_there = |pick: &Pick| {
            pick.from.is_none_or(|c| c < from.channels) && pick.table.is_none_or(|table| table < tables)
        };
        ensure(
            self.picks.len() == to.channels && self.picks.iter().all(is_there),
            "a channel's source is missing",
        )
    }

    fn program(&self) -> Program {
        program(&self.format)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    /// The host's time is left at zero. It depends on the operation, so the binding supplies it.
    fn cost(&self) -> Cost {
        let black_plane_slowdown = if self.format.bgr && self.format.channels > 4 { 3.0 } else { 1.0 };
        let cpu = (0.1 + 0.2 * self.format.sample.bytes() as f64) * black_plane_slowdown;
        Cost::of(self.output().samples(), 0.0, cpu, 0.005)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (bins, mut picks) = (&self.tables.bins, [-1; 2 * MAX_CHANNELS]);
        for (c, pick) in self.picks.iter().enumerate().take(MAX_CHANNELS) {
            picks[c] = pick.from.map_or(-1, |from| from as i32);
            picks[MAX_CHANNELS + c] = pick.table.map_or(-1, |table| (table * bins.count()) as i32);
        }
        // A buffer cannot be empty.
        let tables = band.table(if self.tables.count() > 0 { self.tables.bytes() } else { &[0; 4] });
        let channels = [self.input.format.channels, self.format.channels].map(|count| count as i32);
        band.launch(
            c"map_channels",
            band.each_pixel(),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &channels,
                &picks,
                &tables,
                &bins.half_step(),
                &self.truncated,
            ],
        );
    }

    fn tolerates_fast(&self) -> bool {
        true
    }

    fn plain(&self) -> Option<&dyn Plain> {
        Some(self)
    }
}

impl Plain for Mapping {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        if self.is_a_copy() {
            target.copy_from_slice(source);
        } else if self.keeps_layout() {
            for_format!(self.format, look_up(self, Some(source), target));
        } else {
            for_format!(self.format, rearrange(self, source, target));
        }
    }

    fn is_pointwise(&self) -> bool {
        true
    }

    fn is_a_copy(&self) -> bool {
        self.keeps_layout() && self.tables.count() == 0
    }

    fn change(&self, pixels: &mut [u8]) -> bool {
        if self.keeps_layout() && self.tables.count() > 0 {
            for_format!(self.format, look_up(self, None, pixels));
        }
        self.keeps_layout()
    }
}

impl Mapping {
    /// Whether every channel stays where it is, and is rounded alike.
    fn keeps_layout(&self) -> bool {
        let is_in_order = self.picks.iter().enumerate().all(|(c, pick)| pick.from == Some(c));
        is_in_order && self.input.format.channels == self.format.channels && self.truncated == 0
    }

    /// Each channel's table.
    fn tables<T: Stored, const CHANNELS: usize>(&self) -> [Option<&[T::Entry]>; CHANNELS] {
        let (entries, length) = (bytemuck::cast_slice(self.tables.bytes()), self.tables.bins.count());
        std::array::from_fn(|c| self.picks[c].table.map(|number| &entries[number * length..][..length]))
    }
}

/// Samples are rounded for so many pixels at a time, which vectors can do. Longer runs would leave the memory idle.
const RUN: usize = 32;

/// Takes each sample of `source` through its channel's table, into `pixels`. Without a `source`, `pixels` are changed
/// in place.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn look_up<T: Stored, const CHANNELS: usize>(mapping: &Mapping, source: Option<&[u8]>, pixels: &mut [u8]) {
    let (top, half_step) = (mapping.format.range as u16, mapping.tables.bins.half_step());
    let tables = mapping.tables::<T, CHANNELS>();
    let source = source.map(|source| bytemuck::cast_slice::<_, T>(source).as_chunks::<CHANNELS>().0);
    let pixels = bytemuck::cast_slice_mut::<_, T>(pixels).as_chunks_mut::<CHANNELS>().0;
    // As a rule every channel but perhaps the last has a table of 16 bits, which no bin can leave. Lookups in those
    // need no bounds checks.
    let full: Vec<&[T::Entry; 1 << 16]> =
        tables.iter().map_while(|table| (*table)?.try_into().ok()).collect();
    let (has_last, mut done) = (full.len() == CHANNELS, 0);
    if let Some(last) = full.last().filter(|_| has_last || full.len() + 1 == CHANNELS) {
        let full: [_; CHANNELS] = std::array::from_fn(|c| *full.get(c).unwrap_or(last));
        for run in pixels.as_chunks_mut::<RUN>().0 {
            if let Some(source) = source {
                run.copy_from_slice(&source[done..done + RUN]);
            }
            let mut bins = [[0u16; CHANNELS]; RUN];
            for (bin, sample) in bins.as_flattened_mut().iter_mut().zip(run.as_flattened()) {
                *bin = sample.bin(top, half_step);
            }
            for (pixel, bins) in run.iter_mut().zip(&bins) {
                for c in (0..CHANNELS).filter(|&c| c + 1 < CHANNELS || has_last) {
                    pixel[c] = T::of_entry(full[c][usize::from(bins[c])]);
                }
            }
            done += RUN;
        }
    }
    if let Some(source) = source {
        pixels[done..].copy_from_slice(&source[done..]);
    }
    for pixel in &mut pixels[done..] {
        for c in 0..CHANNELS {
            pixel[c] = tables[c]
                .map_or(pixel[c], |table| T::of_entry(table[usize::from(pixel[c].bin(top, half_step))]));
        }
    }
}

fn rearrange<T: Stored, const CHANNELS: usize>(mapping: &Mapping, source: &[u8], target: &mut [u8]) {
    let (top, half_step) = (mapping.format.range as u16, mapping.tables.bins.half_step());
    let (tables, opaque) = (mapping.tables::<T, CHANNELS>(), T::store(top.into()));
    let picks: [_; CHANNELS] = std::array::from_fn(|c| mapping.picks[c].from);
    let halves: [_; CHANNELS] =
        std::array::from_fn(|c| if mapping.truncated >> c & 1 != 0 { 0.0 } else { half_step });
    let pixels = bytemuck::cast_slice::<_, T>(source).chunks_exact(mapping.input.format.channels);
    for (made, pixel) in
        bytemuck::cast_slice_mut::<_, T>(target).as_chunks_mut::<CHANNELS>().0.iter_mut().zip(pixels)
    {
        for c in 0..CHANNELS {
            let sample = picks[c].map_or(opaque, |from| pixel[from]);
            made[c] =
                tables[c].map_or(sample, |table| T::of_entry(table[usize::from(sample.bin(top, halves[c]))]));
        }
    }
}
