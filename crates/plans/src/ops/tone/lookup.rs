//! Mapping samples through tables.

use super::program;
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::per_pixel::{Formula, Pixels};
use crate::program::Program;
use crate::tables::Tables;
use base::error::{Result, ensure};
use base::limits::MAX_CHANNELS;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lookup {
    pub tables: Tables,
    /// The number of each channel's table. A channel that has none is copied.
    pub channels: [Option<usize>; MAX_CHANNELS],
}

impl Formula for Lookup {
    fn validate(&self, format: &Format) -> Result<()> {
        ensure(self.tables.suit(format), "the tables are for other samples")?;
        // Each channel may have a table of its own, beside one that it could have shared, so no number needs to be
        // higher.
        let count = self.tables.count().min(2 * MAX_CHANNELS);
        ensure(self.channels.iter().flatten().all(|&table| table < count), "a channel's table is missing")
    }

    fn program(&self, format: &Format) -> Program {
        program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        Cost::of(shape.samples(), 2.0, 1.0, 0.005)
    }

    fn record<'a>(&'a self, pixels: Pixels<'_, 'a>) {
        let bins = &self.tables.bins;
        let starts = self.channels.map(|table| table.map_or(-1, |table| (table * bins.count()) as i32));
        pixels.launch(c"look_up", &[&pixels.band.table(self.tables.bytes()), &starts, &bins.half_step()]);
    }
}
