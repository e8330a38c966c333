//! A view of a libjpeg object that reads a file.

use super::Libjpeg;
use super::layout::{SEQUENTIAL, SourceManager, decompress as member};
use super::object::{self, Message, Object, Raw, unusual};
use crate::division::Rows;
use crate::frame::Colours;
use crate::read::{Output, Reading, Source};
use base::error::{Reason, Result, decline_if};
use process::threads::runs;
use std::ffi::{c_int, c_uint};

/// The rows that libjpeg is asked for at a time. They should stay in a core's cache.
const BATCH_ROWS: usize = 4;

pub struct Decompressing<'a>(pub(super) Object<'a>);

/// What a source had in its buffer, and where.
pub struct Bookmark(*const u8, Vec<u8>);

impl<'a> Decompressing<'a> {
    /// # Safety
    /// `raw` is a decompression object of this library that has read a file's headers, and outlives the result.
    pub unsafe fn new(library: &'a Libjpeg, raw: Raw) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Object::new(library, raw) })
    }

    /// The address that follows the public part of the source manager. Its owner keeps its own things there.
    pub fn past_the_source(&self) -> *const usize {
        self.0.get(member::SOURCE).wrapping_add(1).cast()
    }

    /// The latest error of libjpeg's that one of these methods has caught.
    pub fn failure(&self) -> Option<Message> {
        self.0.failure.get()
    }

    /// Call this before the object is started.
    pub fn set_output(&self, output: &Output) {
        self.0.set(member::OUTPUT_COLOURS, output.colours as c_int);
        self.0.set(member::SCALE, [output.eighths as c_uint, 8]);
        self.0.set(member::DCT, output.dct);
        self.0.set(member::INTERPOLATES, output.interpolates.into());
    }

    /// Whether the file is progressive, or has a scan for each component. Starting the object then reads all of it.
    pub fn has_several_scans(&self) -> Result<bool> {
        // SAFETY: the object has read its headers.
        unsafe { self.0.call(|| (self.0.library.functions.jpeg_has_multiple_scans)(self.0.raw) != 0) }
    }

    /// What an object that has been started is about to do.
    pub fn reading(&self) -> Result<Reading> {
        let object = &self.0;
        decline_if(object.get(member::QUANTIZES) != 0, Reason::JpegColours)?;
        decline_if(object.get(member::PRECISION) != 8, Reason::JpegCoding)?;
        let [numerator, denominator] = object.get(member::SCALE).map(u64::from);
        let output = Output {
            colours: Colours::of_number(object.get(member::OUTPUT_COLOURS)).ok_or_else(unusual)?,
            eighths: (1..16).find(|&eighths| 8 * numerator <= eighths * denominator).unwrap_or(16) as usize,
            dct: object.get(member::DCT),
            interpolates: object.get(member::INTERPOLATES) != 0,
        };
        let components = (object.get(member::COMPONENTS), object.get(member::COMPONENT_COUNT));
        let size = (object.get(member::WIDTH), object.get(member::HEIGHT));
        // SAFETY: the pointers are this object's.
        let (frame, tables) = unsafe {
            (
                object::frame_of(
                    size,
                    object.get(member::COLOURS),
                    components,
                    object.get(member::QUANTIZERS),
                )?,
                object::tables_of(object.get(member::HUFFMAN_TABLES)),
            )
        };
        let is_in_order = (0..frame.components.len())
            .all(|i| object.get(member::SCAN_COMPONENTS)[i] == components.0.wrapping_add(i));
        // A lossless scan has other parameters.
        let is_usual = is_in_order
            && object.get(member::SCAN_PARAMETERS) == SEQUENTIAL
            && object.get(member::IS_ARITHMETIC) == 0;
        let reading = Reading {
            frame,
            tables,
            restart_interval: object.get(member::RESTART_INTERVAL) as usize,
            output,
        };
        let is_as_expected =
            reading.size() == object.get(member::OUTPUT_SIZE).map(|side| side as usize).into();
        decline_if(!(is_as_expected && (is_usual || self.has_several_scans()?)), Reason::JpegCoding)?;
        Ok(reading)
    }

