//! Making each channel of a result from one channel of its source, as it is or through a table.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Channels, Format, Sample, Shape};
use crate::operation::Operation;
use crate::plain::{Plain, Stored};
use crate::program::Program;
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
    /// The copy of what channel `c` of `to` stands for. A gray source serves three colours, and a palette's index
    /// lies before alpha.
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
    /// The result's.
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
        let texts = [kernel!("vector.cl"), kernel!("batch.cl"), kernel!("lookup.cl"), kernel!("mapping.cl")];
        Program::for_any_channels("mapping", &texts, &self.format)
    }

    /// The host's time depends on the operation, which the binding knows.
    fn cost(&self) -> Cost {
        let scattering = if self.format.bgr && self.format.channels > 4 { 3.0 } else { 1.0 };
        Cost::of(self.output().samples(), 0.0, 0.5 * scattering, 0.005)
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
            &[&band.sources[0], &band.target, &band.rows, &channels, &picks, &tables, &bins.half_step(), &self.truncated],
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
    fn shapes(&self) -> [Shape; 2] {
        [self.input, self.output()]
    }

    fn fill(&self, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        let is_copy = |(c, pick): (usize, &Pick)| *pick == Pick { from: Some(c), table: None };
        if source.len() == target.len() && self.picks.iter().enumerate().all(is_copy) {
            return target.copy_from_slice(source);
        }
        match self.format.sample {
            Sample::U8 => map::<u8, u16>(self, source, target, |entry| entry as u8),
            Sample::U16 => map::<u16, u16>(self, source, target, |entry| entry),
            Sample::F32 => map::<f32, f32>(self, source, target, |entry| entry),
        }
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// Works through so many pixels at a time, so that the passes over them stay in the nearest cache.
const RUN: usize = 512;

/// `E` is the type of the tables' entries.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn map<T: Stored, E: Stored>(mapping: &Mapping, source: &[u8], target: &mut [u8], sample: impl Fn(E) -> T) {
    let (Mapping { picks, tables, .. }, inward, outward) =
        (mapping, mapping.input.format.channels, mapping.format.channels);
    let (top, half_step) = (mapping.format.range as u16, tables.bins.half_step());
    let entries: &[E] = bytemuck::cast_slice(tables.bytes());
    let table = |number: usize| &entries[number * (usize::from(top) + 1)..][..=top.into()];
    let is_straight = inward == outward && picks.iter().enumerate().all(|(c, pick)| pick.from == Some(c));
    let shared =
        picks[0].table.filter(|_| is_straight && mapping.truncated == 0 && picks.iter().all(|pick| pick.table == picks[0].table));
    let (opaque, has_tables) = (T::store(top.into()), tables.count() > 0);

    let (source, target): (&[T], &mut [T]) = (bytemuck::cast_slice(source), bytemuck::cast_slice_mut(target));
    let mut bins = [0u16; RUN * MAX_CHANNELS];
    for (from, to) in source.chunks(RUN * inward).zip(target.chunks_mut(RUN * outward)) {
        let bins = &mut bins[..from.len()];
        if has_tables {
            bins.iter_mut().zip(from).for_each(|(bin, value)| *bin = value.bin(top, half_step));
        }
        if let Some(table) = shared.map(table) {
            to.iter_mut().zip(&*bins).for_each(|(to, &bin)| *to = sample(table[usize::from(bin)]));
            continue;
        }
        if is_straight {
            to.copy_from_slice(from);
        }
        for (c, pick) in picks.iter().enumerate() {
            let pixels = to.chunks_exact_mut(outward);
            match (pick.from, pick.table.map(table)) {
                (Some(i), Some(table)) if mapping.truncated >> c & 1 != 0 => pixels
                    .zip(from.chunks_exact(inward))
                    .for_each(|(to, from)| to[c] = sample(table[usize::from(from[i].bin(top, 0.0))])),
                (Some(i), Some(table)) => pixels
                    .zip(bins.chunks_exact(inward))
                    .for_each(|(to, bins)| to[c] = sample(table[usize::from(bins[i])])),
                (Some(_), None) if is_straight => {}
                (Some(i), None) => {
                    pixels.zip(from.chunks_exact(inward)).for_each(|(to, from)| to[c] = from[i])
                }
                (None, table) => {
                    let value = table.map_or(opaque, |table| sample(table[usize::from(top)]));
                    pixels.for_each(|to| to[c] = value);
                }
            }
        }
    }
}
