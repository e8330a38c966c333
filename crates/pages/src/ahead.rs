//! Faulting a block in on spare threads, ahead of a host that fills it from its start.
//!
//! A block that the host never writes must cost nothing, so we have to see how far the host has come.
//! For that we leave it a few *marks* to fault in itself: the first page, and the huge pages at 8, 16,
//! 32 MB and so on. Once it has written the mark at 16 MB, for example, we fault in up to 64 MB.

use crate::advice::{HUGE_PAGE, is_any_resident, is_any_written, populate};
use process::{PerProcess, rlimits, threads};
use rustix::param::page_size;
use std::ops::Range;
use std::sync::{Arc, RwLock};
use std::time::Duration;

const FIRST_GAP: usize = 4 * HUGE_PAGE;

/// More threads than this contend for the kernel's locks.
const MOST_HELPERS: usize = 4;

/// How long we sleep between two looks at a mark. The last of these ends after about a third of a second.
fn naps() -> impl Iterator<Item = Duration> {
    (0..64).map(|look| Duration::from_micros(100 + 4 * look * look))
}

/// The threads that are at work, on all blocks together.
static HELPERS: PerProcess<usize> = PerProcess::new();

/// The right to keep some threads busy.
struct Helpers(usize);

impl Helpers {
    /// Up to `wanted` of the `spare` threads.
    fn claim(wanted: usize, spare: usize) -> Self {
        let mut busy = HELPERS.lock();
        let count = wanted.min(spare.min(MOST_HELPERS).saturating_sub(*busy));
        *busy += count;
        Self(count)
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        *HELPERS.lock() -= self.0;
    }
}

/// A block that is being faulted in.
pub(crate) struct Ahead {
    block: Range<usize>,
    /// Whether the block is still the host's. A thread holds the read lock while it faults pages in.
    is_alive: RwLock<bool>,
}

impl Ahead {
    /// Returns `None` if the block is small, if it is or may be in memory already, or if no thread is spare.
    pub fn start(block: Range<usize>, spare_threads: impl FnOnce() -> usize) -> Option<Arc<Self>> {
        let ahead = Arc::new(Self { block, is_alive: RwLock::new(true) });
        if ahead.block.len() <= FIRST_GAP || is_any_resident(ahead.page_at(0)) != Some(false) {
            return None;
        }
        // The host may never fill all of the block, and a thread takes memory of its own.
        let spare = rlimits::check_run(ahead.block.len()).map_or(0, |()| spare_threads());
        let shared = ahead.clone();
        let first = Helpers::claim(1, spare);
        (first.0 == 1 && threads::detach(move || shared.follow(first, spare))).then_some(ahead)
    }

    /// Returns once no thread touches the block any more.
    pub fn stop(&self) {
        *self.is_alive.write().unwrap_or_else(|poison| poison.into_inner()) = false;
    }

    /// The address of a mark. Mark 0 is the block's second page, since the allocator has touched the first.
    fn mark(&self, number: u32) -> usize {
        match number {
            0 => (self.block.start + 1).next_multiple_of(page_size()),
            _ => (self.block.start + (FIRST_GAP << (number - 1))) / HUGE_PAGE * HUGE_PAGE,
        }
    }

    fn page_at(&self, mark: u32) -> Range<usize> {
        self.mark(mark)..self.mark(mark) + page_size()
    }

    fn await_write(&self, mark: u32) -> bool {
        let mut looks = naps().take_while(|_| self.is_alive.read().is_ok_and(|is_alive| *is_alive));
        looks.any(|nap| {
            is_any_written(self.page_at(mark)) == Some(true) || {
                std::thread::sleep(nap);
                false
            }
        })
    }

    fn follow(&self, _first: Helpers, spare: usize) {
        // The host is about to be in the first huge page, so ours start with the second.
        let mut done = self.mark(0).next_multiple_of(HUGE_PAGE);
        for mark in 0.. {
            let end = self.mark(mark + 2).min(self.block.end);
            // A host that is already further on has several threads in the block, and none to spare.
            let further_on = end + HUGE_PAGE..self.block.end - HUGE_PAGE;
            if done >= end || !self.await_write(mark) || is_any_resident(further_on) != Some(false) {
                return;
            }
            let pages = done / HUGE_PAGE..end.div_ceil(HUGE_PAGE);
            let others = Helpers::claim(pages.len() / 4, spare);
            threads::share_out(pages, 1 + others.0, |page| {
                let start = page * HUGE_PAGE;
                let is_mark = start == self.mark(mark + 1) || start == self.mark(mark + 2);
                if let Ok(true) = self.is_alive.read().as_deref()
                    && !is_mark
                {
                    populate(start..end.min(start + HUGE_PAGE));
                }
            });
            done = end;
        }
    }
}
