//! The part of a file's coded data that is in memory, with its markers and its stuffing taken out.
//!
//! In a file, each byte of 0xFF in the data is followed by a stuffed 0. Any other byte after it makes a marker.
//! Offsets here count the data's own bytes from its start, wherever the window is.

use super::lookup::PADDING;
use crate::markers::{END_OF_IMAGE, FIRST_RESTART};
use base::error::{Reason, Result, decline_if};

/// Gives a file's bytes, from the start of its coded data on.
pub trait Source {
    /// The next few bytes. There are none at the end of the file.
    fn next_bytes(&mut self) -> Result<&[u8]>;
}

pub(super) struct Window {
    /// The data, and then [`PADDING`].
    pub bytes: Vec<u8>,
    /// The offset of the first of those bytes.
    pub start: usize,
    /// The offset of each restart marker that has been read, except for the first `forgotten_restarts`.
    restarts: Vec<usize>,
    forgotten_restarts: usize,
    /// The bytes of 0xFF at the end of what has been read. A marker may have any number before it.
    pending: usize,
    /// Whether the marker that ends the image has been read.
    pub is_complete: bool,
}

impl Window {
    pub fn new() -> Self {
        Self {
            bytes: vec![0; PADDING],
            start: 0,
            restarts: Vec::new(),
            forgotten_restarts: 0,
            pending: 0,
            is_complete: false,
        }
    }

    pub fn end(&self) -> usize {
        self.start + self.bytes.len() - PADDING
    }

    pub fn restarts_seen(&self) -> usize {
        self.forgotten_restarts + self.restarts.len()
    }

    /// The offset of the restart marker with this number, counting from 0.
    pub fn restart(&self, number: usize) -> Option<usize> {
        self.restarts.get(number.checked_sub(self.forgotten_restarts)?).copied()
    }

    /// Drops what lies before an offset.
    pub fn forget(&mut self, before: usize) {
        let markers = self.restarts.partition_point(|&offset| offset < before);
        self.restarts.drain(..markers);
        self.bytes.drain(..before - self.start);
        (self.start, self.forgotten_restarts) = (before, self.forgotten_restarts + markers);
    }

    /// Reads about `count` more bytes of the file, or up to the end of the image. `most_restarts` is the number of
    /// restart markers that the whole image can have.
    pub fn fill(&mut self, source: &mut dyn Source, count: usize, most_restarts: usize) -> Result<()> {
        // A source's last piece may take us a little past `count`.
        self.bytes.try_reserve(count + count / 8).map_err(|_| Reason::NoMemoryForBand)?;
        let (mut read, restarts) = (0, self.restarts_seen());
        // A marker's offset takes room too, and a file may have one for every three bytes.
        while read + size_of::<usize>() * (self.restarts_seen() - restarts) < count && !self.is_complete {
            let bytes = source.next_bytes()?;
            decline_if(bytes.is_empty(), Reason::JpegDamaged)?;
            read += bytes.len();
            self.bytes.truncate(self.bytes.len() - PADDING);
            let appended = self.append(bytes);
            self.bytes.extend([0; PADDING]);
            appended?;
            decline_if(self.restarts_seen() > most_restarts, Reason::JpegDamaged)?;
        }
        Ok(())
    }

    fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some((&first, rest)) = bytes.split_first().filter(|_| !self.is_complete) {
            if self.pending == 0 {
                let plain = memchr::memchr(0xff, bytes).unwrap_or(bytes.len());
                self.bytes.extend_from_slice(&bytes[..plain]);
                self.pending = usize::from(plain < bytes.len());
                bytes = &bytes[plain + self.pending..];
                continue;
            }
            match first {
                0xff => {}
                0 if self.pending == 1 => self.bytes.push(0xff),
                END_OF_IMAGE => self.is_complete = true,
                _ if first == FIRST_RESTART + (self.restarts_seen() % 8) as u8 => {
                    self.restarts.push(self.start + self.bytes.len())
                }
                0..0xc0 | 0xd0..=0xd8 => return Err(Reason::JpegDamaged.into()),
                _ => return Err(Reason::JpegMarkerAfterData.into()),
            }
            (self.pending, bytes) = (if first == 0xff { self.pending + 1 } else { 0 }, rest);
        }
        Ok(())
    }
}
