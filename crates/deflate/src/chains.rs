//! The tables from which matches are found. They depend on the bytes alone, and not on the parse.
//!
//! zlib chains all places with the same hash of three bytes, and tries a fixed number of them. We chain the places that begin
//! with the very same *gram* of four or six bytes, so our chains are much shorter. To know whether zlib would have got as far
//! as a candidate, each place also has its *ordinal* among those with zlib's hash. The difference of two ordinals is the
//! candidate's *rank* in zlib's chain.

use crate::masks::at_most;
use crate::parse::eight;
use crate::units::{UNIT, Unit};
use crate::window::{FARTHEST, HALF};

/// A match of three bytes is not worth a longer distance than this.
pub const NEAR: usize = 4096;

const TRIPLE_HEADS: usize = 1 << 14;
const TRIPLE_LINKS: usize = 2 * NEAR;

// Where each table begins. All but the counts are rings, indexed by place.
const LINK: usize = 0;
const HASH_LINK: usize = LINK + HALF;
const ORDINAL: usize = HASH_LINK + HALF;
const COUNT: usize = ORDINAL + HALF;
const TRIPLE_LINK: usize = COUNT + (1 << 16);
const SIZE: usize = TRIPLE_LINK + TRIPLE_LINKS;

/// Heads hold places modulo 2¹⁶. After so many places, the old ones are moved up before they can pass for new ones.
const AGEING: usize = HALF - UNIT;

/// With grams of four bytes there is a second, small set of chains, by a hash of three bytes.
pub struct Chains<const GRAM: usize> {
    tables: Box<[u16; SIZE]>,
    /// The last place with each hash of a gram, and then with each hash of three bytes.
    heads: Box<[u16]>,
    /// For the last few units, the places at which a match may start.
    hopeful: [u64; 8],
    /// The places from the one to the other have been entered.
    oldest: usize,
    entered: usize,
    next_ageing: usize,
    /// A distance at which the grams may be repeating, and for how many places they have done so.
    period: usize,
    streak: usize,
}

#[inline(always)]
fn part<const N: usize>(tables: &mut [u16], start: usize) -> &mut [u16; N] {
    (&mut tables[start..start + N]).try_into().unwrap()
}

/// Four hashes in one word. Their order within it is that of a little-endian processor.
#[inline(always)]
fn packed(hashes: &[u16; UNIT], first: usize) -> u64 {
    const { assert!(cfg!(target_endian = "little")) };
    eight(bytemuck::cast_slice(hashes), 2 * first)
}

/// Makes a place the head for its hash, and gives its distance from the head before.
#[inline(always)]
fn chain(heads: &mut [u16], hash: u16, place: usize) -> u16 {
    let head = &mut heads[usize::from(hash) & (heads.len() - 1)];
    (place as u16).wrapping_sub(std::mem::replace(head, place as u16))
}

/// The same for places that all have one hash.
#[inline(always)]
fn chain_run(heads: &mut [u16], hash: u16, first: usize, links: &mut [u16; UNIT]) {
    let before =
        std::mem::replace(&mut heads[usize::from(hash) & (heads.len() - 1)], (first + UNIT - 1) as u16);
    links.fill(1);
    links[0] = (first as u16).wrapping_sub(before);
}

impl<const GRAM: usize> Chains<GRAM> {
    const TRIPLE_HEADS: usize = if GRAM == 4 { TRIPLE_HEADS } else { 0 };

    /// The number of `heads` is a power of two. With more of them, fewer grams have to be told apart.
    pub fn new(heads: usize) -> Self {
        let heads = vec![0; heads + Self::TRIPLE_HEADS].into();
        Self {
            tables: bytemuck::zeroed_box(),
            heads,
            hopeful: [0; 8],
            oldest: 0,
            entered: 0,
            next_ageing: 0,
            period: 1,
            streak: 0,
        }
    }

    /// Forgets all places, and goes on from `place` or a little before.
    pub fn restart(&mut self, place: usize) {
        self.entered = place - place % UNIT;
        self.next_ageing = self.entered + AGEING;
        (self.oldest, self.streak) = (self.entered, 0);
        self.heads.fill(self.entered.wrapping_sub(HALF) as u16);
    }

    #[inline(always)]
    pub fn entered(&self) -> usize {
        self.entered
    }

    /// Enters as many places as the rings hold without losing a candidate for `place`. That is about 200 beyond it.
    #[inline(always)]
    pub fn enter_around(&mut self, bytes: &[u8], place: usize) {
        while self.entered + UNIT <= place + (HALF - FARTHEST) {
            if self.entered == self.next_ageing {
                let now = self.entered as u16;
                for head in &mut self.heads {
                    *head = now.wrapping_sub(now.wrapping_sub(*head).min(HALF as u16));
                }
                self.next_ageing += AGEING;
            }
            self.hopeful[self.entered / UNIT % 8] = self.enter(Unit::at(bytes, self.entered));
            self.entered += UNIT;
        }
    }

