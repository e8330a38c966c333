//! What both sorts of libjpeg object have in common: members, tables, and errors that jump.

use super::Libjpeg;
use super::layout::{self, ComponentInfo, ErrorManager, HuffmanTable, Member, decompress::ERRORS};
use crate::frame::{Colours, Component, Frame};
use crate::huffman::{Table, Tables};
use base::error::{Error, Reason, Result, decline_if};
use sjlj2::JumpPoint;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Deref};

/// A `j_compress_ptr` or a `j_decompress_ptr`.
pub type Raw = *mut c_void;

/// One of libjpeg's errors: its number, and its arguments.
#[derive(Clone, Copy)]
pub struct Message([c_int; 21]);

impl Libjpeg {
    fn message(&self, number: [usize; 2]) -> Message {
        Message(std::array::from_fn(|i| if i == 0 { number[self.abi] as c_int } else { 0 }))
    }

    pub fn cannot_write(&self) -> Message {
        self.message(layout::CANNOT_WRITE)
    }

    pub fn out_of_memory(&self) -> Message {
        self.message(layout::OUT_OF_MEMORY)
    }
}

impl Message {
    /// Raises the error as libjpeg does. The object's handler does not return, but jumps to the object's owner.
    ///
    /// # Safety
    /// `raw` is a live object, and no Rust frame up to its owner has anything to drop.
    pub unsafe fn throw(self, raw: Raw) {
        // SAFETY: as the caller promises. An object's first member is its error manager.
        unsafe {
            let errors = raw.cast::<*mut ErrorManager>().read();
            (*errors).message = self.0;
            ((*errors).error_exit)(raw);
        }
    }
}

/// An error manager that catches what the object's own would report.
#[repr(C)]
struct Trap<'a> {
    manager: ErrorManager,
    way_out: Option<JumpPoint<'a>>,
    has_warned: bool,
}

