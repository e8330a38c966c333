//! From rows to their zlib stream, a round of rows at a time.

use crate::{Filtering, Header};
use deflate::Deflater;

pub struct Encoder {
    pub(crate) deflater: Deflater,
    filtering: Option<Filtering>,
    threads: usize,
    /// The window that the stream's first two bytes are to name, until those have been handed out.
    window_bits: Option<u8>,
    pub(crate) rounds: usize,
}

impl Encoder {
    /// With a `header`, rows come as [`Filtering::run`] takes them. Without, they are filtered already.
    ///
    /// libpng asks zlib for a window of under 15 bits only if the whole stream fits in that, with 262 bytes to spare. So the
    /// window then changes nothing but the first two bytes.
    pub fn new(deflater: Deflater, window_bits: u8, header: Option<Header>, threads: usize) -> Self {
        Self {
            deflater,
            filtering: header.map(Filtering::new),
            threads,
            window_bits: Some(window_bits),
            rounds: 0,
        }
    }

    /// Takes a row, and appends to `stream` if that completes a round.
    pub fn push(&mut self, row: &[u8], stream: &mut Vec<u8>) {
        self.deflater.push(row);
        if self.deflater.is_due() {
            self.compress(stream);
        }
    }

    pub(crate) fn compress(&mut self, stream: &mut Vec<u8>) {
        self.round(Deflater::compress, stream);
    }

    pub fn finish(&mut self, stream: &mut Vec<u8>) {
        self.round(Deflater::finish, stream);
    }

    fn round(&mut self, compress: fn(&mut Deflater, &mut Vec<u8>), stream: &mut Vec<u8>) {
        if let Some(filtering) = &mut self.filtering {
            filtering.run(self.deflater.fresh(), self.threads);
        }
        let start = stream.len();
        compress(&mut self.deflater, stream);
        self.rounds += 1;
        if let Some(first) = stream[start..].first_chunk_mut::<2>()
            && let Some(bits) = self.window_bits.take()
        {
            // The last five bits make the two bytes a multiple of 31.
            let rest = u16::from_be_bytes([(bits - 8) << 4 | 8, first[1] & 0xe0]);
            *first = (rest + 31 - rest % 31).to_be_bytes();
        }
    }
}
