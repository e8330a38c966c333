//! Making the one true parse from those of the strips.
//!
//! A parse is *at rest* where a symbol starts and no match is waiting for a rival. What follows then depends on the bytes
//! alone, so two parses that are at rest in the same place agree from there on. If the true parse has not met the next
//! strip's, it is carried on until it does, or until it has passed that strip.

use crate::matcher::Matcher;
use crate::parse::{Parse, Text};
use crate::window::is_threshold;
use std::ops::Range;

pub struct Joined {
    /// Which strip's parse is true for which places.
    pub shares: Vec<(usize, Range<usize>)>,
    /// The bytes that had to be parsed again.
    pub carried: usize,
}

/// The first parse must be true, and the last must reach `stop`.
pub fn join(text: &Text, parses: &mut [&mut Parse], matcher: &mut Matcher, stop: usize) -> Joined {
    let mut joined = Joined { shares: Vec::new(), carried: 0 };
    let (mut leader, mut start) = (0, parses[0].start);
    for next in 1..parses.len() {
        let (earlier, later) = parses.split_at_mut(next);
        let (truth, guess) = (&mut *earlier[leader], &*later[0]);
        let (mut from, mut step) = (start.max(guess.start), 512);
        loop {
            if let Some(place) = meeting(text, truth, guess, from) {
                joined.shares.push((leader, start..place));
                (leader, start) = (next, place);
                break;
            }
            let (end, last) = (truth.end, guess.end.min(stop));
            if end >= last {
                break;
            }
            matcher.extend(text, truth, last.min(end + step));
            joined.carried += truth.end - end;
            (from, step) = (from.max(end), step + step / 2);
        }
    }
    joined.shares.push((leader, start..parses[leader].end));
    joined
}

/// The stretches in which a parse is at rest, from `place` on. Some of the first may be empty.
fn rests(parse: &Parse, place: usize) -> impl Iterator<Item = Range<usize>> {
    let matches = &parse.matches[parse.matches.partition_point(|it| it.end() <= place)..];
    let starts = std::iter::once(place).chain(matches.iter().map(|it| it.end()));
    let ends = matches.iter().map(|it| it.start() - usize::from(it.delay)).chain([parse.end]);
    starts.zip(ends).map(|(start, last)| start..last + 1)
}

/// The first place from `from` on at which both parses are at rest. At a threshold of the window the step before counts
/// too, so such a place will not do.
fn meeting(text: &Text, truth: &Parse, guess: &Parse, from: usize) -> Option<usize> {
    let (mut ours, mut theirs) = (rests(truth, from), rests(guess, from));
    let (mut one, mut other) = (ours.next()?, theirs.next()?);
    loop {
        let mut common = one.start.max(other.start)..one.end.min(other.end);
        if let Some(place) = common.find(|&place| !is_threshold(text.position(place))) {
            return Some(place);
        }
        if one.end < other.end {
            one = ours.next()?;
        } else {
            other = theirs.next()?;
        }
    }
}
