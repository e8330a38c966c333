//! How the input is divided into rounds and strips. The output never depends on it, but time and memory do.
//!
//! Each thread has 380 to 500 KiB of tables, unless the strategy searches for no matches. A round's input, matches and
//! coded blocks take about 2 MiB for a photo, and under 4 MiB at worst. In all, that is up to 5 MiB on two threads, and
//! about 8 MiB on 11.

use crate::settings::{Settings, Strategy};

/// More would need more memory, and gain nothing: their strips would be hardly longer than the history that each must enter.
const MOST_THREADS: usize = 11;

#[derive(Clone, Copy)]
pub struct Division {
    threads: usize,
    /// The bytes that are compressed at a time.
    pub round: usize,
    /// How far a parse runs on into the next strip, at most, in the hope of meeting its parse.
    pub overlap: usize,
    is_fine: bool,
}

impl Division {
    pub fn among(settings: Settings, threads: usize) -> Self {
        // Matches of three bytes need more tables and longer lists, which a shorter round makes up for.
        let round = if settings.strategy() == Strategy::Default { 704 } else { 896 };
        let threads = threads.clamp(1, MOST_THREADS);
        Self {
            threads,
            round: if threads == 1 { 512 } else { round } << 10,
            overlap: 16 << 10,
            is_fine: false,
        }
    }

    pub fn finely_among(settings: Settings, threads: usize) -> Self {
        Self { round: 24 << 10, overlap: 256, is_fine: true, ..Self::among(settings, threads) }
    }

    /// The size of each thread's table of hashes.
    pub fn heads(self) -> usize {
        if self.threads > 8 { 1 << 15 } else { 1 << 16 }
    }

    /// The number of strips for so many bytes. Each strip must first enter the half window before it into its tables, so
    /// short ones waste time. But if each thread has several, they finish closer together.
    pub fn strips(self, bytes: usize) -> usize {
        let strips = match self.threads {
            _ if self.is_fine => bytes.div_ceil(8 << 10),
            1 => 1,
            threads => (threads * (bytes / threads / (160 << 10)).max(1)).min(bytes / (48 << 10)),
        };
        strips.max(1)
    }

    /// The threads worth using for so many bytes.
    pub fn threads(self, bytes: usize) -> usize {
        self.threads.min(self.strips(bytes))
    }
}
