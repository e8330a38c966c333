//! A scan's symbols and bare bits, kept until the tables are known.
//!
//! A *token* has 16 bits. The high ten are its *kind*: a table and a symbol. The low six are the first of the symbol's
//! extra bits. Any more follow in tokens of bare bits. So coding is one look-up for each token, with no branch.
//!
//! A noisy image would then need more room than libjpeg's blocks, which have 16 bits for each coefficient. So the kinds
//! that a DC table leaves unused serve two sorts of *wide* token, whose kind holds some of their bits.

use crate::huffman::{SIXTEEN_ZEROS, Tables};
use base::error::{Reason, Result, decline_if};
use std::ops::RangeInclusive;

pub(super) const KINDS: usize = 1 << 10;
const INLINE_BITS: u32 = 6;

/// A file has at most two tables of each sort, and each has 256 kinds.
pub(super) const MOST_TABLES: usize = 2;

/// The kind of a token of n bare bits is this plus n. No DC symbol is so high.
const BARE: usize = 0x10;

/// A wide token for 13 bare bits is this kind's first, plus the bits.
const WIDE_BARE: usize = 0x80;
const WIDE_BARE_BITS: u32 = 13;

/// A wide token for an AC of one of these sizes, with no zeros before it, is this kind's first, plus the extra bits with a
/// 1 before them. The kind is counted from that of the DC table with the same number.
const WIDE_AC: usize = 0x20;
const WIDE_SIZES: RangeInclusive<u32> = 7..=10;

/// Each kind of wide token for an AC table, with its size and its high extra bits.
fn wide_kinds(table: usize) -> impl Iterator<Item = (usize, u32, u32)> {
    let of_size = move |size: u32| {
        let count = 1 << (size - INLINE_BITS);
        (0..count).map(move |high| (first_dc_kind(table) + WIDE_AC + (count + high) as usize, size, high))
    };
    WIDE_SIZES.flat_map(of_size)
}

pub(super) fn first_dc_kind(table: usize) -> usize {
    table << 8
}

pub(super) const fn first_ac_kind(table: usize) -> usize {
    (MOST_TABLES + table) << 8
}

/// A value's size, and its extra bits. Those of a negative value are its magnitude's, inverted.
#[inline(always)]
const fn size_and_bits(value: i32) -> (u32, u32) {
    let size = 32 - value.unsigned_abs().leading_zeros();
    (size, (value + (value >> 31)) as u32 & ((1 << size) - 1))
}

/// The largest AC that one token holds after some zeros, and after none.
const MOST_NARROW: i32 = (1 << INLINE_BITS) - 1;
const MOST_WIDE: i32 = (1 << *WIDE_SIZES.end()) - 1;

/// For each run of zeros, the least magnitude that takes several tokens. One test is all that a usual AC needs.
static FITS_BELOW: [u16; 64] = {
    let (mut limits, mut run) = ([0; 64], 0);
    while run < 16 {
        limits[run] = 1 + if run == 0 { MOST_WIDE } else { MOST_NARROW } as u16;
        run += 1;
    }
    limits
};

/// The token of the first table for each AC that has no zeros before it, from the lowest on.
static AC_TOKENS: [u16; 2 * MOST_WIDE as usize + 2] = {
    let (mut tokens, mut value) = ([0; 2 * MOST_WIDE as usize + 2], -MOST_WIDE);
    while value <= MOST_WIDE {
        let (size, bits) = size_and_bits(value);
        tokens[(value + MOST_WIDE) as usize] = match value.abs() <= MOST_NARROW {
            true => (first_ac_kind(0) as u32 + size) << INLINE_BITS | bits,
            false => (WIDE_AC as u32) << INLINE_BITS | 1 << size | bits,
        } as u16;
        value += 1;
    }
    tokens
};

/// A block needs at most two tokens for each coefficient, and a few more to end the run of empty blocks before it.
pub(super) const MOST_FOR_A_BLOCK: usize = 2 * 64 + 8;

/// Writes tokens into a buffer that has room for them.
pub(super) struct Pen<'a> {
    buffer: &'a mut [u16],
    pub count: usize,
}

