//! When zlib's window slides. This is the only way in which the cutting of the input into pieces shows in the output.
//!
//! zlib holds two halves of 32 KiB, and works in *steps*. Before a step it *refills* if too few bytes lie ahead, taking as
//! much of the caller's piece as fits. A refill at or after the *threshold*, 262 bytes before the window's end, first drops
//! the older half. So the slide comes when the window is used up, or a little sooner if a piece ends near its end.
//!
//! *Positions* count from [`START`] at the stream's first byte, so that every byte has half a window before it.

use crate::settings::Strategy;

pub const HALF: usize = 1 << 15;
pub const START: u64 = HALF as u64;
/// The longest distance of a match, which is also the threshold's offset in the newer half.
pub const FARTHEST: usize = HALF - 262;

pub struct Window {
    /// A step refills if fewer bytes than this lie ahead.
    wanted: u64,
    /// The ends of those pieces that end between a threshold and the window's end, in order.
    ends: Vec<u64>,
    /// The end of the stream, once it is known.
    last: u64,
}

/// Whether a position has the threshold's offset.
pub fn is_threshold(position: u64) -> bool {
    position % START == FARTHEST as u64
}

impl Window {
    pub fn new(strategy: Strategy) -> Self {
        let wanted = match strategy {
            Strategy::Default | Strategy::Filtered => 262,
            Strategy::Rle => 259,
            Strategy::HuffmanOnly => 1,
        };
        Self { wanted, ends: Vec::new(), last: u64::MAX }
    }

    pub fn end_piece(&mut self, position: u64) {
        if position % START >= FARTHEST as u64 && self.ends.last() != Some(&position) {
            self.ends.push(position);
        }
    }

    pub fn end_stream(&mut self, position: u64) {
        self.last = position;
    }

    pub fn forget_before(&mut self, position: u64) {
        self.ends.drain(..self.ends.partition_point(|&end| end < position));
    }

    /// Whether zlib has dropped the byte at `position` when it takes the step at `step`. `step_before` gives its last
    /// step before some position, which is at most 262 bytes before `step`.
    pub fn has_dropped(&self, position: u64, step: u64, step_before: impl FnOnce(u64) -> u64) -> bool {
        let half = position - position % START;
        let (threshold, needed) = (half + START + FARTHEST as u64, step + self.wanted);
        if step < threshold {
            return false;
        }
        if needed > self.last.min(half + 2 * START) {
            return true;
        }
        // The step before the threshold has read up to the first end of a piece that gave it enough.
        let needed_before = step_before(threshold) + self.wanted;
        let filled = self.ends.get(self.ends.partition_point(|&end| end < needed_before));
        filled.is_some_and(|&filled| filled < needed)
    }
}