    /// Returns the hopeful places.
    #[inline(always)]
    fn enter(&mut self, unit: Unit) -> u64 {
        let (first, is_repeat) = (self.entered / UNIT * UNIT, unit.repeats(self.period));
        let (ring, streak) = (first % HALF, self.streak);
        self.streak = if is_repeat { streak + UNIT } else { 0 };
        if unit.repeats(1) {
            self.hash_run(unit, first);
            // The place before has the same gram too, but it may not have been entered.
            if self.tables[HASH_LINK + ring] == 1 {
                part::<UNIT>(&mut *self.tables, LINK + ring).fill(1);
                return u64::MAX;
            }
        } else if let Some(source) = self.source(streak).filter(|_| is_repeat) {
            self.hash::<false>(unit, first);
            for table in [LINK, HASH_LINK] {
                self.tables.copy_within(table + source..table + source + UNIT, table + ring);
            }
            return u64::MAX;
        } else {
            self.hash::<true>(unit, first);
        }
        let tables = &mut *self.tables;
        let (mut links, period) = (*part(tables, HASH_LINK + ring), self.period as u16);
        let known = if is_repeat { at_most(&links, period) & !at_most(&links, period - 1) } else { 0 };
        let mut hopeful =
            unit.sift::<GRAM, HALF>(&mut links, known, part(tables, HASH_LINK), first, FARTHEST);
        *part(tables, LINK + ring) = links;
        if !is_repeat {
            self.period = usize::from(links[UNIT - 1]).min(FARTHEST);
        }
        if GRAM == 4 {
            let mut links = *part(tables, TRIPLE_LINK + first % TRIPLE_LINKS);
            hopeful |=
                unit.sift::<3, TRIPLE_LINKS>(&mut links, hopeful, part(tables, TRIPLE_LINK), first, NEAR);
        }
        hopeful
    }

    /// Once the grams have repeated for a whole period, the links repeat too. This is where in the rings a unit's can be
    /// copied from.
    #[inline(always)]
    fn source(&self, streak: usize) -> Option<usize> {
        if streak < self.period + UNIT {
            return None;
        }
        let distance = if self.period < UNIT { UNIT.next_multiple_of(self.period) } else { self.period };
        let is_entered = self.entered >= self.oldest + distance + self.period;
        Some((self.entered - distance) % HALF).filter(|source| is_entered && source + UNIT <= HALF)
    }

    /// Gives the places their ordinals, and makes them heads. The grams' links by hash are set only if they are `WANTED`.
    #[inline(always)]
    fn hash<const WANTED: bool>(&mut self, unit: Unit, first: usize) {
        let (heads, triple_heads) = self.heads.split_at_mut(self.heads.len() - Self::TRIPLE_HEADS);
        let (mut buckets, mut grams, mut triples) = ([0; UNIT], [0; UNIT], [0; UNIT]);
        for i in 0..UNIT {
            (buckets[i], grams[i], triples[i]) = (unit.zlib_hash(i), unit.hash::<GRAM>(i), unit.hash::<3>(i));
        }
        let (tables, ring) = (&mut *self.tables, first % HALF);
        for group in (0..UNIT).step_by(4) {
            // Some processors let no load pass a store whose address is unknown. So four hashes are loaded at once.
            let (buckets, grams, triples) =
                (packed(&buckets, group), packed(&grams, group), packed(&triples, group));
            for j in 0..4 {
                let (i, hash) = (group + j, |hashes: u64| (hashes >> (16 * j)) as u16);
                let count = &mut tables[COUNT + usize::from(hash(buckets))];
                tables[ORDINAL + ring + i] = std::mem::replace(count, count.wrapping_add(1));
                let link = chain(heads, hash(grams), first + i);
                if WANTED {
                    tables[HASH_LINK + ring + i] = link;
                }
                if GRAM == 4 {
                    tables[TRIPLE_LINK + first % TRIPLE_LINKS + i] =
                        chain(triple_heads, hash(triples), first + i);
                }
            }
        }
    }

    /// The same for a unit whose bytes are all equal.
    #[inline(always)]
    fn hash_run(&mut self, unit: Unit, first: usize) {
        let (heads, triple_heads) = self.heads.split_at_mut(self.heads.len() - Self::TRIPLE_HEADS);
        let (tables, ring) = (&mut *self.tables, first % HALF);
        let count = &mut tables[COUNT + usize::from(unit.zlib_hash(0))];
        let before = std::mem::replace(count, count.wrapping_add(UNIT as u16));
        for i in 0..UNIT {
            tables[ORDINAL + ring + i] = before.wrapping_add(i as u16);
        }
        chain_run(heads, unit.hash::<GRAM>(0), first, part(tables, HASH_LINK + ring));
        if GRAM == 4 {
            chain_run(
                triple_heads,
                unit.hash::<3>(0),
                first,
                part(tables, TRIPLE_LINK + first % TRIPLE_LINKS),
            );
        }
    }

    /// How many places from this one on are sure to start no match, up to the end of its unit.
    #[inline(always)]
    pub fn hopeless(&self, place: usize) -> usize {
        let rest = self.hopeful[place / UNIT % 8] >> (place % UNIT);
        (rest.trailing_zeros() as usize).min(UNIT - place % UNIT)
    }

    /// The distance to the last place with the same gram. It is over [`FARTHEST`] if there is none.
    #[inline(always)]
    pub fn link(&self, place: usize) -> usize {
        self.tables[LINK + place % HALF].into()
    }

    /// The distance to the last place with the same hash of three bytes. Only places within [`NEAR`] have it.
    #[inline(always)]
    pub fn triple_link(&self, place: usize) -> usize {
        self.tables[TRIPLE_LINK + place % TRIPLE_LINKS].into()
    }

    /// Which of zlib's tries at `place` would be the one at this distance, from 1 on. Both must begin with the same three bytes.
    #[inline(always)]
    pub fn rank(&self, place: usize, distance: usize) -> u16 {
        self.tables[ORDINAL + place % HALF].wrapping_sub(self.tables[ORDINAL + (place - distance) % HALF])
    }
}