impl<'a> Pen<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut [u16]) -> Self {
        Self { buffer, count: 0 }
    }

    #[inline(always)]
    pub fn token(&mut self, token: u16) {
        self.buffer[self.count] = token;
        self.count += 1;
    }

    /// Writes the low `count` bits of `bits`.
    #[inline(always)]
    pub fn bare(&mut self, bits: u64, mut count: u32) {
        while count >= WIDE_BARE_BITS {
            count -= WIDE_BARE_BITS;
            self.token(
                (WIDE_BARE << INLINE_BITS) as u16 | (bits >> count) as u16 & ((1 << WIDE_BARE_BITS) - 1),
            );
        }
        while count > 0 {
            let taken = count.min(INLINE_BITS);
            count -= taken;
            self.token(
                ((BARE as u16 + taken as u16) << INLINE_BITS) | (bits >> count) as u16 & ((1 << taken) - 1),
            );
        }
    }

    /// Writes a symbol that has `count` extra bits.
    #[inline(always)]
    pub fn symbol(&mut self, kind: usize, bits: u32, count: u32) {
        let rest = count.saturating_sub(INLINE_BITS);
        self.token((kind << INLINE_BITS) as u16 | (bits >> rest) as u16);
        self.bare(bits.into(), rest);
    }

    /// Writes a refining scan's new coefficient, whose size is always 1, and then `count` bare bits. The token takes in the
    /// first few of those, as if they made the size larger.
    #[inline(always)]
    pub fn refinement(&mut self, kind: usize, is_positive: bool, bits: u64, count: u32) {
        let rest = count.saturating_sub(INLINE_BITS - 1);
        let (taken, size) = (bits >> rest & ((1 << (count - rest)) - 1), 1 + count - rest);
        self.symbol(kind + size as usize, u32::from(is_positive) << (size - 1) | taken as u32, size);
        self.bare(bits, rest);
    }

    /// Writes a value, whose symbol is this kind's plus its size.
    #[inline(always)]
    pub fn value(&mut self, kind: usize, value: i32) {
        // No 8-bit image has a size past 11, and `Counts::check` refuses one. It must still fit its four bits.
        let (size, bits) = size_and_bits(value.clamp(-4095, 4095));
        self.symbol(kind + size as usize, bits, size);
    }

    /// Writes an AC that follows `run` zeros. `first_kind` is that of its table.
    #[inline(always)]
    pub fn ac(&mut self, first_kind: usize, run: usize, value: i32) {
        if value.unsigned_abs() < u32::from(FITS_BELOW[run % 64]) {
            let further = (first_kind - first_ac_kind(0) + 16 * run) << INLINE_BITS;
            return self.token(AC_TOKENS[(value + MOST_WIDE) as usize % AC_TOKENS.len()] + further as u16);
        }
        for _ in 0..run / 16 {
            self.symbol(first_kind + usize::from(SIXTEEN_ZEROS), 0, 0);
        }
        self.value(first_kind + 16 * (run % 16), value);
    }
}

/// How often each kind of token occurs.
pub(super) struct Counts(pub [u64; KINDS]);

impl Counts {
    pub fn new() -> Box<Self> {
        Box::new(Self([0; KINDS]))
    }

    pub fn of_pieces(pieces: &[Box<[u16]>]) -> Box<Self> {
        // Neighbours often have the same kind, and would wait for each other's counter.
        let mut lanes = [[0u32; KINDS]; 4];
        for piece in pieces {
            let (fours, rest) = piece.as_chunks::<4>();
            let mut count = |tokens: &[u16]| {
                tokens
                    .iter()
                    .zip(&mut lanes)
                    .for_each(|(&token, lane)| lane[usize::from(token >> INLINE_BITS)] += 1);
            };
            fours.iter().for_each(|four| count(four));
            count(rest);
        }
        Box::new(Self(std::array::from_fn(|kind| lanes.iter().map(|lane| u64::from(lane[kind])).sum())))
    }

