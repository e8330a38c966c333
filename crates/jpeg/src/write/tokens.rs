//! A scan's symbols and bare bits, kept until the tables are known.
//!
//! A *token* has 16 bits. The high ten are its *kind*: a table and a symbol. The low six are the first of the symbol's
//! extra bits. Any more follow in tokens of bare bits. So coding is one look-up for each token, with no branch.

use crate::huffman::{SIXTEEN_ZEROS, Tables};
use base::error::{Reason, Result, decline_if};

pub(super) const KINDS: usize = 1 << 10;
const INLINE_BITS: u32 = 6;

/// A file has at most two tables of each sort, and each has 256 kinds.
pub(super) const MOST_TABLES: usize = 2;

/// The kind of a token of n bare bits is this plus n. No DC symbol is so high.
const BARE: usize = 0x10;

pub(super) fn first_dc_kind(table: usize) -> usize {
    table << 8
}

pub(super) fn first_ac_kind(table: usize) -> usize {
    (MOST_TABLES + table) << 8
}

/// A value's size, and its extra bits. Those of a negative value are its magnitude's, inverted.
#[inline(always)]
const fn size_and_bits(value: i32) -> (u32, u32) {
    let size = 32 - value.unsigned_abs().leading_zeros();
    (size, (value + (value >> 31)) as u32 & ((1 << size) - 1))
}

/// The low ten bits of the token for each value from -63 to 63.
const SMALL: [u16; 127] = {
    let (mut tokens, mut i) = ([0; 127], 0);
    while i < tokens.len() {
        let (size, bits) = size_and_bits(i as i32 - 63);
        tokens[i] = (size << INLINE_BITS | bits) as u16;
        i += 1;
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

    /// Writes a value that follows `run` zeros. `first_kind` is that of its table.
    #[inline(always)]
    pub fn value(&mut self, first_kind: usize, mut run: usize, value: i32) {
        while run >= 16 {
            self.symbol(first_kind + usize::from(SIXTEEN_ZEROS), 0, 0);
            run -= 16;
        }
        let kind = first_kind + 16 * run;
        match SMALL.get((value + 63) as usize) {
            Some(small) => self.token((kind << INLINE_BITS) as u16 + small),
            // No 8-bit image has a size past 11, and `Counts::check` refuses one. It must still fit its four bits.
            None => {
                let (size, bits) = size_and_bits(value.clamp(-4095, 4095));
                self.symbol(kind + size as usize, bits, size);
            }
        }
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

    /// The counts of one table's symbols.
    pub fn of_table(&self, first_kind: usize) -> [u64; 256] {
        let is_bare = |symbol| first_kind == 0 && symbol >= BARE;
        std::array::from_fn(|symbol| if is_bare(symbol) { 0 } else { self.0[first_kind + symbol] })
    }

    /// Fails where libjpeg would: at a coefficient that is too large for an 8-bit image, or a symbol without a code.
    pub fn check(&self, codes: &Codes) -> Result<()> {
        let is_too_large = |kind: usize| kind % 16 > if kind < first_ac_kind(0) { 11 } else { 10 };
        let is_wrong = |kind: usize| self.0[kind] > 0 && (is_too_large(kind) || codes.0[kind] == 0);
        decline_if((0..KINDS).any(is_wrong), Reason::JpegCoding)
    }
}

/// For each kind of token, its code with room for the token's own bits. That is shifted left by 8, and the low byte
/// holds the length of both together.
pub(super) struct Codes([u32; KINDS]);

/// A number of bits, and the bytes that hold them from the most significant bit on. The rest are zeros.
pub(super) struct Coded {
    pub bytes: Vec<u8>,
    pub bits: usize,
}

impl Codes {
    pub fn new(tables: &Tables) -> Self {
        let mut codes = [0; KINDS];
        let mut set = |kind: usize, bits: u32, length: u32, extra: u32| {
            let inline = extra.min(INLINE_BITS);
            codes[kind] = bits << inline << 8 | (length + inline);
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
            }
        }
        (1..=INLINE_BITS).for_each(|count| set(BARE + count as usize, 0, 0, count));
        Self(codes)
    }

    #[inline(always)]
    pub fn code(&self, tokens: &[u16]) -> Coded {
        // A token has at most 22 bits. So two of them fit in a word, beside the 7 bits of an unfinished byte.
        let (mut bytes, mut full) = (vec![0; tokens.len() * 22 / 8 + 16], 0);
        let (mut word, mut count) = (0u64, 0u32);
        let mut write = |tokens: &[u16]| {
            for &token in tokens {
                let code = self.0[usize::from(token >> INLINE_BITS)];
                word = word.wrapping_shl(code)
                    | u64::from(code >> 8 | u32::from(token) & ((1 << INLINE_BITS) - 1));
                count += code & 0xff;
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
