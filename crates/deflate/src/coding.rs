//! Turning one block into bits. It is stored, or written in the fixed codes or in its own, whichever zlib reckons shortest.

use crate::bits::{Tail, Writer};
use crate::blocks::Block;
use crate::codes::{Codes, Counts, END, Header, distance_symbol, length_symbol, words};
use base::Vectors;

/// A buffer is replaced if it is so much larger than its block.
const SPARE: usize = 12 << 10;

/// A block's bits, from the start of a byte. The buffer serves one block after another.
#[derive(Default)]
pub struct Coded {
    bytes: Vec<u8>,
    /// `None` if the block is to be stored.
    bits: Option<usize>,
}

impl Coded {
    pub fn code(&mut self, block: &Block) {
        Vectors::best().run(
            #[inline(always)]
            || self.choose_and_write(block),
        );
    }

    #[inline(always)]
    fn choose_and_write(&mut self, block: &Block) {
        let counts = count(block);
        let (fixed, fitted) = (Codes::fixed(), Codes::fitted(&counts));
        let header = Header::of(&fitted);
        let (fixed_bits, fitted_bits) = (3 + fixed.cost(&counts), 3 + header.cost() + fitted.cost(&counts));
        let is_fixed = fixed_bits.div_ceil(8) <= fitted_bits.div_ceil(8);
        let bits = if is_fixed { fixed_bits } else { fitted_bits };
        let size = bits.div_ceil(8);
        if block.plain.is_some_and(|plain| plain.len() + 4 <= size) {
            self.bits = None;
            return;
        }
        self.bits = Some(bits);
        if !(size + 8..size + SPARE).contains(&self.bytes.len()) {
            self.bytes = vec![0; size + SPARE / 2];
        }
        let mut writer = Writer::new(&mut self.bytes);
        writer.write(u64::from(block.is_last) | if is_fixed { 2 } else { 4 }, 3);
        if !is_fixed {
            header.write(&mut writer);
        }
        write_symbols(block, if is_fixed { &fixed } else { &fitted }, writer);
    }

    /// Adds the block that was last coded to the stream.
    pub fn append(&self, block: &Block, tail: &mut Tail, out: &mut Vec<u8>) {
        if let Some(bits) = self.bits {
            return tail.append(&self.bytes, bits, out);
        }
        let plain = block.plain.unwrap_or_default();
        tail.append(&[block.is_last.into()], 3, out);
        tail.align(out);
        out.extend([plain.len() as u16, !plain.len() as u16].map(u16::to_le_bytes).as_flattened());
        out.extend_from_slice(plain);
    }
}

#[inline(always)]
fn count(block: &Block) -> Counts {
    let (mut literals, mut lengths, mut distances) = ([[0u32; 256]; 4], [0u32; 256], [0u32; 32]);
    for span in &block.spans {
        span.walk(
            #[inline(always)]
            |bytes, count, it| {
                let (words, rest) = bytes[..count].as_chunks::<8>();
                for &word in words {
                    let word = u64::from_le_bytes(word);
                    (0..8).for_each(|i| literals[i % 4][(word >> (8 * i)) as usize % 256] += 1);
                }
                rest.iter().for_each(|&byte| literals[0][usize::from(byte)] += 1);
                if let Some(it) = it {
                    lengths[usize::from(it.excess)] += 1;
                    distances[distance_symbol(usize::from(it.distance) - 1).0 % 32] += 1;
                }
            },
        );
    }
    let mut counts =
        Counts { main: [0; 286], distances: std::array::from_fn(|i| distances[i]), extra_bits: 0 };
    for i in 0..256 {
        counts.main[i] = literals.iter().map(|part| part[i]).sum();
        let (symbol, extra) = length_symbol(i);
        counts.main[symbol] += lengths[i];
        counts.extra_bits += (lengths[i] * extra) as usize;
    }
    counts.main[END] = 1;
    counts.extra_bits += (2..30).map(|symbol| distances[symbol] as usize * (symbol / 2 - 1)).sum::<usize>();
    counts
}

#[inline(always)]
fn write_symbols(block: &Block, codes: &Codes, mut writer: Writer) {
    let (main, distances) = (words(&codes.main), words(&codes.distances));
    let word = |symbol: usize| (u32::from(main[symbol]), u32::from(codes.main[symbol]));
    let literals: [_; 256] = std::array::from_fn(word);
    let lengths: [_; 256] = std::array::from_fn(|excess| {
        let (symbol, extra) = length_symbol(excess);
        let (bits, count) = word(symbol);
        (bits | (excess as u32 & ((1 << extra) - 1)) << count, count + extra)
    });
    let then =
        |first: (u64, u32), next: (u32, u32)| (first.0 | u64::from(next.0) << first.1, first.1 + next.1);
    for span in &block.spans {
        span.walk(
            #[inline(always)]
            |bytes, count, it| {
                let (triples, rest) = bytes[..count].as_chunks::<3>();
                for triple in triples {
                    let (bits, count) =
                        triple.iter().fold((0, 0), |all, &it| then(all, literals[usize::from(it)]));
                    writer.write(bits, count);
                }
                for &byte in rest {
                    let (bits, count) = literals[usize::from(byte)];
                    writer.write(bits.into(), count);
                }
                if let Some(it) = it {
                    let excess = usize::from(it.distance) - 1;
                    let (symbol, extra) = distance_symbol(excess);
                    let length = then((0, 0), lengths[usize::from(it.excess)]);
                    let both = then(length, (distances[symbol].into(), codes.distances[symbol].into()));
                    let (bits, count) = then(both, (excess as u32 & ((1 << extra) - 1), extra));
                    writer.write(bits, count);
                }
            },
        );
    }
    writer.write(word(END).0.into(), word(END).1);
}
