//! The search at one place, with the result of zlib's: the nearest of the longest matches among the candidates that it tries.

use crate::chains::{Chains, NEAR};
use crate::parse::{LONGEST, Text, back, eight, four};
use crate::window::{FARTHEST, HALF};

/// The bytes around the place, which is at index [`HALF`].
type Around = [u8; HALF + 528];

pub struct Search<'a, const GRAM: usize> {
    text: &'a Text<'a>,
    chains: &'a Chains<GRAM>,
    around: &'a Around,
    place: usize,
    /// The longest distance to try.
    reach: usize,
    tries: u16,
}

impl<'a, const GRAM: usize> Search<'a, GRAM> {
    #[inline(always)]
    pub fn new(text: &'a Text<'a>, chains: &'a Chains<GRAM>, place: usize, tries: u16) -> Self {
        let around = text.bytes[place - HALF..][..size_of::<Around>()].try_into().unwrap();
        // The stream's first byte is never a candidate.
        let reach = FARTHEST.min((place - text.first()).saturating_sub(1));
        Self { text, chains, around, place, reach, tries }
    }

    /// The length and distance of the best match that is longer than `best`, which is at least `GRAM - 1`. zlib's step before
    /// this one was `stride` bytes back.
    ///
    /// A longer match shares both the first gram and the gram that ends one byte beyond `best`. So it is on both of their
    /// chains, and the farther of the two chains' candidates is the nearest that can win. The search is over when either
    /// chain ends.
    #[inline(always)]
    pub fn longer(&self, mut best: usize, enough: usize, stride: usize) -> Option<(usize, usize)> {
        let Self { chains, around, place, reach, tries, .. } = *self;
        let most = LONGEST.min(self.text.end - place);
        let (head, mut by_head, mut found) = (eight(around, HALF), chains.link(place), None);
        if best >= most {
            return None;
        }
        loop {
            let tail_place = (place + best + 1 - GRAM).min(chains.entered() - 1);
            // The last eight bytes of a longer match, or as many as it has.
            let tail_offset = best.saturating_sub(7) % 256;
            let unused = 8 * 7usize.saturating_sub(best);
            let (tail, mut by_tail) = (eight(around, HALF + tail_offset), chains.link(tail_place));
            let (length, distance) = loop {
                let distance = by_head.max(by_tail);
                if distance > reach {
                    return found;
                }
                let there = back(distance);
                // One branch tests both ends. If the differences cancel, the length tells.
                let (at_head, at_tail) =
                    (eight(around, there) ^ head, eight(around, there + tail_offset) ^ tail);
                if at_head.wrapping_add(at_tail.wrapping_mul(3)) << unused == 0 {
                    let length = self.common_length(distance).min(most);
                    if length > best {
                        break (length, distance);
                    }
                }
                if chains.rank(place, by_head) >= tries {
                    return found;
                }
                by_head += chains.link(place - by_head);
                by_tail += chains.link(tail_place - by_tail);
            };
            if chains.rank(place, distance) > tries || distance == FARTHEST && !self.sees_farthest(stride) {
                return found;
            }
            (best, found) = (length, Some((length, distance)));
            if length >= enough.min(most) {
                return found;
            }
            by_head = distance + chains.link(place - distance);
        }
    }

    /// The distance of the match of three bytes that zlib keeps if there is no longer one.
    #[inline(always)]
    pub fn triple(&self) -> Option<usize> {
        let Self { chains, around, place, .. } = *self;
        let (head, mut distance) = (four(around, HALF), chains.triple_link(place));
        while distance <= self.reach.min(NEAR) {
            if (four(around, back(distance)) ^ head) << 8 == 0 {
                let is_tried = chains.rank(place, distance) <= self.tries;
                return (is_tried && place + 3 <= self.text.end).then_some(distance);
            }
            distance += chains.triple_link(place - distance);
        }
        None
    }

    /// zlib goes as far as [`FARTHEST`] only with its first try. Even then, a candidate that a slide has just made the
    /// window's first byte is hidden.
    #[inline(always)]
    fn sees_farthest(&self, stride: usize) -> bool {
        let step = self.text.position(self.place);
        self.chains.rank(self.place, FARTHEST) == 1
            && !self.text.window.has_dropped(step - FARTHEST as u64 - 1, step, |_| step - stride as u64)
    }

    /// How many bytes agree at this distance, or some number over [`LONGEST`].
    #[inline(always)]
    fn common_length(&self, distance: usize) -> usize {
        let mut length = 0;
        while length < LONGEST {
            let differing = eight(self.around, back(distance) + length) ^ eight(self.around, HALF + length);
            if differing != 0 {
                return length + differing.trailing_zeros() as usize / 8;
            }
            length += 8;
        }
        length
    }
}
