//! Finding places in the data from which a strip can be decoded.
//!
//! Restart markers are such places. Where they are few or missing, only a walk from the start tells where an MCU begins. But a walk that
//! begins at any bit soon *falls into step* with the true one: both reach the start of an MCU at the same bit, and agree
//! from then on. So each thread walks a stretch of the window from a guess, and notes a *landmark* every few hundred
//! bytes. The true walk then enters each stretch, goes on until it meets one of those, and takes over the rest. If it
//! meets none, as in a flat image, it has walked the stretch itself. So the time stays linear.

use super::entropy::{Entropy, Place, Stuck};
use super::window::Window;
use crate::division::Division;
use base::error::{Reason, Result, decline_if};
use std::ops::Range;

/// A landmark is the first MCU that begins at or after a multiple of this many bits.
const SPACING: usize = 2048;

/// A guess that has met this many invalid codes is given up. In a sound file it meets few.
const MOST_MISSES: usize = 100;

pub(super) struct Landmarks<'a> {
    entropy: &'a Entropy,
    /// Without this, the restart markers are all the landmarks.
    is_walked: bool,
    /// The true places that the walk has found and the window still holds, in order.
    places: Vec<Place>,
    /// The restart markers that the walk has passed.
    restarts: usize,
}

/// Bits that one thread walks from a guess.
struct Stretch {
    bits: Range<usize>,
    /// The next restart marker, or else the end of the window. No MCU reaches past it.
    limit: usize,
    ends_at_a_marker: bool,
}

impl<'a> Landmarks<'a> {
    pub fn new(entropy: &'a Entropy, is_walked: bool) -> Self {
        Self { entropy, is_walked, places: vec![Place::default()], restarts: 0 }
    }

    fn last(&self) -> Place {
        self.places[self.places.len() - 1]
    }

    /// Finds those in the part of the window that is new. Returns how many of the image's MCUs can be decoded now.
    pub fn extend(&mut self, window: &Window, division: &Division) -> Result<usize> {
        let Entropy { interval, mcus, .. } = *self.entropy;
        let known = if self.is_walked {
            self.walk(window, division)?;
            // The MCU before the last landmark may end an interval whose marker has yet to be read.
            self.last().mcu.saturating_sub(1)
        } else {
            let latest = self.before(window, window.restarts_seen() * interval)?;
            let most = interval.min(mcus) * self.entropy.most_mcu_bytes();
            decline_if(window.end() - latest.bit / 8 > most, Reason::JpegDamaged)?;
            latest.mcu
        };
        // The last MCU is known to be sound only once the end of the image has been seen.
        Ok(if window.is_complete { mcus } else { known.min(mcus - 1) })
    }

    /// The last landmark that is not past this MCU.
    pub fn before(&self, window: &Window, mcu: usize) -> Result<Place> {
        match mcu.checked_div(self.entropy.interval).filter(|_| !self.is_walked) {
            None | Some(0) => Ok(self.places[self.places.partition_point(|place| place.mcu <= mcu) - 1]),
            Some(number) => {
                let offset = window.restart(number - 1).ok_or(Reason::JpegDamaged)?;
                Ok(Place { bit: 8 * offset, mcu: number * self.entropy.interval, dc: [0; 4] })
            }
        }
    }

    /// Drops what no MCU from this one on needs, here and in the window.
    pub fn forget(&mut self, window: &mut Window, mcu: usize) -> Result<()> {
        let needed = self.before(window, mcu)?;
        self.places.drain(..self.places.partition_point(|place| place.mcu <= mcu) - 1);
        window.forget(needed.bit / 8);
        Ok(())
    }

    /// Cuts the new bits at each restart marker, and into two stretches or more for each thread.
    fn stretches(&self, window: &Window, division: &Division) -> Vec<Stretch> {
        let (mut start, end, mut stretches) = (self.last().bit, 8 * window.end(), Vec::new());
        let most = ((end - start) / (2 * division.ways) + 1).max(8 * division.guess_bytes);
        let markers = (self.restarts..).map_while(|number| window.restart(number));
        for (limit, is_a_marker) in markers.map(|offset| (8 * offset, true)).chain([(end, false)]) {
            let count = (limit - start).div_ceil(most).max(1);
            let cut = |i| start + (limit - start) * i / count;
            stretches.extend((1..=count).map(|i| Stretch {
                bits: cut(i - 1)..cut(i),
                limit,
                ends_at_a_marker: is_a_marker && i == count,
            }));
            start = limit;
        }
        stretches
    }

