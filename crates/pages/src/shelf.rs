//! Freed blocks that are kept for a moment, since their pages are in memory already.

use crate::block::Block;
use process::{PerProcess, rlimits, threads};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

/// A block that nobody has asked for in this time is freed.
const PAUSE: Duration = Duration::from_secs(1);

pub struct Shelf {
    most_bytes: usize,
    state: PerProcess<State>,
}

#[derive(Default)]
struct State {
    /// Each block and when it came, the oldest first.
    blocks: VecDeque<(Block, Instant)>,
    /// Whether a thread is waiting to free them.
    is_watched: bool,
}

impl State {
    fn bytes(&self) -> usize {
        self.blocks.iter().map(|entry| entry.0.bytes()).sum()
    }

    fn shrink_to(&mut self, bytes: usize) {
        while self.bytes() > bytes {
            self.blocks.pop_front();
        }
    }
}

impl Shelf {
    pub const fn new(most_bytes: usize) -> Self {
        Self { most_bytes, state: PerProcess::new() }
    }

    /// The smallest block with one of these sizes. If there is none, the caller will allocate, and so
    /// as much is freed here: keeping blocks must not raise the process's peak.
    pub fn take(&self, sizes: RangeInclusive<usize>) -> Option<Block> {
        let mut state = self.state.lock();
        let fitting = (0..state.blocks.len()).rev().filter(|&i| sizes.contains(&state.blocks[i].0.bytes()));
        let best = fitting.min_by_key(|&i| state.blocks[i].0.bytes());
        if best.is_none() {
            let left = state.bytes().saturating_sub(*sizes.start());
            state.shrink_to(left);
        }
        state.blocks.remove(best?).map(|entry| entry.0)
    }

    /// Keeps a block, or frees it if it is too large or the process is short of memory.
    pub fn keep(&'static self, block: Block) {
        if block.bytes() > self.most_bytes || rlimits::check_call(block.bytes()).is_err() {
            return;
        }
        let mut state = self.state.lock();
        state.is_watched = state.is_watched || threads::detach(|| self.free_when_idle());
        if state.is_watched {
            state.shrink_to(self.most_bytes - block.bytes());
            state.blocks.push_back((block, Instant::now()));
        }
    }

    pub fn clear(&self) {
        self.state.lock().blocks.clear();
    }

    fn free_when_idle(&self) {
        loop {
            std::thread::sleep(PAUSE / 2);
            let mut state = self.state.lock();
            state.blocks.retain(|entry| entry.1.elapsed() < PAUSE);
            if state.blocks.is_empty() {
                state.is_watched = false;
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stocked(shelf: &'static Shelf, sizes: &[usize]) -> Vec<usize> {
        sizes.iter().for_each(|&bytes| shelf.keep(Block::new(bytes).unwrap()));
        shelf.state.lock().blocks.iter().map(|entry| entry.0.bytes()).collect()
    }

    #[test]
    fn the_oldest_blocks_make_room_and_a_miss_frees_as_much_as_it_will_allocate() {
        static SHELF: Shelf = Shelf::new(100);
        assert_eq!(stocked(&SHELF, &[40, 30, 101, 20, 25]), [30, 20, 25]);
        assert_eq!(SHELF.take(21..=40).map(|block| block.bytes()), Some(25));
        assert!(SHELF.take(22..=29).is_none());
        assert_eq!(stocked(&SHELF, &[]), [20]);
    }
}
