//! Choosing between matches and literals as zlib does. A match gives way to a longer one that starts at the next byte.

use crate::chains::Chains;
use crate::parse::{Match, Parse, Text};
use crate::runs;
use crate::search::Search;
use crate::settings::{Effort, Settings, Strategy};
use crate::units::UNIT;
use crate::window::FARTHEST;
use base::Vectors;

/// One thread's means of parsing.
pub enum Matcher {
    Default(Lazy<4>),
    Filtered(Lazy<6>),
    Runs,
    Literals,
}

impl Matcher {
    pub fn new(settings: Settings, heads: usize) -> Self {
        match settings.strategy() {
            Strategy::Default => Self::Default(Lazy::new(settings.effort(), heads)),
            Strategy::Filtered => Self::Filtered(Lazy::new(settings.effort(), heads)),
            Strategy::Rle => Self::Runs,
            Strategy::HuffmanOnly => Self::Literals,
        }
    }

    /// Carries a parse on to `stop`, or to the first place beyond at which it can rest.
    pub fn extend(&mut self, text: &Text, parse: &mut Parse, stop: usize) {
        if parse.end >= stop {
            return;
        }
        match self {
            Self::Default(lazy) => lazy.extend(text, parse, stop),
            Self::Filtered(lazy) => lazy.extend(text, parse, stop),
            Self::Runs => runs::extend(text, parse, stop),
            Self::Literals => parse.end = stop,
        }
    }
}

pub struct Lazy<const GRAM: usize> {
    chains: Chains<GRAM>,
    effort: Effort,
    /// The origin of the text that the chains belong to, and the place at which they were left.
    left_at: Option<(u64, usize)>,
}

impl<const GRAM: usize> Lazy<GRAM> {
    fn new(effort: Effort, heads: usize) -> Self {
        Self { chains: Chains::new(heads), effort, left_at: None }
    }

    fn extend(&mut self, text: &Text, parse: &mut Parse, stop: usize) {
        let oldest = (parse.end - FARTHEST).max(text.first());
        let is_near = |(origin, place)| origin == text.origin && (oldest..=parse.end).contains(&place);
        if !self.left_at.is_some_and(is_near) {
            self.chains.restart(oldest);
        }
        Vectors::best().run(
            #[inline(always)]
            || self.choose(text, parse, stop),
        );
        self.left_at = Some((text.origin, parse.end));
    }

    #[inline(always)]
    fn choose(&mut self, text: &Text, parse: &mut Parse, stop: usize) {
        let Effort { good, unrivalled, enough, tries } = self.effort;
        let (chains, mut place, mut stride) = (&mut self.chains, parse.end, parse.stride);
        while place < stop {
            chains.enter_around(text.bytes, place);
            let hopeless = chains.hopeless(place);
            stride = if hopeless > 0 { 1 } else { stride };
            place = stop.min(place + hopeless);
            if place == stop || hopeless > 0 && place.is_multiple_of(UNIT) {
                continue;
            }
            let search = Search::new(text, chains, place, tries);
            let mut found = search.longer(GRAM - 1, enough, stride);
            if GRAM == 4 && found.is_none() {
                found = search.triple().map(|distance| (3, distance));
            }
            let Some((mut length, mut distance)) = found else {
                (place, stride) = (place + 1, 1);
                continue;
            };
            let first = place;
            while length < unrivalled {
                if place + UNIT > chains.entered() {
                    chains.enter_around(text.bytes, place);
                }
                let tries = if length >= good { tries / 4 } else { tries };
                let Some(rival) = Search::new(text, chains, place + 1, tries).longer(length, enough, 1)
                else {
                    break;
                };
                (place, (length, distance)) = (place + 1, rival);
            }
            parse.matches.push(Match::new(place, length, distance, place - first));
            (place, stride) = (place + length, length - 1);
        }
        (parse.end, parse.stride) = (place, stride);
    }
}
