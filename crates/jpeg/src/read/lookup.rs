//! Reading Huffman codes: the bits that come next, and tables that say what they mean.

use crate::huffman::{Code, SIXTEEN_ZEROS, Table};

/// [`Bits::refill`] leaves at least 56 bits, so three steps of at most this many need no test between them.
const MOST_QUICK_BITS: u32 = 18;
pub(super) const STEPS_PER_REFILL: usize = 3;

/// What the end of a block advances by. It passes the last coefficient from any place.
const TO_THE_END: u32 = 64;

/// The zeros that must follow the bytes which [`Bits`] reads. It goes on reading those for ever.
pub(super) const PADDING: usize = 8;

/// Reads from the most significant bit on.
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    /// The first byte that `count` does not cover.
    next: usize,
    /// The coming bits, from the top down.
    pub word: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        assert!(bytes.len() >= PADDING);
        let mut bits = Self { bytes, next: position / 8, word: 0, count: 0 };
        bits.refill();
        bits.consume(position as u32 % 8);
        bits
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        8 * self.next - self.count as usize
    }

    /// The word may have more true bits than `count` says. Those are merged with themselves here.
    #[inline(always)]
    pub fn refill(&mut self) {
        let at = self.next.min(self.bytes.len() - PADDING);
        let coming = self.bytes[at..].first_chunk().expect("the padding is long enough");
        self.word |= u64::from_be_bytes(*coming) >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    pub fn consume(&mut self, count: u32) {
        self.word = self.word.wrapping_shl(count);
        self.count -= count;
    }
}

/// What one code means. From the low end: a byte for its length together with its extra bits, a byte for the places that
/// it advances in the block, and a mask for the extra bits. All zeros stands for no code.
#[derive(Clone, Copy, Default)]
pub(super) struct Step(u32);

impl Step {
    fn of(code: Code, is_dc: bool) -> Self {
        let (size, run) = (u32::from(code.symbol & 15), u32::from(code.symbol >> 4));
        // libjpeg ends a block at any run that has no coefficient, but for the run of sixteen.
        let advance = if is_dc || size > 0 || code.symbol == SIXTEEN_ZEROS { run + 1 } else { TO_THE_END };
        Self((code.length + size) | advance << 8 | ((1 << size) - 1) << 16)
    }

    #[inline(always)]
    pub fn length(self) -> u32 {
        self.0 & 0xff
    }

    #[inline(always)]
    pub fn advance(self) -> usize {
        (self.0 >> 8 & 0xff) as usize
    }

    /// The coefficient, given the word that begins with this code. Extra bits that begin with a 0 stand for a negative
    /// value: with a size of 2, the bits 00, 01, 10 and 11 mean -3, -2, 2 and 3.
    #[inline(always)]
    fn value(self, word: u64) -> i16 {
        let mask = self.0 >> 16;
        let extra = word.wrapping_shr(self.0.wrapping_neg()) as u32 & mask;
        extra.wrapping_sub(std::hint::select_unpredictable(extra <= mask >> 1, mask, 0)) as i16
    }
}

/// A table for decoding. `SIZE` is a power of two, and the codes that are short enough are looked up.
pub(super) struct Lookup<const SIZE: usize> {
    quick: [Step; SIZE],
    /// Every code, in order.
    all: Vec<Step>,
    /// For each length that a code has, the last such code and its place in `all`.
    lengths: Vec<(Code, usize)>,
}

/// Tells the compiler to keep a path out of the way.
#[cold]
#[inline]
fn rarely() {}

#[inline(always)]
fn index<const SIZE: usize>(word: u64) -> usize {
    (word >> (64 - SIZE.ilog2())) as usize
}

impl<const SIZE: usize> Lookup<SIZE> {
    pub fn new(table: &Table, is_dc: bool) -> Self {
        let mut lookup = Self { quick: [Step::default(); SIZE], all: Vec::new(), lengths: Vec::new() };
        for code in table.codes() {
            let step = Step::of(code, is_dc);
            lookup.lengths.pop_if(|last| last.0.length == code.length);
            lookup.lengths.push((code, lookup.all.len()));
            lookup.all.push(step);
            if let Some(spare) =
                SIZE.ilog2().checked_sub(code.length).filter(|_| step.length() <= MOST_QUICK_BITS)
            {
                lookup.quick[(code.bits << spare) as usize..][..1 << spare].fill(step);
            }
        }
        lookup
    }

    /// This is inlined too, since a call would leave the loop around it short of registers.
    #[inline(always)]
    fn search(&self, word: u64) -> Option<Step> {
        for (last, place) in &self.lengths {
            if let Some(earlier) = last.bits.checked_sub((word >> (64 - last.length)) as u32) {
                return self.all.get(place - earlier as usize).copied();
            }
        }
        None
    }

    /// Takes one code and its extra bits, unless the table has no such code. Returns its step and its coefficient.
    #[inline(always)]
    pub fn take(&self, bits: &mut Bits<'_>) -> Option<(Step, i16)> {
        let step = self.quick[index::<SIZE>(bits.word)];
        if step.length() == 0 {
            rarely();
            bits.refill();
            let step = self.search(bits.word)?;
            let value = step.value(bits.word);
            bits.consume(step.length());
            bits.refill();
            return Some((step, value));
        }
        let value = step.value(bits.word);
        bits.consume(step.length());
        Some((step, value))
    }
}

/// Several AC codes at once, for a reader that needs no values.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Leap {
    pub length: u8,
    pub advance: u8,
    /// The advance without the last code. If that passes the end of the block, the leap does not apply.
    pub before_last: u8,
}

pub(super) struct Leaps<const SIZE: usize>([Leap; SIZE]);

impl<const SIZE: usize> Leaps<SIZE> {
    pub fn new(lookup: &Lookup<SIZE>) -> Self {
        Self(std::array::from_fn(|bits| {
            let mut leap = Leap { length: 0, advance: 0, before_last: TO_THE_END as u8 };
            while u32::from(leap.advance) < TO_THE_END {
                let step = lookup.quick[(bits << leap.length) % SIZE];
                let length = u32::from(leap.length) + step.length();
                // The code must lie within the index. Its extra bits need not.
                let code_end = length - (step.0 >> 16).count_ones();
                if step.length() == 0 || code_end > SIZE.ilog2() || length > MOST_QUICK_BITS {
                    break;
                }
                leap = Leap {
                    length: length as u8,
                    advance: leap.advance + step.advance() as u8,
                    before_last: leap.advance,
                };
            }
            leap
        }))
    }

    #[inline(always)]
    pub fn get(&self, bits: &Bits<'_>) -> Leap {
        self.0[index::<SIZE>(bits.word)]
    }
}
