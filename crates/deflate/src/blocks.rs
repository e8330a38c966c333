//! Cutting the symbols into blocks where zlib does, and keeping those of the unfinished block for the next round.

use crate::parse::{Match, Text};
use crate::settings::Settings;
use crate::window::START;
use std::ops::Range;

/// The symbols in every block but the last.
pub const FULL: usize = 32767;

/// Consecutive symbols: the matches, and as literals all the other bytes from `start` to `end`.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    bytes: &'a [u8],
    start: usize,
    end: usize,
    matches: &'a [Match],
    /// Whether the bytes that the matches stand for have been left out.
    is_packed: bool,
}

impl<'a> Span<'a> {
    pub fn new(bytes: &'a [u8], places: Range<usize>, matches: &'a [Match]) -> Self {
        Self { bytes, start: places.start, end: places.end, matches, is_packed: false }
    }

    #[inline(always)]
    fn after(&self, it: Match) -> usize {
        if self.is_packed { it.start() } else { it.end() }
    }

    /// Calls `take` with each match and the literals before it, and then with the last literals. They are given as a number,
    /// and as the bytes from the first of them on.
    #[inline(always)]
    pub fn walk(&self, mut take: impl FnMut(&'a [u8], usize, Option<Match>)) {
        let mut place = self.start;
        for &it in self.matches {
            take(&self.bytes[place..], it.start() - place, Some(it));
            place = self.after(it);
        }
        take(&self.bytes[place..], self.end - place, None);
    }

    /// Takes up to `most` symbols from the front of a span that is not packed, and says how many.
    fn split_off(&mut self, most: usize) -> (Self, usize) {
        // The symbols up to a place end there, less the bytes that the matches so far have saved.
        let (mut end, mut taken) = (self.start + most, 0);
        for group in [64, 1] {
            for matches in self.matches[taken..].chunks_exact(group) {
                if matches[group - 1].start() >= end {
                    break;
                }
                end += matches.iter().map(|it| it.length() - 1).sum::<usize>();
                taken += group;
            }
        }
        let front = Self { end: end.min(self.end), matches: &self.matches[..taken], ..*self };
        (self.start, self.matches) = (front.end, &self.matches[taken..]);
        (front, most - (end - front.end))
    }

    /// The lengths of the symbols, from the last to the first.
    fn lengths_backwards(&self) -> impl Iterator<Item = usize> {
        let mut rest = *self;
        std::iter::from_fn(move || match rest.matches.split_last() {
            Some((&last, others)) if rest.after(last) == rest.end => {
                (rest.end, rest.matches) = (last.start(), others);
                Some(last.length())
            }
            _ => (rest.end > rest.start).then(|| {
                rest.end -= 1;
                1
            }),
        })
    }
}

pub struct Block<'a> {
    pub spans: Vec<Span<'a>>,
    /// The bytes that it stands for, if zlib still has them in its window and so could store them.
    pub plain: Option<&'a [u8]>,
    pub is_last: bool,
}

/// The symbols of a block that earlier rounds have begun. They can stand for megabytes, so only their literals are kept.
pub struct OpenBlock {
    /// The position of its first byte.
    start: u64,
    literals: Vec<u8>,
    matches: Vec<Match>,
}

impl OpenBlock {
    pub fn new() -> Self {
        Self { start: START, literals: Vec::new(), matches: Vec::new() }
    }

    /// The blocks that these spans complete, and the position at which the next one starts.
    pub fn cut<'a>(
        &'a self,
        settings: Settings,
        text: &Text<'a>,
        spans: &[Span<'a>],
        is_last: bool,
    ) -> (Vec<Block<'a>>, u64) {
        let kept = Span::new(&self.literals, 0..self.literals.len(), &self.matches);
        let (mut blocks, mut open) = (Vec::new(), vec![Span { is_packed: true, ..kept }]);
        let (mut start, mut room) = (self.start, FULL - self.literals.len() - self.matches.len());
        let plain = |start: u64, end: usize| &text.bytes[(start - text.origin) as usize..end];
        for mut span in spans.iter().copied() {
            while span.start < span.end {
                let (front, count) = span.split_off(room);
                open.push(front);
                room -= count;
                if room > 0 {
                    continue;
                }
                let end = text.position(front.end);
                let lengths = open.iter().rev().flat_map(Span::lengths_backwards);
                let mut starts = lengths.scan(end, |position, length| {
                    *position -= length as u64;
                    Some(*position)
                });
                let last = starts.next().unwrap_or(start);
                // A lazy parse adds a final literal after its last step, and does not look whether the block is full.
                let step = last + u64::from(settings.is_lazy());
                if is_last && step == text.position(text.end) {
                    break;
                }
                let step_before = |position: u64| {
                    std::iter::once(last).chain(starts).find(|&it| it < position).unwrap_or(start)
                };
                let is_dropped = text.window.has_dropped(start, step, step_before);
                let plain = (!is_dropped).then(|| plain(start, front.end));
                blocks.push(Block { spans: std::mem::take(&mut open), plain, is_last: false });
                (start, room) = (end, FULL);
            }
        }
        if is_last {
            let is_dropped = text.window.has_dropped(start, text.position(text.end), |_| start);
            let plain = (!is_dropped).then(|| plain(start, text.end));
            blocks.push(Block { spans: open, plain, is_last });
        }
        (blocks, start)
    }

    /// Keeps the symbols that follow the last complete block. `start` is what [`cut`](Self::cut) has returned for these spans.
    pub fn keep(&mut self, text: &Text, spans: &[Span], start: u64) {
        if std::mem::replace(&mut self.start, start) != start {
            self.literals.clear();
            self.matches.clear();
        }
        let first = start.saturating_sub(text.origin) as usize;
        for span in spans.iter().filter(|span| span.end > first) {
            let matches = &span.matches[span.matches.partition_point(|it| it.start() < first)..];
            Span { start: span.start.max(first), matches, ..*span }.walk(|bytes, count, it| {
                self.literals.extend_from_slice(&bytes[..count]);
                self.matches.extend(it.map(|it| Match { at: self.literals.len() as u32, ..it }));
            });
        }
    }
}
