//! The border with a zlib that is loaded in this process. The crate links none, and calls one only to compare with it.

use crate::settings::Settings;
use process::loader::Symbol;
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::mem::transmute;
use std::ptr::{null, null_mut};

pub const OK: c_int = 0;
pub const STREAM_END: c_int = 1;
pub const NO_FLUSH: c_int = 0;
pub const FINISH: c_int = 4;

/// zlib's `z_stream`.
#[repr(C)]
pub struct Stream {
    pub next_in: *const u8,
    pub avail_in: c_uint,
    pub total_in: c_ulong,
    pub next_out: *mut u8,
    pub avail_out: c_uint,
    pub total_out: c_ulong,
    pub msg: *const c_char,
    pub state: *mut c_void,
    pub zalloc: *mut c_void,
    pub zfree: *mut c_void,
    pub opaque: *mut c_void,
    pub data_type: c_int,
    pub adler: c_ulong,
    pub reserved: c_ulong,
}

impl Default for Stream {
    fn default() -> Self {
        Self {
            next_in: null(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null(),
            state: null_mut(),
            zalloc: null_mut(),
            zfree: null_mut(),
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        }
    }
}

type Version = unsafe extern "C" fn() -> *const c_char;
type Begin =
    unsafe extern "C" fn(*mut Stream, c_int, c_int, c_int, c_int, c_int, *const c_char, c_int) -> c_int;
type Deflate = unsafe extern "C" fn(*mut Stream, c_int) -> c_int;
type End = unsafe extern "C" fn(*mut Stream) -> c_int;

#[derive(Clone, Copy)]
pub struct Zlib {
    version: Version,
    begin: Begin,
    deflate: Deflate,
    end: End,
}

impl Zlib {
    /// # Safety
    ///
    /// `find` must give the functions of one library with zlib's interface, which stays loaded.
    pub unsafe fn new(find: &dyn Fn(&CStr) -> Option<Symbol>) -> Option<Self> {
        // SAFETY: these are the types of zlib's functions of these names.
        unsafe {
            Some(Self {
                version: transmute::<Symbol, Version>(find(c"zlibVersion")?),
                begin: transmute::<Symbol, Begin>(find(c"deflateInit2_")?),
                deflate: transmute::<Symbol, Deflate>(find(c"deflate")?),
                end: transmute::<Symbol, End>(find(c"deflateEnd")?),
            })
        }
    }

    pub fn version(&self) -> String {
        // SAFETY: the function returns a constant C string.
        unsafe { CStr::from_ptr((self.version)()) }.to_string_lossy().into()
    }

    /// The library's stream for these pieces, with a call for each and one to finish. `None` if it reports an error, or if a
    /// piece has 4 GiB.
    pub fn deflate(&self, settings: Settings, pieces: &[&[u8]]) -> Option<Vec<u8>> {
        let (mut stream, mut out) = (Stream::default(), Vec::new());
        let (level, strategy, size) = (settings.level(), settings.strategy() as c_int, size_of::<Stream>());
        // SAFETY: the stream is blank, and does not move until it is ended. Only the version's first digit counts.
        if unsafe { (self.begin)(&mut stream, level, 8, 15, 9, strategy, c"1.2.11".as_ptr(), size as c_int) }
            != OK
        {
            return None;
        }
        let pieces = pieces.iter().filter(|piece| !piece.is_empty()).map(|&piece| (piece, NO_FLUSH));
        let mut calls = pieces.chain([(&[][..], FINISH)]);
        // SAFETY: the stream has been begun.
        let done =
            calls.try_for_each(|(piece, flush)| unsafe { self.feed(&mut stream, piece, flush, &mut out) });
        // SAFETY: the stream has been begun, and is not used again.
        unsafe { (self.end)(&mut stream) };
        done.map(|()| out)
    }

    /// # Safety
    ///
    /// This library must have begun the stream.
    unsafe fn feed(&self, stream: &mut Stream, piece: &[u8], flush: c_int, out: &mut Vec<u8>) -> Option<()> {
        (stream.next_in, stream.avail_in) = (piece.as_ptr(), piece.len().try_into().ok()?);
        loop {
            out.reserve(1 << 15);
            let room = (out.capacity() - out.len()).min(1 << 30);
            (stream.next_out, stream.avail_out) =
                (out.spare_capacity_mut().as_mut_ptr().cast(), room as c_uint);
            // SAFETY: both buffers have the sizes that the stream gives, and zlib fills the output from its start.
            let status = unsafe {
                let status = (self.deflate)(stream, flush);
                out.set_len(out.len() + room - stream.avail_out as usize);
                status
            };
            match status {
                STREAM_END => return Some(()),
                OK if flush == NO_FLUSH && stream.avail_in == 0 => return Some(()),
                OK => {}
                _ => return None,
            }
        }
    }
}
