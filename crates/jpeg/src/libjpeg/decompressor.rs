//! A libjpeg object of our own that makes pixels.

use super::Libjpeg;
use super::decompressing::Decompressing;
use super::layout::decompress as member;
use super::object::{Owned, Raw};
use crate::frame::{Block, Frame};
use crate::read::Output;
use base::error::Result;
use base::panics;
use std::ffi::c_int;

/// Fills the blocks of the next MCU, which are all zeros. Returns false if it cannot.
type Supply<'a> = dyn FnMut(&mut [Block]) -> bool + 'a;

pub struct Decompressor<'a> {
    pub view: Decompressing<'a>,
    object: Owned<'a>,
    /// The object reads from this.
    _file: Vec<u8>,
    mcu_blocks: usize,
    rows: Vec<u8>,
}

/// Takes the place of libjpeg's Huffman decoder.
///
/// # Safety
/// The object's client data is as [`Decompressor::rows_from`] sets it, and `blocks` has an MCU's pointers.
unsafe extern "C" fn supply_mcu(raw: Raw, blocks: *const *mut Block) -> c_int {
    // SAFETY: as the caller promises. Both versions have the client data in the same place.
    let (supply, count) =
        unsafe { &mut **raw.byte_add(member::CLIENT_DATA.0[0]).cast::<*mut (&mut Supply<'_>, usize)>() };
    // SAFETY: as the caller promises.
    let pointers = unsafe { std::slice::from_raw_parts(blocks, *count) };
    let mut fill = || {
        assert_eq!(
            pointers[*count - 1],
            pointers[0].wrapping_add(*count - 1),
            "an MCU's blocks lie together"
        );
        // SAFETY: the blocks lie one after the other, and are ours to fill.
        Ok(supply(unsafe { std::slice::from_raw_parts_mut(pointers[0], *count) }))
    };
    panics::catch(&mut fill).unwrap_or(false).into()
}

impl<'a> Decompressor<'a> {
    /// Reads a file's headers, lets `settle` change the settings, and starts the object.
    pub fn open(
        library: &'a Libjpeg,
        file: Vec<u8>,
        settle: impl FnOnce(&Decompressing<'_>),
    ) -> Result<Self> {
        let (object, functions) = (Owned::decompressor(library)?, &library.functions);
        // SAFETY: the object and the file's bytes live as long as the result.
        let view = unsafe {
            object.call(|| {
                (functions.jpeg_mem_src)(object.raw, file.as_ptr(), file.len() as _);
                (functions.jpeg_read_header)(object.raw, 1)
            })?;
            let view = Decompressing::new(library, object.raw);
            settle(&view);
            object.call(|| (functions.jpeg_start_decompress)(object.raw))?;
            view
        };
        Ok(Self { rows: view.buffer(), view, object, _file: file, mcu_blocks: 0 })
    }

    /// An object that gets its blocks from [`Self::rows_from`]. `headers` describe `frame`, and end with a scan's.
    pub(crate) fn for_blocks(
        library: &'a Libjpeg,
        headers: Vec<u8>,
        frame: &Frame,
        output: &Output,
    ) -> Result<Self> {
        let mut opened = Self::open(library, headers, |view| {
            view.0.set(member::COLOURS, frame.colours as c_int);
            view.set_output(output);
        })?;
        opened.mcu_blocks = frame.mcu_blocks().len();
        // SAFETY: an object that has been started has an entropy decoder.
        unsafe { (*opened.object.get(member::ENTROPY)).mcu = supply_mcu };
        Ok(opened)
    }

    /// The next rows, at least one and at most `most`. libjpeg asks `supply` for at most one row of MCUs.
    pub(crate) fn rows_from(
        &mut self,
        supply: &mut Supply<'_>,
        most: usize,
    ) -> Result<impl Iterator<Item = &mut [u8]> + use<'_>> {
        let mut client = (supply, self.mcu_blocks);
        self.object.set(member::CLIENT_DATA, (&raw mut client).cast());
        let count = self.view.next_rows(&mut self.rows, most)?;
        Ok(self.rows.chunks_mut(self.view.row_bytes()).take(count))
    }

    /// Reads up to the end of the image, once every row has been made.
    pub fn finish(self) -> Result<()> {
        // SAFETY: the object is alive.
        unsafe {
            self.object.call(|| _ = (self.object.library.functions.jpeg_finish_decompress)(self.object.raw))
        }
    }
}
