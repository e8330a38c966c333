//! The input of a round, and the matches that are found in it. A *place* is an index into the round's bytes.

use crate::window::{HALF, START, Window};

pub const LONGEST: usize = 258;
/// So many bytes must follow the last place at which a parse is asked to go on. That covers 255 matches that each give
/// way to the next, the last of them, and what is read beyond it.
pub const MARGIN: usize = 1024;

#[inline(always)]
pub fn four(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap())
}

#[inline(always)]
pub fn eight(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

/// The index that lies a distance before [`HALF`]. In an array of fixed size it needs no bounds check.
#[inline(always)]
pub fn back(distance: usize) -> usize {
    distance.wrapping_neg() % HALF
}

#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// At least half a window before the first place to parse, and [`MARGIN`] bytes after the last. Zeros stand in for
    /// what lies outside the stream.
    pub bytes: &'a [u8],
    /// The position of the first of the bytes.
    pub origin: u64,
    /// The place at which the input ends. No match goes beyond it.
    pub end: usize,
    pub window: &'a Window,
}

impl Text<'_> {
    pub fn position(&self, place: usize) -> u64 {
        self.origin + place as u64
    }

    /// The place of the stream's first byte, or 0 if that is no longer among the bytes.
    pub fn first(&self) -> usize {
        START.saturating_sub(self.origin) as usize
    }
}

#[derive(Clone, Copy)]
pub struct Match {
    pub at: u32,
    pub distance: u16,
    /// The length less three.
    pub excess: u8,
    /// How many of the literals just before it stand for shorter matches that gave way.
    pub delay: u8,
}

impl Match {
    #[inline(always)]
    pub fn new(at: usize, length: usize, distance: usize, delay: usize) -> Self {
        Self { at: at as u32, distance: distance as u16, excess: (length - 3) as u8, delay: delay as u8 }
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.at as usize
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        usize::from(self.excess) + 3
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.start() + self.length()
    }
}

/// The symbols from `start` to `end`. Whatever no match covers is a literal. No match is waiting for a rival at `end`, so
/// the parse can go on from there.
#[derive(Default)]
pub struct Parse {
    pub start: usize,
    pub end: usize,
    /// How far before `end` zlib took its last step.
    pub stride: usize,
    pub matches: Vec<Match>,
}

impl Parse {
    pub fn restart(&mut self, start: usize, stride: usize) {
        (self.start, self.end, self.stride) = (start, start, stride);
        self.matches.clear();
    }

    /// Makes room for about so many matches, and gives back what is far beyond that. Room that is never used takes no pages.
    pub fn make_room(&mut self, matches: usize) {
        let room = matches + matches / 16;
        if self.matches.capacity() > room + room / 4 {
            self.matches.shrink_to(room);
        } else if self.matches.capacity() < matches {
            self.matches.reserve_exact(room - self.matches.len());
        }
    }

    /// The matches that start at `place` or later.
    pub fn matches_from(&self, place: usize) -> &[Match] {
        &self.matches[self.matches.partition_point(|it| it.start() < place)..]
    }

    /// The number of symbols from about `place` on, leaving out matches of the greatest length. Only such symbols can bring
    /// two parses into step.
    pub fn variety_from(&self, place: usize) -> usize {
        let matches = self.matches_from(place);
        let before = self.matches[..self.matches.len() - matches.len()].last();
        let bytes = self.end.saturating_sub(before.map_or(place, |it| it.end().max(place)));
        bytes - matches.iter().map(|it| it.length() - usize::from(it.length() < LONGEST)).sum::<usize>()
    }
}
