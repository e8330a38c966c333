//! Parsing a round in strips, side by side.
//!
//! Only the first strip knows the state in which zlib reaches it. The others guess that a symbol starts at their first byte.
//! A wrong guess soon falls into step with the true parse, so each strip runs on a little into the next.

use crate::blocks::Span;
use crate::division::Division;
use crate::joining;
use crate::matcher::Matcher;
use crate::parse::{Parse, Text};
use crate::settings::{Settings, Strategy};
use process::threads::share_out;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// After so many symbols that are not matches of the greatest length, two parses have almost always met.
const VARIETY: usize = 48;

pub struct Strips {
    settings: Settings,
    division: Division,
    matchers: Vec<Matcher>,
    parses: Vec<Parse>,
    /// How far before the next round zlib took its last step.
    stride: usize,
    /// Whether most of the guesses have lately been in vain, as they are in input that only repeats itself.
    is_monotonous: bool,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Strips {
    pub fn new(settings: Settings, division: Division) -> Self {
        Self { settings, division, matchers: Vec::new(), parses: Vec::new(), stride: 1, is_monotonous: false }
    }

    /// zlib's symbols for these places, and perhaps for a few more, and the place at which they end.
    pub fn parse<'a>(&'a mut self, text: &Text<'a>, places: Range<usize>) -> (Vec<Span<'a>>, usize) {
        self.provide(1);
        self.parses[0].restart(places.start, self.stride);
        self.pass_monotony(text, places.end);
        let rest = self.parses[0].end.min(places.end)..places.end;
        let has_matches = self.settings.strategy() != Strategy::HuffmanOnly;
        let count = if has_matches { self.division.strips(rest.len()) } else { 1 };
        self.provide(count);
        self.guess(text, rest.clone(), count);

        let joined = joining::join(text, &mut self.parses[..count], &mut self.matchers[0], places.end);
        self.is_monotonous |= joined.carried > rest.len() / 3;
        let last = &self.parses[joined.shares.last().map_or(0, |share| share.0)];
        self.stride = last.stride;
        let span = |(strip, places): (usize, Range<usize>)| {
            let parse = &self.parses[strip];
            let (matches, later) = (parse.matches_from(places.start), parse.matches_from(places.end));
            Span::new(text.bytes, places, &matches[..matches.len() - later.len()])
        };
        (joined.shares.into_iter().map(span).collect(), last.end)
    }

    fn provide(&mut self, strips: usize) {
        self.parses.resize_with(self.parses.len().max(strips), Parse::default);
        let matchers = self.matchers.len().max(strips.min(self.division.threads));
        self.matchers.resize_with(matchers, || Matcher::new(self.settings));
    }

    /// Goes on with the first strip alone for as long as guesses would have no chance.
    fn pass_monotony(&mut self, text: &Text, stop: usize) {
        let parse = &mut self.parses[0];
        while self.is_monotonous && parse.end < stop {
            let start = parse.end;
            self.matchers[0].extend(text, parse, stop.min(start + self.division.overlap));
            self.is_monotonous = parse.variety_from(start) < VARIETY;
        }
    }

    fn guess(&mut self, text: &Text, places: Range<usize>, count: usize) {
        let border = |strip: usize| places.start + places.len() * strip / count;
        for (strip, parse) in self.parses[..count].iter_mut().enumerate() {
            if strip > 0 {
                parse.restart(border(strip), 1);
            }
            // A parse that was once carried through other strips must not keep all that room.
            let room = places.len() / count / 3 + 1024;
            if parse.matches.capacity() > 2 * room {
                parse.matches.shrink_to(room);
            }
            if self.settings.strategy() != Strategy::HuffmanOnly && parse.matches.capacity() == 0 {
                parse.matches.reserve_exact(room);
            }
        }
        let idle = Mutex::new(self.matchers.iter_mut().rev().collect::<Vec<_>>());
        let parses: Vec<_> = self.parses[..count].iter_mut().map(Mutex::new).collect();
        share_out(0..count, self.division.threads, |strip| {
            let matcher = lock(&idle).pop().expect("each thread has a matcher");
            // The parses share cache lines, so the work is done on a local one.
            let (mut parse, seam) = (std::mem::take(*lock(&parses[strip])), border(strip + 1));
            matcher.extend(text, &mut parse, seam);
            let (last, mut step) = (places.end.min(seam + self.division.overlap), 128);
            while parse.end < last && parse.variety_from(seam) < VARIETY {
                let stop = last.min(parse.end + step);
                matcher.extend(text, &mut parse, stop);
                step += step / 2;
            }
            **lock(&parses[strip]) = parse;
            lock(&idle).push(matcher);
        });
    }
}
