//! The tables from which matches are found. They depend on the bytes alone, and not on the parse.
//!
//! zlib chains all places with the same hash of three bytes, and tries a fixed number of them. We chain places by a longer
//! *gram*, so our chains are much shorter. To know whether zlib would have got as far as a candidate, each place also has
//! its *ordinal* among those with zlib's hash. The difference of two ordinals is the candidate's *rank* in zlib's chain.

use crate::window::{FARTHEST, HALF};

/// Places are entered so many at a time.
pub const UNIT: usize = 32;
const HEADS: usize = 1 << 16;
const TRIPLES: usize = 1 << 13;

// Where each table begins. The links and the ordinals are rings, indexed by place.
const LINK: usize = 0;
const ORDINAL: usize = LINK + HALF;
const COUNT: usize = ORDINAL + HALF;
const HEAD: usize = COUNT + (1 << 16);
const TRIPLE_HEAD: usize = HEAD + HEADS;
const TRIPLE_LINK: usize = TRIPLE_HEAD + TRIPLES;
const SIZE: usize = TRIPLE_LINK + TRIPLES;

/// Heads hold places modulo 2¹⁶. So often, the old ones are moved up before they can pass for new ones.
const AGEING: usize = HALF - UNIT;

/// With grams of four bytes there is a second, small set of chains, over three bytes.
pub struct Chains<const GRAM: usize> {
    tables: Box<[u16; SIZE]>,
    /// The places before this one have been entered.
    entered: usize,
    next_ageing: usize,
}

#[inline(always)]
pub fn four(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap())
}

#[inline(always)]
pub fn eight(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

/// zlib's hash, the gram's, and ours of three bytes.
#[inline(always)]
fn hashes<const GRAM: usize>(bytes: &[u8; UNIT + 8], at: usize) -> [u16; 3] {
    let byte = |i: usize| u16::from(bytes[at + i]);
    let pair = |i: usize| byte(i) | byte(i + 1) << 8;
    let mix = |pair: u16, factor: u16| {
        pair.wrapping_mul(factor) ^ ((u32::from(pair) * u32::from(factor)) >> 16) as u16
    };
    let first = mix(pair(0), 0x9e37);
    let gram = mix(first ^ pair(2), 0xc2b5);
    let gram = if GRAM == 6 { mix(gram ^ pair(4), 0x85eb) } else { gram };
    [byte(0) << 12 ^ byte(1) << 6 ^ byte(2), gram, first ^ byte(2).wrapping_mul(0x2f4b)]
}

impl<const GRAM: usize> Chains<GRAM> {
    pub fn new() -> Self {
        Self { tables: bytemuck::zeroed_box(), entered: 0, next_ageing: 0 }
    }

    /// Forgets all places, and goes on from `place` or a little before.
    pub fn restart(&mut self, place: usize) {
        self.entered = place - place % UNIT;
        self.next_ageing = self.entered + AGEING;
        let old = self.entered.wrapping_sub(HALF) as u16;
        self.heads().fill(old);
    }

    #[inline(always)]
    fn heads(&mut self) -> &mut [u16] {
        &mut self.tables[HEAD..if GRAM == 4 { TRIPLE_LINK } else { TRIPLE_HEAD }]
    }

    #[inline(always)]
    pub fn entered(&self) -> usize {
        self.entered
    }

    /// Enters as many places as the rings hold without losing a candidate for `place`. That is at least 230 beyond it.
    #[inline(always)]
    pub fn enter_around(&mut self, bytes: &[u8], place: usize) {
        while self.entered + UNIT <= place + (HALF - FARTHEST) {
            if self.entered == self.next_ageing {
                let now = self.entered as u16;
                for head in self.heads() {
                    *head = now.wrapping_sub(now.wrapping_sub(*head).min(HALF as u16));
                }
                self.next_ageing += AGEING;
            }
            let unit: &[u8; UNIT + 8] = bytes[self.entered..][..UNIT + 8].try_into().unwrap();
            let run = u64::from_ne_bytes([unit[0]; 8]);
            if (0..=UNIT / 8).fold(0, |others, i| others | eight(unit, 8 * i) ^ run) == 0 {
                self.enter_run(unit);
            } else {
                self.enter_unit(unit);
            }
            self.entered += UNIT;
        }
    }

    #[inline(always)]
    fn enter_unit(&mut self, unit: &[u8; UNIT + 8]) {
        let (mut buckets, mut grams, mut triples) = ([0; UNIT], [0; UNIT], [0; UNIT]);
        for i in 0..UNIT {
            [buckets[i], grams[i], triples[i]] = hashes::<GRAM>(unit, i);
        }
        let (first, tables) = (self.entered / UNIT * UNIT, &mut *self.tables);
        for i in 0..UNIT {
            let count = &mut tables[COUNT + usize::from(buckets[i])];
            *count = count.wrapping_add(1);
            tables[ORDINAL + first % HALF + i] = *count;
            let now = (first + i) as u16;
            let before = std::mem::replace(&mut tables[HEAD + usize::from(grams[i]) % HEADS], now);
            tables[LINK + first % HALF + i] = now.wrapping_sub(before);
            if GRAM == 4 {
                let head = &mut tables[TRIPLE_HEAD + usize::from(triples[i]) % TRIPLES];
                tables[TRIPLE_LINK + first % TRIPLES + i] = now.wrapping_sub(std::mem::replace(head, now));
            }
        }
    }

    /// Does the same for a unit whose bytes are all equal.
    #[inline(always)]
    fn enter_run(&mut self, unit: &[u8; UNIT + 8]) {
        let [bucket, gram, triple] = hashes::<GRAM>(unit, 0).map(usize::from);
        let (first, tables) = (self.entered / UNIT * UNIT, &mut *self.tables);
        let count = tables[COUNT + bucket];
        tables[COUNT + bucket] = count.wrapping_add(UNIT as u16);
        for i in 0..UNIT {
            tables[ORDINAL + first % HALF + i] = count.wrapping_add(i as u16 + 1);
        }
        let mut chain = |head: usize, links: usize| {
            let before = std::mem::replace(&mut tables[head], (first + UNIT - 1) as u16);
            tables[links..links + UNIT].fill(1);
            tables[links] = (first as u16).wrapping_sub(before);
        };
        chain(HEAD + gram % HEADS, LINK + first % HALF);
        if GRAM == 4 {
            chain(TRIPLE_HEAD + triple % TRIPLES, TRIPLE_LINK + first % TRIPLES);
        }
    }

    /// The distance to the last place whose gram has the same hash. It is over [`FARTHEST`] if there is none.
    #[inline(always)]
    pub fn link(&self, place: usize) -> usize {
        self.tables[LINK + place % HALF].into()
    }

    /// The same for three bytes. Only the last few thousand places have it.
    #[inline(always)]
    pub fn triple_link(&self, place: usize) -> usize {
        self.tables[TRIPLE_LINK + place % TRIPLES].into()
    }

    /// Which of zlib's tries at `place` would be the one at this distance, from 1 on. Both must have zlib's same hash.
    #[inline(always)]
    pub fn rank(&self, place: usize, distance: usize) -> u16 {
        self.tables[ORDINAL + place % HALF].wrapping_sub(self.tables[ORDINAL + (place - distance) % HALF])
    }
}
