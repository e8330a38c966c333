//! A view of a libjpeg object that writes a file.

use super::Libjpeg;
use super::layout::{SEQUENTIAL, ScanInfo, compress as member};
use super::object::{self, Message, Object, Raw, unusual};
use crate::frame::{Colours, Frame, Scan};
use crate::write::Writing;
use base::error::{Reason, Result, decline_if};
use std::ffi::{c_int, c_uint};

pub struct Compressing<'a>(pub(super) Object<'a>);

/// The choices that a program makes before it starts an object.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub frame: &'a Frame,
    pub input: Colours,
    pub dct: i32,
    pub is_progressive: bool,
    pub is_optimal: bool,
    pub restart_interval: usize,
}

impl Writing {
    pub fn settings(&self) -> Settings<'_> {
        let (is_progressive, is_optimal) = (self.is_progressive(), self.fixed_tables.is_none());
        Settings {
            frame: &self.frame,
            input: self.input,
            dct: self.dct,
            is_progressive,
            is_optimal,
            restart_interval: 0,
        }
    }
}

impl<'a> Compressing<'a> {
    /// # Safety
    /// `raw` is a compression object of this library that has a destination, and outlives the result.
    pub unsafe fn new(library: &'a Libjpeg, raw: Raw) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Object::new(library, raw) })
    }

    /// The address that follows the public part of the destination manager. Its owner keeps its own things there.
    pub fn past_the_destination(&self) -> *const usize {
        self.0.get(member::DESTINATION).wrapping_add(1).cast()
    }

    /// The latest error of libjpeg's that one of these methods has caught.
    pub fn failure(&self) -> Option<Message> {
        self.0.failure.get()
    }

    /// The rows that an object has been given since it was started.
    pub fn rows_given(&self) -> usize {
        self.0.get(member::NEXT_ROW) as usize
    }

    /// Replaces all the settings of an object that has not been started.
    pub fn settle(&self, settings: &Settings<'_>) -> Result<()> {
        let (object, functions, frame) = (&self.0, &self.0.library.functions, settings.frame);
        object.set(member::SIZE, [frame.width as c_uint, frame.height as c_uint]);
        object.set(member::INPUT_COLOURS, settings.input as c_int);
        object.set(member::INPUT_BYTES, settings.input.bytes() as c_int);
        // SAFETY: the calls get what they expect, and the second leaves a record for each of the frame's components.
        unsafe {
            object.call(|| {
                (functions.jpeg_set_defaults)(object.raw);
                (functions.jpeg_set_colorspace)(object.raw, frame.colours as c_int);
            })?;
            let infos = std::slice::from_raw_parts_mut(object.get(member::COMPONENTS), frame.colours.bytes());
            for (info, component) in infos.iter_mut().zip(&frame.components) {
                info.sampling = [component.sampling.0 as c_int, component.sampling.1 as c_int];
                info.quantizer = component.quantizer as c_int;
            }
            for number in frame.components.iter().map(|component| component.quantizer) {
                let steps = frame.quantizers[number].map(c_uint::from);
                object.call(|| {
                    (functions.jpeg_add_quant_table)(object.raw, number as c_int, steps.as_ptr(), 100, 0)
                })?;
            }
            if settings.is_progressive {
                object.call(|| (functions.jpeg_simple_progression)(object.raw))?;
            }
        }
        object.set(member::DCT, settings.dct);
        object.set(member::IS_OPTIMAL, settings.is_optimal.into());
        object.set(member::RESTART_INTERVAL, settings.restart_interval as c_uint);
        Ok(())
    }

    /// What an object that has been started is about to do.
    pub fn writing(&self) -> Result<Writing> {
        let object = &self.0;
        decline_if(object.library.is_mozjpeg, Reason::JpegLibrary)?;
        decline_if(object.get(member::RESTART_INTERVAL) != 0, Reason::JpegRestarts)?;
        let is_usual = object.get(member::PRECISION) == 8
            && object.get(member::IS_ARITHMETIC) == 0
            && object.get(member::SMOOTHING) == 0
            // A lossless scan has other parameters than the first scan of either usual sort.
            && [SEQUENTIAL, [0, 0, 0, 1]].contains(&object.get(member::SCAN_PARAMETERS));
        decline_if(!is_usual, Reason::JpegCoding)?;
        let components = (object.get(member::COMPONENTS), object.get(member::COMPONENT_COUNT));
        let scan = |info: &ScanInfo| {
            let [first, last, earlier_shift, shift] = info.parameters.map(|number| number as usize);
            let components =
                info.components.iter().take(info.component_count as usize).map(|&i| i as usize).collect();
            Scan {
                components,
                coefficients: first..last + 1,
                shift: shift as u32,
                refines: earlier_shift != 0,
            }
        };
        // SAFETY: the pointers are this object's. A sequential file has no list of scans.
        let writing = unsafe {
            let (size, colours) = (object.get(member::SIZE).into(), object.get(member::COLOURS));
            let frame = object::frame_of(size, colours, components, object.get(member::QUANTIZERS))?;
            let scans = match object.get(member::SCANS) {
                none if none.is_null() => vec![frame.whole_scan()],
                list => std::slice::from_raw_parts(list, object.get(member::SCAN_COUNT) as usize)
                    .iter()
                    .map(scan)
                    .collect(),
            };
            Writing {
                frame,
                input: Colours::of_number(object.get(member::INPUT_COLOURS)).ok_or_else(unusual)?,
                dct: object.get(member::DCT),
                scans,
                fixed_tables: (object.get(member::IS_OPTIMAL) == 0)
                    .then(|| object::tables_of(object.get(member::HUFFMAN_TABLES))),
            }
        };
        writing.check().map(|()| writing)
    }

    /// Adds bytes to the file as libjpeg does: the destination's buffer is emptied whenever it is full.
    pub fn send(&self, mut bytes: &[u8]) -> Result<()> {
        let destination = self.0.get(member::DESTINATION);
        while !bytes.is_empty() {
            // SAFETY: the destination of an object that has been started has room for so many bytes.
            unsafe {
                let count = bytes.len().min((*destination).room);
                (*destination).next.copy_from_nonoverlapping(bytes.as_ptr(), count);
                (*destination).next = (*destination).next.add(count);
                (*destination).room -= count;
                bytes = &bytes[count..];
                if (*destination).room == 0 && self.0.call(|| ((*destination).empty)(self.0.raw))? == 0 {
                    return Err(unusual());
                }
            }
        }
        Ok(())
    }

    /// Has the destination write what is left in its buffer.
    pub fn close(&self) -> Result<()> {
        // SAFETY: the object has been started.
        unsafe { self.0.call(|| ((*self.0.get(member::DESTINATION)).end)(self.0.raw)) }
    }
}
