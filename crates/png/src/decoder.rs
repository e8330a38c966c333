//! Handing out an image's rows as libpng's `png_read_row` does, with a byte for each pixel of under 8 bits.

use crate::chunks::Source;
use crate::header::{Header, Pass};
use crate::inflating::Inflating;
use crate::unfilter;
use base::Vectors;
use base::error::{Reason, Result, decline_if};

/// A block is this long if it is handed from thread to thread, and a quarter of that if it can stay in one core's cache.
const BLOCK_BYTES: usize = 384 << 10;

pub struct Decoder {
    header: Header,
    inflating: Inflating,
    /// The rows that have been asked for.
    turns: usize,
    /// The latest stored row and the one before, each after the byte that names its filter.
    row: Vec<u8>,
    above: Vec<u8>,
    vectors: Vectors,
}

impl Decoder {
    /// `source` stands at the first `IDAT` chunk. If `is_finely_cut`, even a tiny file has several blocks.
    pub fn new(header: Header, source: &mut Source<'_>, threads: usize, is_finely_cut: bool) -> Result<Self> {
        let block_bytes = match threads {
            _ if is_finely_cut => 700,
            1 => BLOCK_BYTES / 4,
            _ => BLOCK_BYTES,
        };
        let inflating = Inflating::new(source, header.stream_bytes(), block_bytes, threads)?;
        Ok(Self { header, inflating, turns: 0, row: Vec::new(), above: Vec::new(), vectors: Vectors::best() })
    }

    pub fn blocks(&self) -> usize {
        self.inflating.blocks
    }

    /// Puts the pixels that this pass has of the next row in their places, and leaves the others. It fails, before the last
    /// row at the latest, if libpng would have anything to say of the data.
    pub fn next_row(&mut self, source: &mut Source<'_>, pixels: &mut [u8]) -> Result<()> {
        let Header { height, depth, .. } = self.header;
        let (pass, y) = (self.header.passes()[self.turns / height], self.turns % height);
        let (bytes, pixel_bytes) = (self.header.size_of(pass).0, self.header.pixel_bytes());
        let is_stored = bytes > 0 && y % pass.step.1 == pass.start.1;
        if is_stored {
            std::mem::swap(&mut self.row, &mut self.above);
            if y == pass.start.1 {
                self.above.clear();
                self.above.resize(1 + bytes, 0);
            }
            self.row.resize(1 + bytes, 0);
            self.inflating.read(source, &mut self.row)?;
            let is_known = self.vectors.run(
                #[inline(always)]
                || unfilter::run(self.row[0], &mut self.row[1..], &self.above[1..], pixel_bytes),
            );
            decline_if(!is_known, Reason::PngDamaged)?;
        }
        self.turns += 1;
        if self.turns == self.header.turns() {
            self.inflating.finish(source)?;
        }
        match if depth < 8 { 0 } else { pixel_bytes } {
            _ if !is_stored => {}
            0 => unpack(&self.row[1..], depth, pass, pixels),
            _ if pass.step.0 == 1 => pixels.copy_from_slice(&self.row[1..]),
            1 => scatter::<1>(&self.row[1..], pass, pixels),
            2 => scatter::<2>(&self.row[1..], pass, pixels),
            3 => scatter::<3>(&self.row[1..], pass, pixels),
            4 => scatter::<4>(&self.row[1..], pass, pixels),
            6 => scatter::<6>(&self.row[1..], pass, pixels),
            _ => scatter::<8>(&self.row[1..], pass, pixels),
        }
        Ok(())
    }
}

fn scatter<const N: usize>(row: &[u8], pass: Pass, pixels: &mut [u8]) {
    let places = pixels.as_chunks_mut::<N>().0[pass.start.0..].iter_mut().step_by(pass.step.0);
    places.zip(row.as_chunks().0).for_each(|(to, from)| *to = *from);
}

/// The first pixel has a byte's highest bits.
fn unpack(row: &[u8], depth: usize, pass: Pass, pixels: &mut [u8]) {
    for (i, to) in pixels[pass.start.0..].iter_mut().step_by(pass.step.0).enumerate() {
        *to = (row[i * depth / 8] << (i * depth % 8)) >> (8 - depth);
    }
}
