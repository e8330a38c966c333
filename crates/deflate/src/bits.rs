//! Writing bits, lowest first, and joining strings of them that were written apart.

/// Writes into a buffer that has eight bytes to spare.
pub struct Writer<'a> {
    bytes: &'a mut [u8],
    whole: usize,
    waiting: u64,
    count: u32,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, whole: 0, waiting: 0, count: 0 }
    }

    /// Writes up to 56 bits.
    #[inline(always)]
    pub fn write(&mut self, bits: u64, count: u32) {
        self.waiting |= bits << self.count;
        self.count += count;
        self.bytes[self.whole..self.whole + 8].copy_from_slice(&self.waiting.to_le_bytes());
        self.whole += self.count as usize / 8;
        self.waiting >>= self.count & 56;
        self.count %= 8;
    }
}

/// The bits at the end of the stream that do not yet fill a byte.
#[derive(Default)]
pub struct Tail {
    bits: u8,
    count: usize,
}

impl Tail {
    /// Adds the first `count` bits of `bytes`. The rest of their last byte must be zero.
    pub fn append(&mut self, bytes: &[u8], count: usize, out: &mut Vec<u8>) {
        let (bytes, shift) = (&bytes[..count.div_ceil(8)], self.count as u32);
        let (words, rest) = bytes.as_chunks::<8>();
        let (start, mut carry) = (out.len(), u64::from(self.bits));
        out.resize(start + 8 * words.len() + 8, 0);
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        let mut shifted = |word: [u8; 8]| {
            let word = u64::from_le_bytes(word);
            (std::mem::replace(&mut carry, word >> 1 >> (63 - shift)) | word << shift).to_le_bytes()
        };
        let targets = out[start..].as_chunks_mut::<8>().0;
        targets.iter_mut().zip(words).for_each(|(target, &word)| *target = shifted(word));
        targets[words.len()] = shifted(last);
        let end = start + (self.count + count) / 8;
        *self = Self { bits: out[end], count: (self.count + count) % 8 };
        out.truncate(end);
    }

    /// Fills the last byte with zeros.
    pub fn align(&mut self, out: &mut Vec<u8>) {
        let tail = std::mem::take(self);
        out.extend((tail.count > 0).then_some(tail.bits));
    }
}
