//! Mapping samples through tables, with one entry for each step of the range.

use super::stored;
use crate::engine::Band;
use crate::error::Result;
use crate::image::{Format, Sample};
use crate::limits::MAX_CHANNELS;

/// How samples are sorted into steps.
#[derive(Clone, Copy, Debug)]
pub struct Bins {
    pub format: Format,
    /// Whether a float sample is rounded in double precision, as in ImageMagick 6.
    pub rounds_in_double: bool,
}

impl Bins {
    pub fn new(format: Format) -> Self {
        Self { format, rounds_in_double: false }
    }

    /// Floats from 0 to 1 count as 16-bit samples.
    pub fn count(&self) -> usize {
        if self.format.range == 1 { 1 << 16 } else { self.format.range as usize + 1 }
    }

    /// The bin of the sample that `value` is stored as.
    pub fn of(&self, value: f64) -> usize {
        let steps = (self.count() - 1) as f32 / self.format.range as f32;
        ((stored(&self.format, value) as f32 * steps + self.half_step()) as usize).min(self.count() - 1)
    }

    /// The float to add before truncating. The one just below a half rounds as a double half would.
    pub(in crate::ops) fn half_step(&self) -> f32 {
        if self.rounds_in_double { 0.5f32.next_down() } else { 0.5 }
    }
}

enum Entries {
    Whole(Vec<u16>),
    Float(Vec<f32>),
}

pub(in crate::ops) struct Lookup {
    bins: Bins,
    entries: Entries,
    /// Where each channel's table starts, or -1 if it is copied.
    starts: [i32; MAX_CHANNELS],
}

impl Lookup {
    pub fn new(bins: Bins) -> Self {
        let float = bins.format.sample == Sample::F32;
        let entries = if float { Entries::Float(Vec::new()) } else { Entries::Whole(Vec::new()) };
        Self { bins, entries, starts: [-1; MAX_CHANNELS] }
    }

    /// Adds a table, given each bin's value in sample units, and returns its number.
    pub fn add(&mut self, values: impl Iterator<Item = f64>) -> usize {
        let (range, count) = (self.bins.format.range as u16, self.bins.count());
        let length = match &mut self.entries {
            Entries::Whole(entries) => {
                entries.extend(values.map(|value| ((value + 0.5) as u16).min(range)));
                entries.len()
            }
            Entries::Float(entries) => {
                entries.extend(values.map(|value| value as f32));
                entries.len()
            }
        };
        assert!(length.is_multiple_of(count), "a table has one entry for each bin");
        length / count - 1
    }

    pub fn assign(&mut self, channel: usize, table: usize) {
        self.starts[channel] = (table * self.bins.count()) as i32;
    }

    pub fn entry(&self, table: usize, bin: usize) -> f64 {
        let index = table * self.bins.count() + bin;
        match &self.entries {
            Entries::Whole(entries) => entries[index].into(),
            Entries::Float(entries) => entries[index].into(),
        }
    }

    pub fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let tables = match &self.entries {
            Entries::Whole(entries) => band.table(entries)?,
            Entries::Float(entries) => band.table(entries)?,
        };
        band.launch(
            c"look_up",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, &tables, &self.starts, &self.bins.half_step()],
        )
    }
}
