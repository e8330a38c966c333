//! How the input is divided into rounds and strips. The output never depends on it, but time and memory do.

use crate::settings::{Settings, Strategy};

/// Each thread has tables of its own, so more would outgrow the bound on memory.
const MOST_THREADS: usize = 16;

#[derive(Clone, Copy)]
pub struct Division {
    pub threads: usize,
    /// The bytes that are compressed at a time.
    pub round: usize,
    /// How far a parse runs on into the next strip, at most, in the hope of meeting its parse.
    pub overlap: usize,
    is_fine: bool,
}

impl Division {
    pub fn among(settings: Settings, threads: usize) -> Self {
        let threads = threads.clamp(1, MOST_THREADS);
        // The shorter matches can be, the more memory their list can take.
        let round = match settings.strategy() {
            _ if threads == 1 => 512 << 10,
            Strategy::Default => 768 << 10,
            _ => 1 << 20,
        };
        Self { threads, round, overlap: 16 << 10, is_fine: false }
    }

    pub fn finely_among(threads: usize) -> Self {
        Self { threads: threads.clamp(1, MOST_THREADS), round: 24 << 10, overlap: 256, is_fine: true }
    }

    /// The number of strips for so many bytes. Each strip must first enter the half window before it into its tables, so
    /// short ones waste time. But if each thread has several, they finish closer together.
    pub fn strips(self, bytes: usize) -> usize {
        match self.threads {
            _ if self.is_fine => bytes.div_ceil(8 << 10),
            1 => 1,
            threads => (threads * (bytes / threads / (120 << 10)).max(1)).min(bytes / (24 << 10)),
        }
        .max(1)
    }
}
