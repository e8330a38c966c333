//! The tokens of one block, in each sort of scan.

use super::tokens::Pen;
use crate::frame::{Block, Scan, ZIGZAG};
use crate::huffman::{END_OF_BLOCK, SIXTEEN_ZEROS};

/// For each row of a block and each set of its columns, those coefficients as bits in the zigzag order.
static IN_ZIGZAG: [[u64; 256]; 8] = {
    let (mut sets, mut k) = ([[0; 256]; 8], 0);
    while k < 64 {
        let (row, column, mut set) = (ZIGZAG[k] as usize / 8, ZIGZAG[k] % 8, 0);
        while set < 256 {
            sets[row][set] |= (set as u64 >> column & 1) << k;
            set += 1;
        }
        k += 1;
    }
    sets
};

/// The coefficients whose magnitudes have a bit above the low `shift`, as bits in the zigzag order.
#[inline(always)]
fn significant(block: &Block, shift: u32) -> u64 {
    let mut flags = [0u8; 64];
    flags
        .iter_mut()
        .zip(block)
        .for_each(|(flag, value)| *flag = u8::from(value.unsigned_abs() >> shift != 0));
    // The product gathers the low bit of each of eight bytes in its top byte.
    let set = |row: &[u8; 8]| (u64::from_le_bytes(*row).wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize;
    flags.as_chunks().0.iter().zip(&IN_ZIGZAG).fold(0, |all, (row, sets)| all | sets[set(row)])
}

/// Calls `visit` with each place in a set, and its coefficient.
#[inline(always)]
fn each(block: &Block, mut set: u64, mut visit: impl FnMut(usize, i32)) {
    while set != 0 {
        let k = set.trailing_zeros() as usize;
        visit(k, block[usize::from(ZIGZAG[k % 64]) % 64].into());
        set &= set - 1;
    }
}

/// Writes the AC of a sequential scan.
#[inline(always)]
pub(super) fn sequential(pen: &mut Pen<'_>, first_kind: usize, block: &Block) {
    let mut next = 1;
    each(
        block,
        significant(block, 0) & !1,
        #[inline(always)]
        |k, value| {
            pen.ac(first_kind, k - next, value);
            next = k + 1;
        },
    );
    if next < 64 {
        pen.symbol(first_kind + usize::from(END_OF_BLOCK), 0, 0);
    }
}

/// The next bits of coefficients that an earlier scan has begun, with the latest at the low end.
#[derive(Clone, Copy, Default)]
pub(super) struct Corrections {
    pub bits: u64,
    pub count: u32,
}

/// A block, as a progressive scan of its AC sees it.
pub(super) struct Band<'a> {
    block: &'a Block,
    scan: &'a Scan,
    /// The coefficients of which this scan has something to say, and those among them that it is the first to mention.
    all: u64,
    new: u64,
}

impl<'a> Band<'a> {
    #[inline(always)]
    pub fn new(block: &'a Block, scan: &'a Scan) -> Self {
        let within = u64::MAX >> (64 - scan.coefficients.len()) << scan.coefficients.start;
        let all = significant(block, scan.shift) & within;
        let old = if scan.refines && all != 0 { significant(block, scan.shift + 1) } else { 0 };
        Self { block, scan, all, new: all & !old }
    }

    /// Whether the block has no symbol, and so only lengthens a run of empty blocks.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.new == 0
    }

    /// Writes the symbols. Unless the last is at the end of the band, the rest of the block counts as an empty one, and
    /// this returns its corrections.
    #[inline(always)]
    pub fn write(&self, pen: &mut Pen<'_>, first_kind: usize) -> Option<Corrections> {
        let (shift, end) = (self.scan.shift, 64 - self.new.leading_zeros() as usize);
        let (mut next, mut run, mut waiting) = (self.scan.coefficients.start, 0, Corrections::default());
        if !self.scan.refines {
            each(
                self.block,
                self.all,
                #[inline(always)]
                |k, value| {
                    pen.ac(first_kind, k - next, value.signum() * (value.abs() >> shift));
                    next = k + 1;
                },
            );
        } else {
            // A run counts only zeros. Each symbol is followed by the corrections of the coefficients that it passes.
            each(
                self.block,
                self.all,
                #[inline(always)]
                |k, value| {
                    (run, next) = (run + k - next, k + 1);
                    while run >= 16 && k < end {
                        pen.symbol(first_kind + usize::from(SIXTEEN_ZEROS), 0, 0);
                        pen.bare(waiting.bits, std::mem::take(&mut waiting.count));
                        run -= 16;
                    }
                    if self.new >> k & 1 == 0 {
                        waiting = Corrections {
                            bits: waiting.bits << 1 | (value.abs() >> shift & 1) as u64,
                            count: waiting.count + 1,
                        };
                    } else {
                        let kind = first_kind + 16 * std::mem::take(&mut run);
                        pen.refinement(kind, value > 0, waiting.bits, std::mem::take(&mut waiting.count));
                    }
                },
            );
        }
        (end < self.scan.coefficients.end).then_some(waiting)
    }
}

/// Empty blocks that have yet to be written, as one symbol and then their corrections.
#[derive(Default)]
pub(super) struct EmptyRun {
    blocks: u32,
    corrections: Vec<Corrections>,
    bits: u32,
}

impl EmptyRun {
    /// libjpeg ends a run at this many blocks, or once it has more than this many corrections.
    const MOST_BLOCKS: u32 = 0x7fff;
    const MOST_BITS: u32 = 937;

    /// The tokens that an inherited run can take, beyond those that are allowed for a block.
    pub const MOST_TOKENS: usize = Self::MOST_BITS as usize + 64;

    #[inline(always)]
    pub fn add(&mut self, pen: &mut Pen<'_>, first_kind: usize, corrections: Corrections) {
        self.blocks += 1;
        if corrections.count > 0 {
            self.corrections.push(corrections);
            self.bits += corrections.count;
        }
        if self.blocks == Self::MOST_BLOCKS || self.bits > Self::MOST_BITS {
            self.end(pen, first_kind);
        }
    }

    #[inline(always)]
    pub fn end(&mut self, pen: &mut Pen<'_>, first_kind: usize) {
        if let Some(size) = self.blocks.checked_ilog2() {
            pen.symbol(first_kind + 16 * size as usize, self.blocks - (1 << size), size);
            for corrections in &self.corrections {
                pen.bare(corrections.bits, corrections.count);
            }
            self.corrections.clear();
            (self.blocks, self.bits) = (0, 0);
        }
    }
}
