//! A libjpeg object of our own that takes pixels.

use super::Libjpeg;
use super::compressing::{Compressing, Settings};
use super::layout::{DestinationManager, HuffmanTable, compress as member, decompress::CLIENT_DATA};
use super::object::{Owned, Raw, unusual};
use crate::division::Transfer;
use crate::frame::{Block, Colours, Frame};
use crate::huffman::Table;
use base::error::Result;
use std::ffi::{c_int, c_long};
use std::ops::Range;

/// libjpeg converts the colours of two rows at a time if it halves their number.
const BATCH_ROWS: usize = 2;

/// Where the object's output goes.
#[repr(C)]
struct Collected {
    manager: DestinationManager,
    buffer: [u8; 1024],
    file: Vec<u8>,
    /// The blocks of one row of MCUs so far. There is always room for the whole row.
    blocks: Vec<Block>,
    mcu_blocks: usize,
}

pub struct Compressor<'a> {
    pub view: Compressing<'a>,
    object: Owned<'a>,
    collected: *mut Collected,
    rows: Vec<u8>,
}

/// # Safety
/// `raw` is a [`Compressor`]'s object, and nothing else is using what it has collected.
unsafe fn collected<'a>(raw: Raw) -> &'a mut Collected {
    // SAFETY: as the caller promises. Both versions have the client data in the same place.
    unsafe { &mut **raw.byte_add(CLIENT_DATA.0[0]).cast::<*mut Collected>() }
}

/// Moves the buffer's bytes to the file. Each of these four has the precondition of [`collected`].
unsafe extern "C" fn drain(raw: Raw) {
    // SAFETY: as the caller promises.
    let Collected { manager, buffer, file, .. } = unsafe { collected(raw) };
    file.extend(buffer.iter().take(buffer.len() - manager.room));
    (manager.next, manager.room) = (buffer.as_mut_ptr(), buffer.len());
}

/// The buffer is full, though libjpeg may not have said so in the manager.
unsafe extern "C" fn drain_all(raw: Raw) -> c_int {
    // SAFETY: as the caller promises.
    unsafe {
        collected(raw).manager.room = 0;
        drain(raw);
    }
    1
}

/// Takes the place of libjpeg's Huffman encoder.
unsafe extern "C" fn keep_mcu(raw: Raw, pointers: *const *mut Block) -> c_int {
    // SAFETY: as the caller promises, and libjpeg passes a pointer for each block of the MCU.
    unsafe {
        let Collected { blocks, mcu_blocks, .. } = collected(raw);
        blocks.extend(std::slice::from_raw_parts(pointers, *mcu_blocks).iter().map(|block| block.read()));
    }
    1
}

impl<'a> Compressor<'a> {
    pub(crate) fn new(library: &'a Libjpeg) -> Result<Self> {
        let object = Owned::compressor(library)?;
        let manager = DestinationManager {
            next: std::ptr::null_mut(),
            room: 1024,
            begin: drain,
            empty: drain_all,
            end: drain,
        };
        let collected =
            Collected { manager, buffer: [0; 1024], file: Vec::new(), blocks: Vec::new(), mcu_blocks: 0 };
        let collected = Box::into_raw(Box::new(collected));
        object.set(CLIENT_DATA, collected.cast());
        object.set(member::DESTINATION, collected.cast());
        // SAFETY: the object has a destination now, and lives as long as the result.
        let view = unsafe { Compressing::new(library, object.raw) };
        Ok(Self { view, object, collected, rows: Vec::new() })
    }

    /// An object that has written the start of its file.
    pub fn start(library: &'a Libjpeg, settings: &Settings<'_>) -> Result<Self> {
        let mut new = Self::new(library)?;
        new.view.settle(settings)?;
        new.rows = vec![0; BATCH_ROWS * settings.frame.width * settings.input.bytes()];
        // SAFETY: the object has its settings.
        unsafe { new.object.call(|| (library.functions.jpeg_start_compress)(new.object.raw, 1)) }?;
        Ok(new)
    }

    /// An object for [`Self::blocks_of`].
    pub(crate) fn for_blocks(library: &'a Libjpeg, frame: &Frame, input: Colours, dct: i32) -> Result<Self> {
        let settings =
            Settings { frame, input, dct, is_progressive: false, is_optimal: false, restart_interval: 0 };
        let new = Self::start(library, &settings)?;
        // SAFETY: an object that has been started has an entropy encoder, and no call of it is under way.
        unsafe {
            (*new.object.get(member::ENTROPY)).mcu = keep_mcu;
            (*new.collected).mcu_blocks = frame.mcu_blocks().len();
            (*new.collected).blocks.reserve_exact(frame.mcus_across() * frame.mcu_blocks().len());
        }
        Ok(new)
    }

    fn give(&mut self, rows: Range<usize>, get: &Transfer<'_>) -> Result<()> {
        let (bytes, write) =
            (self.rows.len() / BATCH_ROWS, self.object.library.functions.jpeg_write_scanlines);
        for first in rows.clone().step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(rows.end - first);
            self.rows.chunks_mut(bytes).zip(first..rows.end).for_each(|(row, y)| get(y, row));
            let start = self.rows.as_mut_ptr();
            let pointers: [*mut u8; BATCH_ROWS] = std::array::from_fn(|i| start.wrapping_add(i * bytes));
            // SAFETY: each pointer is that of a whole row.
            if unsafe { self.object.call(|| write(self.object.raw, pointers.as_ptr(), count as _)) }? as usize
                != count
            {
                return Err(unusual());
            }
        }
        Ok(())
    }

    /// The blocks of the next row of MCUs, an MCU after the other. `get` is asked for `rows`, which are its pixels.
    pub(crate) fn blocks_of(&mut self, rows: Range<usize>, get: &Transfer<'_>) -> Result<&[Block]> {
        // SAFETY: no call of the object is under way.
        unsafe { (*self.collected).blocks.clear() };
        self.give(rows, get)?;
        // SAFETY: as above, and there will be none while the result is borrowed.
        Ok(unsafe { &(*self.collected).blocks })
    }

    /// The file as libjpeg alone makes it.
    pub fn write_all(mut self, get: &Transfer<'_>) -> Result<Vec<u8>> {
        self.give(0..self.object.get(member::SIZE)[1] as usize, get)?;
        // SAFETY: the object has had all its rows.
        unsafe {
            self.object.call(|| (self.object.library.functions.jpeg_finish_compress)(self.object.raw))
        }?;
        Ok(self.into_file())
    }

    /// What has reached the destination.
    pub fn into_file(self) -> Vec<u8> {
        // SAFETY: no call of the object is under way.
        std::mem::take(unsafe { &mut (*self.collected).file })
    }

    /// The table that libjpeg finds best for symbols with these counts.
    pub(crate) fn optimal_table(&mut self, counts: &[u64; 256]) -> Result<Table> {
        let mut table = HuffmanTable { counts: [0; 17], symbols: [0; 256], is_written: 0 };
        // libjpeg wants room for one more count.
        let mut counts: Vec<c_long> = counts.iter().chain(&[0]).map(|&count| count as c_long).collect();
        let generate = self.object.library.functions.jpeg_gen_optimal_table;
        // SAFETY: the function overwrites the table and the counts, and uses the object only for errors.
        unsafe { self.object.call(|| generate(self.object.raw, &raw mut table, counts.as_mut_ptr())) }?;
        Ok(Table::from(&table))
    }
}

impl Drop for Compressor<'_> {
    fn drop(&mut self) {
        // SAFETY: it is from a box, and destroying the object does not touch it.
        drop(unsafe { Box::from_raw(self.collected) });
    }
}
