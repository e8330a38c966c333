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
use base::lock;
use std::ops::Range;
use std::sync::Mutex;

/// After so many symbols that are not matches of the greatest length, two parses have almost always met.
const VARIETY: usize = 48;

/// What lasts from round to round.
pub struct Strips {
    settings: Settings,
    division: Division,
    /// The matchers that no thread is using. They are made when they are first needed, and so side by side.
    idle: Mutex<Vec<Matcher>>,
    parses: Vec<Parse>,
    outcome: Outcome,
}

/// What one round's parse means for the next.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// The place at which it has ended.
    pub end: usize,
    /// How far before that zlib took its last step.
    stride: usize,
    /// Whether most of the guesses have lately been in vain, as they are in input that only repeats itself.
    is_monotonous: bool,
}

/// The strips of one round.
pub struct Guesses<'a> {
    text: Text<'a>,
    settings: Settings,
    division: Division,
    idle: &'a Mutex<Vec<Matcher>>,
    parses: Vec<Mutex<Option<&'a mut Parse>>>,
    /// What the strips divide among them.
    pub places: Range<usize>,
    is_monotonous: bool,
}

impl Strips {
    pub fn new(settings: Settings, division: Division) -> Self {
        let outcome = Outcome { end: 0, stride: 1, is_monotonous: false };
        Self { settings, division, idle: Mutex::default(), parses: vec![Parse::default()], outcome }
    }

    pub fn begin<'a>(&'a mut self, text: Text<'a>, places: Range<usize>) -> Guesses<'a> {
        let Self { settings, division, ref idle, ref mut parses, outcome } = *self;
        let is_monotonous = outcome.is_monotonous;
        let mut guesses =
            Guesses { text, settings, division, idle, parses: Vec::new(), places, is_monotonous };
        parses[0].restart(guesses.places.start, outcome.stride);
        guesses.pass_monotony(&mut parses[0]);
        let count = if settings.strategy() == Strategy::HuffmanOnly {
            1
        } else {
            division.strips(guesses.places.len())
        };
        parses.resize_with(count, Parse::default);
        guesses.parses = parses.iter_mut().map(|parse| Mutex::new(Some(parse))).collect();
        guesses
    }

    pub fn end(&mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}

impl<'a> Guesses<'a> {
    pub fn count(&self) -> usize {
        self.parses.len()
    }

    fn with_matcher<T>(&self, work: impl FnOnce(&mut Matcher) -> T) -> T {
        let idle = lock(self.idle).pop();
        let mut matcher = idle.unwrap_or_else(|| Matcher::new(self.settings, self.division.heads()));
        let result = work(&mut matcher);
        lock(self.idle).push(matcher);
        result
    }

    /// Goes on with the first strip alone for as long as guesses would have no chance.
    fn pass_monotony(&mut self, parse: &mut Parse) {
        while self.is_monotonous && parse.end < self.places.end {
            let (start, stop) = (parse.end, self.places.end.min(parse.end + self.division.overlap));
            self.with_matcher(|matcher| matcher.extend(&self.text, parse, stop));
            self.is_monotonous = parse.variety_from(start) < VARIETY;
        }
        self.places.start = parse.end.min(self.places.end);
    }

    /// Parses one strip.
    pub fn guess(&self, strip: usize) {
        let Some(shared) = &mut *lock(&self.parses[strip]) else { return };
        // The parses share cache lines, so the work is done on a local one.
        let mut parse = std::mem::take(*shared);
        let border = |strip: usize| self.places.start + self.places.len() * strip / self.count();
        if strip > 0 {
            parse.restart(border(strip), 1);
        }
        let seam = border(strip + 1);
        parse.make_room(self.settings.most_matches(seam - border(strip)));
        self.with_matcher(|matcher| {
            matcher.extend(&self.text, &mut parse, seam);
            let (last, mut step) = (self.places.end.min(seam + self.division.overlap), 128);
            while parse.end < last && parse.variety_from(seam) < VARIETY {
                let stop = last.min(parse.end + step);
                matcher.extend(&self.text, &mut parse, stop);
                step += step / 2;
            }
        });
        **shared = parse;
    }

    /// zlib's symbols for the round's places and perhaps for a few more, once every strip has been parsed.
    pub fn join(&self) -> (Vec<Span<'a>>, Outcome) {
        let mut parses: Vec<_> = self.parses.iter().filter_map(|parse| lock(parse).take()).collect();
        let joined =
            self.with_matcher(|matcher| joining::join(&self.text, &mut parses, matcher, self.places.end));
        let parses: Vec<&Parse> = parses.into_iter().map(|parse| &*parse).collect();
        let &Parse { end, stride, .. } = parses[joined.shares.last().map_or(0, |share| share.0)];
        let is_monotonous = self.is_monotonous || joined.carried > self.places.len() / 3;
        let span = |(strip, places): (usize, Range<usize>)| {
            let (matches, later) =
                (parses[strip].matches_from(places.start), parses[strip].matches_from(places.end));
            Span::new(self.text.bytes, places, &matches[..matches.len() - later.len()])
        };
        (joined.shares.into_iter().map(span).collect(), Outcome { end, stride, is_monotonous })
    }
}