    /// The bytes of a row. The object has been started.
    pub(super) fn row_bytes(&self) -> usize {
        let bytes = Colours::of_number(self.0.get(member::OUTPUT_COLOURS)).map_or(4, Colours::bytes);
        self.0.get(member::OUTPUT_SIZE)[0] as usize * bytes
    }

    /// A buffer for [`Self::next_rows`].
    pub(super) fn buffer(&self) -> Vec<u8> {
        vec![0; BATCH_ROWS * self.row_bytes()]
    }

    /// Has libjpeg make up to `most` rows, and returns how many it did.
    pub(super) fn next_rows(&self, buffer: &mut [u8], most: usize) -> Result<usize> {
        let (start, bytes) = (buffer.as_mut_ptr(), self.row_bytes());
        assert_eq!(buffer.len(), BATCH_ROWS * bytes);
        let rows: [*mut u8; BATCH_ROWS] = std::array::from_fn(|i| start.wrapping_add(i * bytes));
        let read = self.0.library.functions.jpeg_read_scanlines;
        // SAFETY: each pointer has room for a row.
        let count =
            unsafe { self.0.call(|| read(self.0.raw, rows.as_ptr(), most.min(BATCH_ROWS) as c_uint)) }?;
        // libjpeg makes no rows if it is refused an MCU.
        if count == 0 { Err(Reason::JpegDamaged.into()) } else { Ok(count as usize) }
    }

    /// Has the object itself make all its rows, on this thread. It has been started, and has made none.
    pub fn make_rows(&self, image: &mut dyn Rows) -> Result<()> {
        let (height, most, mut buffer) =
            (self.0.get(member::OUTPUT_SIZE)[1] as usize, image.most().max(1), self.buffer());
        for mut rows in runs(0..height, most) {
            image.lend(rows.clone(), &mut |put| {
                while !rows.is_empty() {
                    let count = self.next_rows(&mut buffer, rows.len())?;
                    buffer
                        .chunks_mut(self.row_bytes())
                        .take(count)
                        .zip(&mut rows)
                        .for_each(|(bytes, y)| put(y, bytes));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Empties the source's buffer, and returns what was in it.
    fn take_buffered(&mut self) -> &[u8] {
        // SAFETY: the source has so many bytes there, until it is asked for more.
        unsafe {
            let source = &mut *self.0.get(member::SOURCE);
            let bytes = std::slice::from_raw_parts(source.next, std::mem::take(&mut source.left));
            source.next = bytes.as_ptr_range().end;
            bytes
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        // SAFETY: the source has so many bytes there.
        unsafe {
            let SourceManager { next, left, .. } = self.0.get(member::SOURCE).read();
            Bookmark(next, std::slice::from_raw_parts(next, left).into())
        }
    }

    /// Gives the source's buffer back what it had. The caller has to move the file itself back.
    ///
    /// # Safety
    /// The bookmark is this object's, and its source keeps one buffer that may be written.
    pub unsafe fn return_to(&self, Bookmark(next, bytes): &Bookmark) {
        // SAFETY: as the caller promises.
        unsafe {
            next.cast_mut().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let source = &mut *self.0.get(member::SOURCE);
            (source.next, source.left) = (*next, bytes.len());
        }
    }
}

/// The object's own source. So the file is read in the same pieces as without us, and no further.
impl Source for Decompressing<'_> {
    fn next_bytes(&mut self) -> Result<&[u8]> {
        // SAFETY: the source is the object's. At the end of the file it warns.
        unsafe {
            let SourceManager { left, fill, .. } = self.0.get(member::SOURCE).read();
            if left == 0 {
                self.0.call(|| fill(self.0.raw))?;
            }
        }
        Ok(self.take_buffered())
    }
}