    /// For a few tokens. [`Self::of_pieces`] is quicker for many.
    pub fn count(&mut self, tokens: &[u16]) {
        tokens.iter().for_each(|&token| self.0[usize::from(token >> INLINE_BITS)] += 1);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, count)| *sum += count);
    }

    /// The counts of a DC table's symbols.
    pub fn of_dc(&self, table: usize) -> [u64; 256] {
        std::array::from_fn(|symbol| if symbol < BARE { self.0[first_dc_kind(table) + symbol] } else { 0 })
    }

    pub fn of_ac(&self, table: usize, refines: bool) -> [u64; 256] {
        let mut counts = [0; 256];
        for (kind, count) in self.0[first_ac_kind(table)..][..256].iter().enumerate() {
            counts[if refines { kind & 0xf0 | (kind & 15).min(1) } else { kind }] += count;
        }
        wide_kinds(table).for_each(|(kind, size, _)| counts[size as usize] += self.0[kind]);
        counts
    }

    /// Fails where libjpeg would: at a coefficient that is too large for an 8-bit image, or a symbol without a code.
    pub fn check(&self, codes: &Codes) -> Result<()> {
        let is_too_large = |kind: usize| {
            if kind < first_ac_kind(0) { (12..BARE).contains(&(kind % 256)) } else { kind % 16 > 10 }
        };
        let is_wrong = |kind: usize| self.0[kind] > 0 && (is_too_large(kind) || codes.0[kind] == 0);
        decline_if((0..KINDS).any(is_wrong), Reason::JpegCoefficient)
    }
}

/// For each kind of token, its code with room for the token's own bits. That is shifted left by 5, and the low bits
/// hold the length of both together.
pub(super) struct Codes([u32; KINDS]);

/// A number of bits, and the bytes that hold them from the most significant bit on. The rest are zeros.
pub(super) struct Coded {
    pub bytes: Vec<u8>,
    pub bits: usize,
}

impl Codes {
    pub fn new(tables: &Tables, refines: bool) -> Self {
        let mut codes = [0; KINDS];
        let mut set = |kind: usize, bits: u32, length: u32, extra: u32| {
            let inline = extra.min(INLINE_BITS);
            codes[kind] = bits << inline << 5 | (length + inline);
        };
        for table in 0..MOST_TABLES {
            for code in tables.dc[table].codes().filter(|code| usize::from(code.symbol) < BARE) {
                set(
                    first_dc_kind(table) + usize::from(code.symbol),
                    code.bits,
                    code.length,
                    code.symbol.into(),
                );
            }
            for code in tables.ac[table].codes() {
                // Without a size, the high bits of a symbol count the extra bits of a run of empty blocks.
                let (run, size) = (code.symbol >> 4, code.symbol & 15);
                let extra = if size > 0 || code.symbol == SIXTEEN_ZEROS { size } else { run };
                set(first_ac_kind(table) + usize::from(code.symbol), code.bits, code.length, extra.into());
                for more in (1..INLINE_BITS).filter(|_| refines && size == 1) {
                    set(
                        first_ac_kind(table) + usize::from(code.symbol) + more as usize,
                        code.bits,
                        code.length,
                        1 + more,
                    );
                }
                for (kind, size, high) in wide_kinds(table).filter(|wide| wide.1 == u32::from(code.symbol)) {
                    let count = size - INLINE_BITS;
                    set(kind, code.bits << count | high, code.length + count, INLINE_BITS);
                }
            }
        }
        (1..=INLINE_BITS).for_each(|count| set(BARE + count as usize, 0, 0, count));
        let count = WIDE_BARE_BITS - INLINE_BITS;
        (0..1 << count).for_each(|high| set(WIDE_BARE + high as usize, high, count, INLINE_BITS));
        Self(codes)
    }

    #[inline(always)]
    pub fn code(&self, tokens: &[u16]) -> Coded {
        // A token has at most 26 bits. So two of them fit in a word, beside the 7 bits of an unfinished byte.
        let (mut bytes, mut full) = (vec![0; tokens.len() * 26 / 8 + 16], 0);
        let (mut word, mut count) = (0u64, 0u32);
        let mut write = |tokens: &[u16]| {
            for &token in tokens {
                let code = self.0[usize::from(token >> INLINE_BITS)];
                word =
                    word << (code & 31) | u64::from(code >> 5 | u32::from(token) & ((1 << INLINE_BITS) - 1));
                count += code & 31;
            }
            bytes[full..full + 8].copy_from_slice(&word.wrapping_shl(count.wrapping_neg()).to_be_bytes());
            (full, count) = (full + count as usize / 8, count % 8);
        };
        let (pairs, rest) = tokens.as_chunks::<2>();
        pairs.iter().for_each(|pair| write(pair));
        if !rest.is_empty() {
            write(rest);
        }
        Coded { bytes: bytes[..full + 1].to_vec(), bits: 8 * full + count as usize }
    }
}
