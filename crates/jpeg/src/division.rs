//! How the work is cut up, and how the caller lends its pixels.

use base::error::Result;
use base::lock;
use process::threads;
use std::ops::Range;
use std::sync::Mutex;

/// Moves the row of this number between the caller's image and these bytes. When reading it may spoil them.
pub type Transfer<'a> = dyn Fn(usize, &mut [u8]) + Sync + 'a;

/// The caller's image. It is lent in *rounds* of rows, from the top down. Between rounds, no thread of ours is running.
pub trait Rows {
    /// The rows that a round should have at most. It always gets at least a row of MCUs.
    fn most(&self) -> usize;

    /// Calls `work`, which transfers each of `rows` once, on any thread.
    fn lend(&mut self, rows: Range<usize>, work: &mut dyn FnMut(&Transfer<'_>) -> Result<()>) -> Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub struct Division {
    pub threads: usize,
    /// The threads that the work is cut up for. Only a check has more of those than really run.
    pub ways: usize,
    /// The rows of MCUs that the last strips have at most.
    pub strip_rows: usize,
    /// The bytes of a file that are read at a time.
    pub window_bytes: usize,
    /// The fewest bytes that a thread is given to find its way in.
    pub guess_bytes: usize,
}

impl Division {
    pub fn among(threads: usize) -> Self {
        // A lone thread decodes what it has read while that is still in its core's cache.
        let window_bytes = if threads > 1 { 4 << 20 } else { 256 << 10 };
        Self { threads, ways: threads, strip_rows: 6, window_bytes, guess_bytes: 16 << 10 }
    }

    /// Cuts even a tiny image into several of everything, so that a check of it has seams.
    pub fn finely_among(threads: usize) -> Self {
        Self { threads, ways: threads, strip_rows: 1, window_bytes: 3 << 10, guess_bytes: 600 }
    }

    /// Cuts rows of MCUs into strips. Threads take them in order, and they get lower towards the end, so that no thread
    /// waits long for the last.
    pub(crate) fn strips(&self, mut rows: Range<usize>) -> Vec<Range<usize>> {
        let mut strips = Vec::new();
        while self.ways > 1 && rows.len() > 2 * self.ways * self.strip_rows {
            strips.push(rows.start..rows.start + rows.len() / (2 * self.ways));
            rows.start += rows.len() / (2 * self.ways);
        }
        let each = if self.ways > 1 { rows.len().div_ceil(self.ways * self.strip_rows) } else { 1 };
        let count = (self.ways * each).min(rows.len());
        let cut = |i| rows.start + rows.len() * i / count;
        strips.extend((0..count).map(|i| cut(i)..cut(i + 1)));
        strips
    }

    /// What `work` makes of each item, in order.
    pub(crate) fn map<I: Sync, T: Send>(&self, items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
        let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
        threads::share_out(0..items.len(), self.threads, |i| *lock(&results[i]) = Some(work(&items[i])));
        results.iter().map(|result| lock(result).take().expect("each item has had its turn")).collect()
    }
}
