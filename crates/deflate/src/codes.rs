//! The alphabets of RFC 1951, a block's two Huffman codes, and the header that describes them.

use crate::bits::Writer;
use crate::trees;

/// The symbol that ends a block. Literals come before it, and lengths after it.
pub const END: usize = 256;

/// The order in which a header gives the lengths of its own code.
const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The symbol for a length less three, and the number of its low bits that follow.
pub fn length_symbol(excess: usize) -> (usize, u32) {
    let extra = (excess | 4).ilog2() - 2;
    if excess == 255 { (285, 0) } else { (END + 1 + 4 * extra as usize + (excess >> extra), extra) }
}

/// The symbol for a distance less one, and the number of its low bits that follow.
#[inline(always)]
pub fn distance_symbol(excess: usize) -> (usize, u32) {
    let extra = (excess | 2).ilog2() - 1;
    (2 * extra as usize + (excess >> extra), extra)
}

/// How often a block has each symbol, and how many bits follow its symbols in all.
pub struct Counts {
    pub main: [u32; 286],
    pub distances: [u32; 30],
    pub extra_bits: usize,
}

/// The length of each symbol's code.
pub struct Codes {
    pub main: [u8; 288],
    pub distances: [u8; 30],
}

fn cost(counts: &[u32], lengths: &[u8]) -> usize {
    counts.iter().zip(lengths).map(|(&count, &length)| count * u32::from(length)).sum::<u32>() as usize
}

impl Codes {
    pub fn fixed() -> Self {
        let length = |symbol| match symbol {
            144..256 => 9,
            256..280 => 7,
            _ => 8,
        };
        Self { main: std::array::from_fn(length), distances: [5; 30] }
    }

    pub fn fitted(counts: &Counts) -> Self {
        let mut main = [0; 288];
        main[..286].copy_from_slice(&trees::lengths(&counts.main, 15));
        Self { main, distances: trees::lengths(&counts.distances, 15) }
    }

    /// The bits that the symbols take in these codes.
    pub fn cost(&self, counts: &Counts) -> usize {
        cost(&counts.main, &self.main) + cost(&counts.distances, &self.distances) + counts.extra_bits
    }
}

/// The canonical code with these lengths, with each word's first bit lowest.
pub fn words<const N: usize>(lengths: &[u8; N]) -> [u16; N] {
    let mut next = [0u32; 17];
    lengths.iter().filter(|&&length| length > 0).for_each(|&length| next[usize::from(length) + 1] += 2);
    (2..16).for_each(|length| next[length] += 2 * next[length - 1]);
    lengths.map(|length| {
        let word = next[usize::from(length)];
        next[usize::from(length)] += 1;
        ((word << (16 - length)) as u16).reverse_bits()
    })
}

/// The description of fitted codes: their lengths, with repeats shortened, in a third code.
pub struct Header {
    /// How many lengths of each code are given.
    given: [usize; 3],
    /// Each symbol, and the value of the bits that follow it.
    symbols: Vec<(u8, u8)>,
    lengths: [u8; 19],
}

fn extra_bits(symbol: u8) -> u32 {
    match symbol {
        16 => 2,
        17 => 3,
        18 => 7,
        _ => 0,
    }
}

fn without_last_zeros(lengths: &[u8]) -> &[u8] {
    &lengths[..lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1)]
}

impl Header {
    pub fn of(codes: &Codes) -> Self {
        let (main, distances) = (without_last_zeros(&codes.main), without_last_zeros(&codes.distances));
        let mut symbols = Vec::with_capacity(main.len() + distances.len());
        for run in [main, distances].into_iter().flat_map(|lengths| lengths.chunk_by(|a, b| a == b)) {
            let length = run[0];
            // Zeros need no first one to repeat.
            let (first, most) = if length == 0 { (0, 138) } else { (1, 6) };
            symbols.extend(std::iter::repeat_n((length, 0), first));
            for repeats in run[first..].chunks(most).map(|part| part.len() as u8) {
                match repeats {
                    ..3 => symbols.extend(std::iter::repeat_n((length, 0), repeats.into())),
                    _ if length > 0 => symbols.push((16, repeats - 3)),
                    3..11 => symbols.push((17, repeats - 3)),
                    _ => symbols.push((18, repeats - 11)),
                }
            }
        }
        let mut counts = [0; 19];
        symbols.iter().for_each(|it| counts[usize::from(it.0)] += 1);
        let lengths = trees::lengths(&counts, 7);
        let own = without_last_zeros(&HEADER_ORDER.map(|symbol| lengths[symbol])).len().max(4);
        Self { given: [main.len(), distances.len(), own], symbols, lengths }
    }

    /// Its length in bits.
    pub fn cost(&self) -> usize {
        let bits =
            |&(symbol, _): &(u8, u8)| u32::from(self.lengths[usize::from(symbol)]) + extra_bits(symbol);
        14 + 3 * self.given[2] + self.symbols.iter().map(bits).sum::<u32>() as usize
    }

    #[inline(always)]
    pub fn write(&self, writer: &mut Writer) {
        let [main, distances, own] = self.given;
        writer.write(((main - 257) | (distances - 1) << 5 | (own - 4) << 10) as u64, 14);
        for &symbol in &HEADER_ORDER[..own] {
            writer.write(self.lengths[symbol].into(), 3);
        }
        let words = words(&self.lengths);
        for &(symbol, extra) in &self.symbols {
            writer.write(words[usize::from(symbol)].into(), self.lengths[usize::from(symbol)].into());
            writer.write(extra.into(), extra_bits(symbol));
        }
    }
}
