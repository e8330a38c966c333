//! Finding places in the data from which a strip can be decoded.
//!
//! Restart markers are such places. Without them, only a walk from the start tells where an MCU begins. But a walk that
//! begins at any bit soon *falls into step* with the true one: both reach the start of an MCU at the same bit, and agree
//! from then on. So each thread walks a stretch of the window from a guess, and notes a *landmark* every few hundred
//! bytes. The true walk then enters each stretch, goes on until it meets one of those, and takes over the rest. If it
//! meets none, as in a flat image, it has walked the stretch itself. No bit is walked more than twice.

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
    /// The true places that the window still holds, in order. A file with restart markers needs only the first.
    places: Vec<Place>,
}

impl<'a> Landmarks<'a> {
    pub fn new(entropy: &'a Entropy) -> Self {
        Self { entropy, places: vec![Place::default()] }
    }

    fn last(&self) -> Place {
        self.places[self.places.len() - 1]
    }

    /// Finds those in the part of the window that is new. Returns how many of the image's MCUs can be decoded now.
    pub fn extend(&mut self, window: &Window, division: &Division) -> Result<usize> {
        let Entropy { interval, mcus, .. } = *self.entropy;
        let known = if interval == 0 {
            self.walk(window, division)?;
            self.last().mcu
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
        match mcu.checked_div(self.entropy.interval) {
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

    fn walk(&mut self, window: &Window, division: &Division) -> Result<()> {
        let bits = self.last().bit..8 * window.end();
        let count = (bits.len() / (8 * division.guess_bytes)).clamp(1, 2 * division.ways);
        let cut = |i| bits.start + bits.len() * i / count;
        let stretches: Vec<_> = (0..count).map(|i| cut(i)..cut(i + 1)).collect();
        let guesses = division.map(&stretches, |stretch| guess(self.entropy, window, stretch));
        for (stretch, guessed) in stretches.iter().zip(guesses) {
            while self.last().bit < stretch.end {
                let here = self.last();
                match guessed.binary_search_by_key(&here.bit, |place| place.bit) {
                    Ok(met) if met + 1 < guessed.len() => {
                        self.places.extend(
                            guessed[met + 1..].iter().map(|place| corrected(place, &guessed[met], &here)),
                        );
                    }
                    _ => match next_landmark(self.entropy, window, here) {
                        Ok(next) => self.places.push(next),
                        Err(stuck) if is_cut_short(window, &stuck) => return self.check_length(window),
                        Err(_) => return Err(Reason::JpegDamaged.into()),
                    },
                }
            }
        }
        self.check_length(window)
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

fn next_landmark(entropy: &Entropy, window: &Window, from: Place) -> Result<Place, Stuck> {
    let goal = (from.bit + 1).next_multiple_of(SPACING);
    entropy.skip(window, from, |place| place.bit >= goal)
}

/// Whether a walk may have stopped only because the window ends.
fn is_cut_short(window: &Window, &Stuck(bit): &Stuck) -> bool {
    bit + 16 > 8 * window.end()
}

/// Walks a stretch as if an MCU began at its first bit. The MCUs and the DC values are counted from an unknown start.
fn guess(entropy: &Entropy, window: &Window, stretch: &Range<usize>) -> Vec<Place> {
    let mut places = vec![Place { bit: stretch.start, ..Place::default() }];
    let mut misses = 0;
    while let Some(&here) = places.last().filter(|place| place.bit < stretch.end) {
        match next_landmark(entropy, window, here) {
            Ok(next) => places.push(next),
            Err(stuck) if is_cut_short(window, &stuck) || misses == MOST_MISSES => break,
            // The guess was wrong, or else the file is damaged. The true walk finds out which.
            Err(Stuck(bit)) => {
                (places, misses) = (vec![Place { bit: bit + 1, ..Place::default() }], misses + 1)
            }
        }
    }
    places
}

/// A guessed place as the true walk would find it, given an earlier place in both forms.
fn corrected(place: &Place, guessed: &Place, truth: &Place) -> Place {
    let dc = std::array::from_fn(|i| place.dc[i].wrapping_sub(guessed.dc[i]).wrapping_add(truth.dc[i]));
    Place { bit: place.bit, mcu: place.mcu - guessed.mcu + truth.mcu, dc }
}
