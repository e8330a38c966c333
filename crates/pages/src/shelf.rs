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

    /// Takes out the oldest blocks, until no more than `bytes` are left. Drop them once the lock is open, since
    /// freeing takes milliseconds.
    fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        std::iter::from_fn(|| (self.bytes() > bytes).then(|| self.blocks.pop_front())?)
            .map(|old| old.0)
            .collect()
    }
}

impl Shelf {
    pub const fn new(most_bytes: usize) -> Self {
        Self { most_bytes, state: PerProcess::new() }
    }

    pub fn bytes(&self) -> usize {
        self.state.lock().bytes()
    }

    /// The smallest block with one of these sizes.
    pub fn take(&self, sizes: RangeInclusive<usize>) -> Option<Block> {
        let mut state = self.state.lock();
        let fitting = (0..state.blocks.len()).rev().filter(|&i| sizes.contains(&state.blocks[i].0.bytes()));
        let best = fitting.min_by_key(|&i| state.blocks[i].0.bytes())?;
        state.blocks.remove(best).map(|entry| entry.0)
    }

    /// Frees at least `bytes`, or else all that the shelf has, and returns the bytes freed. Call this before
    /// allocating as much: keeping blocks must not raise the process's peak.
    pub fn free(&self, bytes: usize) -> usize {
        let mut state = self.state.lock();
        let left = state.bytes().saturating_sub(bytes);
        let freed = state.shrink_to(left);
        drop(state);
        freed.into_iter().map(Block::give_back).sum()
    }

    /// Keeps a block, or frees it if it is too large or the process could run short of memory. Nobody can tell what
    /// the host's encoder is about to allocate.
    pub fn keep(&'static self, block: Block) {
        if block.bytes() > self.most_bytes || !rlimits::has_ample_memory() {
            return;
        }
        let mut state = self.state.lock();
        state.is_watched = state.is_watched || threads::detach(|| self.free_when_idle());
        let most = if state.is_watched { self.most_bytes } else { 0 };
        state.blocks.push_back((block, Instant::now()));
        let _freed = state.shrink_to(most);
        drop(state);
    }

    fn free_when_idle(&self) {
        loop {
            std::thread::sleep(PAUSE / 2);
            let mut state = self.state.lock();
            let recent = state.blocks.iter().filter(|entry| entry.1.elapsed() < PAUSE);
            let left = recent.map(|entry| entry.0.bytes()).sum();
            let freed = state.shrink_to(left);
            state.is_watched = left > 0;
            drop(state);
            freed.into_iter().for_each(|block| _ = block.give_back());
            if left == 0 {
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
    fn the_oldest_blocks_make_room_and_are_the_first_to_be_freed() {
        static SHELF: Shelf = Shelf::new(100);
        assert_eq!(stocked(&SHELF, &[40, 30, 101, 20, 25]), [30, 20, 25]);
        assert_eq!(SHELF.take(21..=40).map(|block| block.bytes()), Some(25));
        assert!(SHELF.take(22..=29).is_none());
        assert_eq!(SHELF.free(22), 30);
        assert_eq!(stocked(&SHELF, &[]), [20]);
    }
}
