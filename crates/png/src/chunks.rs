//! The framing around a file's parts. A *chunk* is a length, a name, that many bytes, and a checksum of the last two.

use crate::{Encoder, Header};
use base::error::{Reason, Result, decline_if};
use deflate::Deflater;
pub use zlib_rs::crc32::crc32;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// libpng reads a chunk in pieces of this length. It gives no row from a piece that the file has only a part of, and nor must we.
const PIECE: usize = 8192;

/// Fills these bytes with the next of a file, and says whether it had that many.
pub type Source<'a> = dyn FnMut(&mut [u8]) -> bool + 'a;

/// Reads the data of one `IDAT` chunk after another, from the first one's length on.
#[derive(Default)]
pub(crate) struct Data {
    /// The bytes that are left of the chunk, and its checksum so far.
    open: Option<(usize, u32)>,
    /// Whether a chunk of another name has come.
    pub has_ended: bool,
}

fn word(source: &mut Source<'_>) -> Result<[u8; 4]> {
    let mut word = [0; 4];
    decline_if(!source(&mut word), Reason::PngDamaged).map(|()| word)
}

impl Data {
    /// Appends to `bytes` until it has at least `most`, or the data ends.
    pub fn top_up(&mut self, source: &mut Source<'_>, bytes: &mut Vec<u8>, most: usize) -> Result<()> {
        while !self.has_ended && bytes.len() < most {
            self.open = match self.open {
                None => {
                    let (length, name) = (u32::from_be_bytes(word(source)?), word(source)?);
                    self.has_ended = name != *b"IDAT";
                    Some((length as usize, crc32(0, &name)))
                }
                Some((0, checksum)) => {
                    decline_if(word(source)? != checksum.to_be_bytes(), Reason::PngDamaged)?;
                    None
                }
                Some((left, checksum)) => {
                    let (start, count) =
                        (bytes.len(), left.min((most - bytes.len()).next_multiple_of(PIECE)));
                    bytes.resize(start + count, 0);
                    decline_if(!source(&mut bytes[start..]), Reason::PngDamaged)?;
                    Some((left - count, crc32(checksum, &bytes[start..])))
                }
            };
        }
        Ok(())
    }
}

/// The name and the data of each whole chunk of a file.
pub fn split(file: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut rest = file.get(SIGNATURE.len()..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        let chunk = rest.split_off(..length + 12)?;
        Some((chunk[4..].first_chunk()?, &chunk[8..8 + length]))
    })
}

/// The file that has these chunks.
pub fn join<'a>(chunks: impl IntoIterator<Item = (&'a [u8; 4], &'a [u8])>) -> Vec<u8> {
    let mut file = SIGNATURE.to_vec();
    for (name, data) in chunks {
        let checksum = crc32(crc32(0, name), data).to_be_bytes();
        file.extend([&(data.len() as u32).to_be_bytes(), name, data, &checksum].concat());
    }
    file
}

/// A file for checks and tests, in chunks of 1000 bytes. `byte` gives the bytes of its stored rows and of its palette,
/// from their place in the row and the row's number.
pub fn sample(header: Header, byte: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    let settings = deflate::Settings::of_zlib(6, 8, 15, 9, 3).expect("these are the settings for runs");
    let (mut encoder, mut stream) =
        (Encoder::new(Deflater::new(settings, 1), 15, Some(header), 1), Vec::new());
    for (y, row) in header.rows().enumerate() {
        encoder.push(
            &[0].into_iter().chain((0..row.bytes).map(|i| byte(i, y))).collect::<Vec<_>>(),
            &mut stream,
        );
    }
    encoder.finish(&mut stream);
    let palette = (header.colours == crate::Colours::Palette)
        .then(|| (0..3 << header.depth).map(|i| byte(i, 0)).collect::<Vec<_>>());
    let header = header.to_bytes();
    let first = [(b"IHDR", &header[..])].into_iter().chain(palette.as_deref().map(|it| (b"PLTE", it)));
    join(first.chain(stream.chunks(1000).map(|data| (b"IDAT", data))).chain([(b"IEND", &[][..])]))
}