/// # Safety
/// The object's error manager is a [`Trap`].
unsafe extern "C" fn leave(raw: Raw) {
    // SAFETY: as the caller promises. Only C frames lie between here and `Object::call`.
    unsafe { (**raw.cast::<*mut Trap<'_>>()).way_out.inspect(|way_out| way_out.long_jump(0)) };
}

/// # Safety
/// As for [`leave`].
unsafe extern "C" fn note(raw: Raw, level: c_int) {
    // SAFETY: as the caller promises. Any other level is a trace.
    unsafe { (**raw.cast::<*mut Trap<'_>>()).has_warned |= level < 0 };
}

pub(super) struct Object<'a> {
    pub library: &'a Libjpeg,
    pub raw: Raw,
    /// The latest error that [`Self::call`] has caught.
    pub failure: Cell<Option<Message>>,
}

impl<'a> Object<'a> {
    /// # Safety
    /// `raw` is an object of this library that outlives the result. Only the members of its sort may be asked for.
    pub unsafe fn new(library: &'a Libjpeg, raw: Raw) -> Self {
        Self { library, raw, failure: Cell::new(None) }
    }

    pub fn get<T>(&self, member: Member<T>) -> T {
        // SAFETY: as the constructor's caller promised, the object has this member.
        unsafe { self.raw.byte_add(member.0[self.library.abi]).cast::<T>().read() }
    }

    pub fn set<T>(&self, member: Member<T>, value: T) {
        // SAFETY: as for `get`.
        unsafe { self.raw.byte_add(member.0[self.library.abi]).cast::<T>().write(value) }
    }

    /// Makes a call that may raise an error or warn. Neither reaches the object's own handlers, and both count as a failure.
    ///
    /// # Safety
    /// `function` has nothing to drop, and does not panic.
    pub unsafe fn call<T>(&self, function: impl FnOnce() -> T) -> Result<T> {
        let theirs = self.get(ERRORS);
        // SAFETY: every object has an error manager.
        let mut manager = unsafe { theirs.read() };
        (manager.error_exit, manager.emit_message) = (leave, note);
        let mut trap = Trap { manager, way_out: None, has_warned: false };
        let trap = &raw mut trap;
        self.set(ERRORS, trap.cast());
        let outcome = sjlj2::catch_long_jump(|way_out| {
            // SAFETY: the trap is alive, and is not used once this closure has ended.
            unsafe { (*trap.cast::<Trap<'_>>()).way_out = Some(way_out) };
            function()
        });
        self.set(ERRORS, theirs);
        // SAFETY: the trap is alive.
        let (has_warned, message) = unsafe { ((*trap).has_warned, (*trap).manager.message) };
        match outcome {
            ControlFlow::Continue(_) if has_warned => Err(Reason::JpegDamaged.into()),
            ControlFlow::Continue(result) => Ok(result),
            ControlFlow::Break(_) => {
                self.failure.set(Some(Message(message)));
                Err(Reason::LibjpegFailed.with(&[&message[0]]))
            }
        }
    }
}

/// An object of our own.
pub(super) struct Owned<'a> {
    object: Object<'a>,
    /// The object, and its error manager.
    memory: *mut ([usize; 128], MaybeUninit<ErrorManager>),
}

impl<'a> Owned<'a> {
    pub fn compressor(library: &'a Libjpeg) -> Result<Self> {
        Self::new(library, library.functions.jpeg_CreateCompress, layout::compress::BYTES)
    }

    pub fn decompressor(library: &'a Libjpeg) -> Result<Self> {
        Self::new(library, library.functions.jpeg_CreateDecompress, layout::decompress::BYTES)
    }

    fn new(
        library: &'a Libjpeg,
        create: unsafe extern "C" fn(Raw, c_int, usize),
        bytes: [usize; 2],
    ) -> Result<Self> {
        let memory = Box::into_raw(Box::new(([0; 128], MaybeUninit::zeroed())));
        // SAFETY: the memory is larger than either sort of object, and lives until the result is dropped.
        unsafe {
            let owned = Self { object: Object::new(library, (&raw mut (*memory).0).cast()), memory };
            owned.set(ERRORS, (library.functions.jpeg_std_error)((&raw mut (*memory).1).cast()));
            owned.call(|| create(owned.raw, layout::VERSIONS[library.abi], bytes[library.abi]))?;
            Ok(owned)
        }
    }
}

impl<'a> Deref for Owned<'a> {
    type Target = Object<'a>;

    fn deref(&self) -> &Object<'a> {
        &self.object
    }
}

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        // SAFETY: the function takes an object in any state, and raises no error. The memory is from a box.
        unsafe {
            (self.library.functions.jpeg_destroy)(self.raw);
            drop(Box::from_raw(self.memory));
        }
    }
}

pub(super) fn unusual() -> Error {
    Reason::JpegCoding.into()
}

/// # Safety
/// The pointers are those of an object that has been started. It has `count` components.
pub(super) unsafe fn frame_of(
    (width, height): (u32, u32),
    colours: c_int,
    (components, count): (*mut ComponentInfo, c_int),
    quantizers: [*const [u16; 64]; 4],
) -> Result<Frame> {
    let colours =
        Colours::of_number(colours).filter(|it| it.bytes() == count as usize).ok_or_else(unusual)?;
    let component = |info: &ComponentInfo| Component {
        id: info.id as u8,
        sampling: (info.sampling[0] as usize, info.sampling[1] as usize),
        quantizer: info.quantizer as usize,
        dc_table: info.dc_table as usize,
        ac_table: info.ac_table as usize,
    };
    // SAFETY: as the caller promises. A quantizer that the file lacks is null.
    let (components, quantizers) = unsafe {
        let components = std::slice::from_raw_parts(components, count as usize);
        (
            components.iter().map(component).collect::<Vec<_>>(),
            quantizers.map(|it| it.as_ref().map_or([0; 64], |it| *it)),
        )
    };
    decline_if(
        components.iter().any(|it| it.quantizer.max(it.dc_table).max(it.ac_table) > 3),
        Reason::JpegCoding,
    )?;
    Ok(Frame { width: width as usize, height: height as usize, colours, components, quantizers })
}

impl From<&HuffmanTable> for Table {
    fn from(table: &HuffmanTable) -> Self {
        let [_, counts @ ..] = table.counts;
        Self {
            counts,
            symbols: table.symbols.into_iter().take(counts.into_iter().map(usize::from).sum()).collect(),
        }
    }
}

/// # Safety
/// Each pointer is a table's, or null.
pub(super) unsafe fn tables_of(pointers: [[*const HuffmanTable; 4]; 2]) -> Tables {
    // SAFETY: as the caller promises.
    let [dc, ac] =
        pointers.map(|sort| sort.map(|table| unsafe { table.as_ref() }.map(Table::from).unwrap_or_default()));
    Tables { dc, ac }
}
