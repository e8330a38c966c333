//! What a run finds out about its image. It comes back to the caller beside the pixels.

use crate::tables::Tables;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Findings {
    Levels(FoundLevels),
    /// See [`Operation::counts_events`](crate::Operation::counts_events).
    Events(u64),
}

kernel_constants! {
    /// Work-items spread their events over so many counters, so that they seldom wait for each other.
    const EVENT_COUNTERS: usize = 256;
}

impl Findings {
    /// The number of 32-bit counters that hold a run's events.
    pub const COUNTERS: usize = EVENT_COUNTERS;

    pub fn events(&self) -> u64 {
        if let Self::Events(count) = self { *count } else { 0 }
    }
}

/// The tables that equalizing or stretching has made from the histograms. A caller needs them to change a colormap in
/// the same way as the pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoundLevels {
    /// One for each channel, whether or not that channel was changed.
    pub channels: Vec<ChannelLevels>,
    pub(crate) tables: Tables,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ChannelLevels {
    /// The two values that become black and white: bins for a stretch, and counts for an equalization.
    pub points: [usize; 2],
    pub(crate) table: usize,
}

impl ChannelLevels {
    /// Whether the channel's samples change. They are left alone if the two points are equal.
    pub fn has_effect(&self) -> bool {
        self.points[0] != self.points[1]
    }
}

impl FoundLevels {
    /// What a channel's table makes of a sample.
    pub fn map(&self, channel: usize, value: f64) -> f64 {
        self.tables.look_up(self.channels[channel].table, value)
    }
}
