//! Work on 64 places at a time: hashing them, and finding for each the last place with the very same bytes.
//!
//! Whether a candidate is a true one cannot be predicted, so nothing here branches on that. Sets of places are masks of bits.

use crate::masks::at_most;
use crate::parse::{back, eight};
use crate::window::HALF;
use std::hint::select_unpredictable;

pub const UNIT: usize = 64;

/// The bytes of a unit, which begin at index [`HALF`], with all that they can match.
#[derive(Clone, Copy)]
pub struct Unit<'a>(&'a [u8; HALF + UNIT + 8]);

impl<'a> Unit<'a> {
    #[inline(always)]
    pub fn at(bytes: &'a [u8], first: usize) -> Self {
        Self(bytes[first - HALF..first + UNIT + 8].try_into().unwrap())
    }

    #[inline(always)]
    fn byte(self, i: usize) -> u16 {
        self.0[HALF + i].into()
    }

    #[inline(always)]
    pub fn zlib_hash(self, i: usize) -> u16 {
        self.byte(i) << 12 ^ self.byte(i + 1) << 6 ^ self.byte(i + 2)
    }

    /// A hash of three, four or six bytes. Its products have 16 bits, since vectors multiply those fastest.
    #[inline(always)]
    pub fn hash<const BYTES: usize>(self, i: usize) -> u16 {
        let part = |at: usize, low: u16, high: u32| {
            let pair = self.byte(i + at) | if at + 1 < BYTES { self.byte(i + at + 1) << 8 } else { 0 };
            pair.wrapping_mul(low) ^ ((u32::from(pair) * high) >> 16) as u16
        };
        let four = part(0, 0x9e37, 0x79b9).wrapping_add(part(2, 0xc2b3, 0xae3d));
        if BYTES == 6 { four.wrapping_add(part(4, 0x85eb, 0xca77)) } else { four }
    }

    /// Whether all the grams are the same as those at a distance.
    #[inline(always)]
    pub fn repeats(self, distance: usize) -> bool {
        let differing = |i: usize| eight(self.0, HALF + 8 * i) ^ eight(self.0, back(distance) + 8 * i);
        differing(0) == 0 && (1..=UNIT / 8).fold(0, |all, i| all | differing(i)) == 0
    }

    /// Follows the chains of hashes in `ring` until each link leads to the same bytes, or is beyond `reach`. Links of the
    /// `settled` places stay as they are. Returns the places whose links are then within reach.
    #[inline(always)]
    pub fn sift<const BYTES: usize, const RING: usize>(
        self,
        links: &mut [u16; UNIT],
        settled: u64,
        ring: &[u16; RING],
        first: usize,
        reach: usize,
    ) -> u64 {
        let mut open = at_most(links, reach as u16) & !settled;
        while open != 0 {
            let mut rest = std::mem::take(&mut open);
            while rest != 0 {
                let i = rest.trailing_zeros() as usize % UNIT;
                let (distance, there) = (links[i], back(links[i].into()) + i);
                let differing = (eight(self.0, HALF + i) ^ eight(self.0, there)) << (64 - 8 * BYTES);
                let next = distance.saturating_add(ring[(first + there) % RING]);
                links[i] = select_unpredictable(differing == 0, distance, next);
                open |= u64::from((differing != 0) & (next <= reach as u16)) << i;
                rest &= rest - 1;
            }
        }
        at_most(links, reach as u16)
    }
}
