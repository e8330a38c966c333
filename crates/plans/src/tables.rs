//! Tables that have one entry for each step of a sample's range.

use crate::image::{Format, Sample};
use crate::raw;
use serde::{Deserialize, Serialize};

/// How samples are sorted into bins, of which there is one for each step of the range. A histogram has a count for each
/// bin, and a table has an entry for each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bins {
    pub format: Format,
    /// Whether a float sample is rounded in double precision.
    pub rounds_in_double: bool,
}

impl Bins {
    pub fn new(format: Format) -> Self {
        Self { format, rounds_in_double: false }
    }

    /// Floats from 0 to 1 have as many bins as 16-bit samples.
    pub fn count(&self) -> usize {
        if self.format.range == 1 { 1 << 16 } else { self.format.range as usize + 1 }
    }

    /// The bin of the sample that `value` is stored as.
    fn of(&self, value: f64) -> usize {
        let scale = (self.count() - 1) as f32 / self.format.range as f32;
        ((self.format.stored(value) as f32 * scale + self.half_step()) as usize).min(self.count() - 1)
    }

    /// The float to add to a sample before truncating it. That is 0.5, or for a host that adds 0.5 in double the float
    /// just below it, which gives the same bins in float arithmetic.
    pub(crate) fn half_step(&self) -> f32 {
        if self.rounds_in_double { 0.5f32.next_down() } else { 0.5 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Entries {
    Whole(#[serde(with = "raw")] Vec<u16>),
    Float(#[serde(with = "raw")] Vec<f32>),
}

/// Any number of tables, one after another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables {
    pub(crate) bins: Bins,
    entries: Entries,
}

impl Tables {
    pub fn new(bins: Bins) -> Self {
        let float = bins.format.sample == Sample::F32;
        Self { bins, entries: if float { Entries::Float(Vec::new()) } else { Entries::Whole(Vec::new()) } }
    }

    /// Adds a table, given each bin's value in sample units, and returns its number.
    pub fn add(&mut self, values: impl Iterator<Item = f64>) -> usize {
        let range = self.bins.format.range as u16;
        match &mut self.entries {
            Entries::Whole(entries) => entries.extend(values.map(|value| ((value + 0.5) as u16).min(range))),
            Entries::Float(entries) => entries.extend(values.map(|value| value as f32)),
        }
        assert!(self.entry_count().is_multiple_of(self.bins.count()), "a table has one entry for each bin");
        self.count() - 1
    }

    fn entry_count(&self) -> usize {
        match &self.entries {
            Entries::Whole(entries) => entries.len(),
            Entries::Float(entries) => entries.len(),
        }
    }

    /// The number of whole tables.
    pub(crate) fn count(&self) -> usize {
        self.entry_count() / self.bins.count()
    }

    /// Whether a kernel that is built for `format` reads these entries as they are meant.
    pub(crate) fn suit(&self, format: &Format) -> bool {
        let are_floats = matches!(self.entries, Entries::Float(_));
        are_floats == (format.sample == Sample::F32) && self.bins.format.range == format.range
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.entries {
            Entries::Whole(entries) => bytemuck::cast_slice(entries),
            Entries::Float(entries) => bytemuck::cast_slice(entries),
        }
    }

    /// What table number `table` makes of a sample.
    pub(crate) fn look_up(&self, table: usize, value: f64) -> f64 {
        let index = table * self.bins.count() + self.bins.of(value);
        match &self.entries {
            Entries::Whole(entries) => entries[index].into(),
            Entries::Float(entries) => entries[index].into(),
        }
    }
}
