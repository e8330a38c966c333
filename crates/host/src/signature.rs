//! Typed signatures for the functions that we interpose.
//!
//! ImageMagick 6 and 7 share names but not signatures, so an exported hook cannot declare its own
//! arguments. It takes [`Registers`] instead. Once the image has told us which host is calling, that
//! host's [`Signature`] turns the registers into typed arguments.

use crate::magick::arrays::{FunctionParameters, SquareKernel};
use crate::magick::{Image, KernelInfo, Owned};
use crate::request::Request;
use base::error::{Error, Result};
use std::ffi::{CStr, CString};

/// A call's integer and pointer arguments, and its floating ones, each in order. The two kinds travel
/// apart. Those past the function's own hold anything, as does the upper half of a word that carries an enum.
#[derive(Clone, Copy)]
pub struct Registers {
    pub words: [usize; 7],
    pub reals: [f64; 4],
}

/// The arguments of a function that come after its image, and what to do with them.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The C types of each argument, spelt as in `magick/functions.rs`. `tests/abi/` checks them
    /// against the headers of each host.
    pub types: &'static [&'static str],
    pub(crate) call: fn(&mut Request, &mut Unread) -> Result<usize>,
}

/// Makes a [`Signature`] of a closure that takes the request, and then every argument of the C function
/// after its image. For example, `BlurImage(image, radius, sigma, exception)` is
/// `signature!(|request, radius: f64, sigma: f64, _: Exception| blur(request, radius, sigma))`.
macro_rules! signature {
    (|$request:ident $(, $name:tt: $type:ty)* $(,)?| $body:expr) => {
        $crate::signature::Signature {
            types: &[$(<$type as $crate::signature::Argument>::C_TYPES),*],
            call: |$request, _unread| {
                $(let $name: $type = $crate::signature::Argument::take(_unread, $request)?;)*
                $body.map($crate::signature::Returned::into_word)
            },
        }
    };
}

/// The registers of a real call, and how many of each kind have been read.
pub(crate) struct Unread {
    registers: Registers,
    words: usize,
    reals: usize,
}

impl Unread {
    /// Starts after the image.
    ///
    /// # Safety
    /// The result is read only by the signature of the function that was called with these registers.
    pub unsafe fn new(registers: Registers) -> Self {
        Self { registers, words: 1, reals: 0 }
    }

    fn word(&mut self) -> usize {
        self.words += 1;
        self.registers.words[self.words - 1]
    }
}

/// A Rust value that stands for one or more C arguments.
pub(crate) trait Argument: Sized {
    const C_TYPES: &str;

    fn take(unread: &mut Unread, request: &mut Request) -> Result<Self>;
}

macro_rules! arguments {
    ($($(#[$about:meta])* $type:ty = $c_types:literal, |$unread:pat_param, $request:pat_param| $take:expr;)*) => {$(
        $(#[$about])*
        impl Argument for $type {
            const C_TYPES: &str = $c_types;

            fn take($unread: &mut Unread, $request: &mut Request) -> Result<Self> {
                Ok($take)
            }
        }
    )*};
}

/// The caller's `ExceptionInfo`, which we never touch.
pub(crate) struct Exception;

/// The `ChannelType` of ImageMagick 6's `*Channel` functions. Reading it sets the request's selection.
pub(crate) struct Channels;

arguments! {
    f64 = "f64", |unread, _| {
        unread.reals += 1;
        unread.registers.reals[unread.reals - 1]
    };
    usize = "usize", |unread, _| unread.word();
    isize = "isize", |unread, _| unread.word() as isize;
    /// Any enum, in the host's numbering.
    u32 = "u32", |unread, _| unread.word() as u32;
    /// `MagickBooleanType`.
    bool = "u32", |unread, _| unread.word() as u32 != 0;
    Exception = "*mut RawException", |unread, _| {
        unread.word();
        Exception
    };
    Channels = "u32", |unread, request| {
        request.selection = unread.word() as u32;
        Channels
    };
    CString = "*const c_char", |unread, _| match unread.word() {
        0 => return Err(Error::invalid("the argument is null")),
        // SAFETY: the signature says that this argument is a C string.
        text => unsafe { CStr::from_ptr(text as _) }.to_owned(),
    };
    Image = "*const RawImage", |unread, _| {
        // SAFETY: the signature says that this argument is an image, which outlives the call.
        unsafe { Image::new(unread.word() as _)? }
    };
    Vec<KernelInfo> = "*const c_void", |unread, _| {
        // SAFETY: the signature says that this argument is a list of kernels.
        unsafe { KernelInfo::read(unread.word() as _)? }
    };
    SquareKernel = "usize, *const f64", |unread, _| {
        // SAFETY: the signature says that these arguments are a kernel's order and its values.
        unsafe { SquareKernel::read(unread.word(), unread.word() as _)? }
    };
    FunctionParameters = "usize, *const f64", |unread, _| {
        // SAFETY: the signature says that these arguments are a count and that many doubles.
        unsafe { FunctionParameters::read(unread.word(), unread.word() as _)? }
    };
}

/// What a hook returns when it has done the work.
pub(crate) trait Returned {
    fn into_word(self) -> usize;
}

impl Returned for Owned {
    fn into_word(self) -> usize {
        self.into_raw() as usize
    }
}

/// An operation that works in place returns `MagickTrue`.
impl Returned for () {
    fn into_word(self) -> usize {
        1
    }
}
