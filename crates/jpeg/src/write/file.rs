//! Joining coded pieces into the bytes of a file.

use super::tokens::Coded;
use base::error::Result;

/// Takes a file's bytes, in order.
pub type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Bytes are passed on once there are this many.
const BUFFERED_BYTES: usize = 256 << 10;

pub(super) struct File<'a> {
    /// Markers may be added here between scans.
    pub bytes: Vec<u8>,
    sink: &'a mut Sink<'a>,
    /// The bits of an unfinished byte, from the top of the word down.
    word: u64,
    count: u32,
}

impl<'a> File<'a> {
    pub fn new(sink: &'a mut Sink<'a>) -> Self {
        Self { bytes: Vec::new(), sink, word: 0, count: 0 }
    }

    pub fn append(&mut self, coded: &Coded) -> Result<()> {
        let words = &coded.bytes.as_chunks::<8>().0[..coded.bits / 64];
        for word in words.iter().map(|word| u64::from_be_bytes(*word)) {
            let whole = self.word | word >> self.count;
            self.word = word << 1 << (63 - self.count);
            // Only a byte of 0xFF has its top bit set, and loses it when 1 is added.
            if whole & !whole.wrapping_add(0x0101_0101_0101_0101) & 0x8080_8080_8080_8080 == 0 {
                self.bytes.extend_from_slice(&whole.to_be_bytes());
            } else {
                whole.to_be_bytes().into_iter().for_each(|byte| self.push(byte));
            }
        }
        for first in (64 * words.len()..coded.bits).step_by(8) {
            self.add_bits(coded.bytes[first / 8], (coded.bits - first).min(8) as u32);
        }
        if self.bytes.len() >= BUFFERED_BYTES { self.flush() } else { Ok(()) }
    }

    /// Adds the top `count` bits of a byte whose others are zeros.
    fn add_bits(&mut self, byte: u8, count: u32) {
        self.word |= u64::from(byte) << (56 - self.count);
        self.count += count;
        if self.count >= 8 {
            self.push((self.word >> 56) as u8);
            (self.word, self.count) = (self.word << 8, self.count - 8);
        }
    }

    /// A zero after each 0xFF tells data from a marker.
    fn push(&mut self, byte: u8) {
        self.bytes.push(byte);
        if byte == 0xff {
            self.bytes.push(0);
        }
    }

    /// Fills the last byte with ones.
    pub fn end_scan(&mut self) {
        if self.count > 0 {
            self.add_bits(0xff << self.count, 8 - self.count);
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        (self.sink)(&self.bytes)?;
        self.bytes.clear();
        Ok(())
    }
}