    fn walk(&mut self, window: &Window, division: &Division) -> Result<()> {
        let stretches = self.stretches(window, division);
        let guesses = division.map(&stretches, |stretch| stretch.guess(self.entropy, window));
        for (stretch, guessed) in stretches.iter().zip(guesses) {
            self.follow(window, stretch, &guessed)?;
            if stretch.ends_at_a_marker {
                self.restarts += 1;
                let mcu = self.restarts * self.entropy.interval;
                self.places.truncate(self.places.partition_point(|place| place.mcu < mcu));
                self.places.push(Place { bit: stretch.limit, mcu, dc: [0; 4] });
            }
        }
        self.check_length(window)
    }

    /// Takes the true walk through a stretch.
    fn follow(&mut self, window: &Window, stretch: &Stretch, guessed: &[Place]) -> Result<()> {
        while self.last().bit < stretch.bits.end {
            let here = self.last();
            match guessed.binary_search_by_key(&here.bit, |place| place.bit) {
                Ok(met) if met + 1 < guessed.len() => {
                    self.places.extend(
                        guessed[met + 1..].iter().map(|place| corrected(place, &guessed[met], &here)),
                    );
                }
                _ => match stretch.next_landmark(self.entropy, window, here) {
                    Ok(next) => self.places.push(next),
                    Err(stuck) => return decline_if(!stretch.has_cut_short(&stuck), Reason::JpegDamaged),
                },
            }
        }
        Ok(())
    }

    /// Declines data that goes on after the image's last MCU, before any more of it is read. Most damage changes the number
    /// of MCUs, and so shows here before any has been decoded.
    fn check_length(&self, window: &Window) -> Result<()> {
        let mcus = self.entropy.mcus;
        if self.last().mcu < mcus && !window.is_complete {
            return Ok(());
        }
        let end = self.entropy.skip(window, self.before(window, mcus)?, |place| place.mcu == mcus);
        decline_if(!end.is_ok_and(|place| place.bit.div_ceil(8) == window.end()), Reason::JpegDamaged)
    }
}

impl Stretch {
    fn next_landmark(&self, entropy: &Entropy, window: &Window, from: Place) -> Result<Place, Stuck> {
        let goal = (from.bit + 1).next_multiple_of(SPACING);
        let next = entropy.skip(window, from, |place| place.bit >= goal)?;
        if next.bit <= self.limit { Ok(next) } else { Err(Stuck(next.bit)) }
    }

    /// Whether a walk may have stopped only because it has reached the limit.
    fn has_cut_short(&self, &Stuck(bit): &Stuck) -> bool {
        bit + 16 > self.limit
    }

    /// Walks as if an MCU began at the first bit. The MCUs and the DC values are counted from an unknown start.
    fn guess(&self, entropy: &Entropy, window: &Window) -> Vec<Place> {
        let (mut places, mut misses) = (vec![Place { bit: self.bits.start, ..Place::default() }], 0);
        while let Some(&here) = places.last().filter(|place| place.bit < self.bits.end) {
            match self.next_landmark(entropy, window, here) {
                Ok(next) => places.push(next),
                Err(stuck) if self.has_cut_short(&stuck) || misses == MOST_MISSES => break,
                // The guess was wrong, or else the file is damaged. The true walk finds out which.
                Err(Stuck(bit)) => {
                    (places, misses) = (vec![Place { bit: bit + 1, ..Place::default() }], misses + 1)
                }
            }
        }
        places
    }
}

/// A guessed place as the true walk would find it, given an earlier place in both forms.
fn corrected(place: &Place, guessed: &Place, truth: &Place) -> Place {
    let dc = std::array::from_fn(|i| place.dc[i].wrapping_sub(guessed.dc[i]).wrapping_add(truth.dc[i]));
    Place { bit: place.bit, mcu: place.mcu - guessed.mcu + truth.mcu, dc }
}
