//! Typed signatures for the functions that we interpose.
//!
//! ImageMagick 6 and 7 share names but not signatures, so an exported hook cannot declare its own
//! arguments. It takes [`Registers`] instead. Once the image has told us which host is calling, that
//! host's [`Signature`] turns the registers into typed arguments.

use crate::magick::arrays::{AffineMatrix, DistortArguments, FunctionParameters, Rectangle, SquareKernel};
use crate::magick::{Colour, Image, KernelInfo, Owned, Reading, Stops};
use crate::registers::Registers;
use crate::request::Request;
use base::error::{Error, Result};
use std::ffi::{CStr, CString};

/// What an argument means to the self-check, which sorts calls into classes by their arguments. The roles from `Image`
/// on depend on the size of the caller's image, so the self-check also scales those to its test image.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// An argument that the self-check ignores.
    Plain,
    Exception,
    /// A double, a signed integer, a size or other count, and an enum.
    Number,
    Whole,
    Count,
    Choice,
    /// Calls are told apart by what these hold or point to, such as a kernel's weights.
    Text,
    Colour,
    Packet,
    FloatPacket,
    Kernels,
    Square,
    Matrix,
    Parameters,
    /// Another image.
    Image,
    /// An image that is compared with the first.
    Counterpart,
    /// Where the call leaves a number.
    Reading,
    /// The result's size.
    Width,
    Height,
    /// A place in the image, along either axis.
    Offset,
    /// A number of the image's pixels.
    PixelCount,
    /// A distortion's method and its arguments, which may be places in the image.
    Distortion,
    /// A part of the image.
    Area,
}

/// The arguments of a function that come after its image, and what to do with them.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The C types of each argument, spelt as in `magick/functions.rs`. `tests/abi/` checks them
    /// against the headers of each host.
    pub types: &'static [&'static str],
    pub(crate) roles: &'static [Role],
    pub(crate) call: fn(&mut Request, &mut Unread) -> Result<usize>,
}

impl Signature {
    /// The word that carries the exception, if one does.
    pub(crate) fn exception(&self) -> Option<usize> {
        self.places().find(|place| matches!(place.0, Role::Exception)).map(|place| place.1)
    }

    /// Each argument's role, and its position among the words, or among the reals if it is a double.
    pub(crate) fn places(&self) -> impl Iterator<Item = (Role, usize)> {
        let (mut words, mut reals) = (1, 0);
        self.roles.iter().zip(self.types).map(move |(&role, &types)| {
            let next = if matches!(types, "f64" | "[f32; 4]") { &mut reals } else { &mut words };
            (role, std::mem::replace(next, *next + types.split(',').count()))
        })
    }
}

/// Makes a [`Signature`] of a closure that takes the request, and then every argument of the C function
/// after its image. For example, `BlurImage(image, radius, sigma, exception)` is
/// `signature!(|request, radius: f64, sigma: f64, _: Exception| blur(request, radius, sigma))`.
macro_rules! signature {
    (|$request:ident $(, $name:tt: $type:ty)* $(,)?| $body:expr) => {
        $crate::signature::Signature {
            types: &[$(<$type as $crate::signature::Argument>::C_TYPES),*],
            roles: &[$(<$type as $crate::signature::Argument>::ROLE),*],
            call: |$request, _unread| {
                $(let $name: $type = $crate::signature::Argument::take(_unread, $request)?;)*
                $body.map($crate::signature::Returned::into_word)
            },
        }
    };
}

/// The registers of a real call, and how many words and how many reals have been read from them so far.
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
    const ROLE: Role = Role::Plain;

    fn take(unread: &mut Unread, request: &mut Request) -> Result<Self>;
}

macro_rules! arguments {
    ($($(#[$about:meta])* $type:ty = $c_types:literal $(as $role:ident)?, |$unread:pat_param, $request:pat_param| $take:expr;)*) => {$(
        $(#[$about])*
        impl Argument for $type {
            const C_TYPES: &str = $c_types;
            $(const ROLE: Role = Role::$role;)?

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

/// Numbers that have the [`Role`] of the same name.
pub(crate) struct Width(pub usize);
pub(crate) struct Height(pub usize);
pub(crate) struct Offset(pub isize);
pub(crate) struct PixelCount(pub f64);

/// An image that serves as a table. The self-check leaves it as it is.
pub(crate) struct Table(pub Image);

/// An image that has the [`Role`] of the same name.
pub(crate) struct Counterpart(pub Image);

/// ImageMagick 6's `PixelPacket`, by its address.
pub(crate) struct PacketAt(pub Colour);

/// ImageMagick 6's `PixelPacket`, by value, where its samples are whole numbers.
pub(crate) struct Packet(pub Colour);

/// The same where they are floats.
pub(crate) struct FloatPacket(pub Colour);

/// An argument that the binding only passes on to the host.
pub(crate) struct Pointer;

arguments! {
    f64 = "f64" as Number, |unread, _| {
        unread.reals += 1;
        unread.registers.reals[unread.reals - 1].double()
    };
    PixelCount = "f64" as PixelCount, |unread, request| PixelCount(f64::take(unread, request)?);
    Width = "usize" as Width, |unread, _| Width(unread.word());
    Height = "usize" as Height, |unread, _| Height(unread.word());
    Offset = "isize" as Offset, |unread, _| Offset(unread.word() as isize);
    usize = "usize" as Count, |unread, _| unread.word();
    isize = "isize" as Whole, |unread, _| unread.word() as isize;
    /// Any enum, in the host's numbering.
    u32 = "u32" as Choice, |unread, _| unread.word() as u32;
    /// `MagickBooleanType`.
    bool = "u32" as Choice, |unread, _| unread.word() as u32 != 0;
    Exception = "*mut RawException" as Exception, |unread, _| {
        unread.word();
        Exception
    };
    Channels = "u32", |unread, request| {
        request.selection = unread.word() as u32;
        Channels
    };
    CString = "*const c_char" as Text, |unread, _| match unread.word() {
        0 => return Err(Error::invalid("the argument is null")),
        // SAFETY: the signature says that this argument is a C string.
        text => unsafe { CStr::from_ptr(text as _) }.to_owned(),
    };
    Image = "*const RawImage" as Image, |unread, _| {
        // SAFETY: the signature says that this argument is an image, which outlives the call.
        unsafe { Image::new(unread.word() as _)? }
    };
    Table = "*const RawImage", |unread, request| Table(Image::take(unread, request)?);
    Counterpart = "*const RawImage" as Counterpart, |unread, request| Counterpart(Image::take(unread, request)?);
    Reading = "*mut f64" as Reading, |unread, _| {
        // SAFETY: the signature says that this argument is the place for a double, which outlives the call.
        unsafe { Reading::at(unread.word() as _)? }
    };
    PacketAt = "*const c_void", |unread, request| {
        // SAFETY: the signature says that this argument is a `PixelPacket`.
        PacketAt(unsafe { Colour::of_packet_at(request.image.host, unread.word() as _)? })
    };
    Stops = "*const c_void, usize", |unread, request| {
        // SAFETY: the signature says that these arguments are a gradient's stops and their number.
        unsafe { Stops::read(request.image.host, unread.word() as _, unread.word())? }
    };
    Pointer = "*const c_void", |unread, _| {
        unread.word();
        Pointer
    };
    Colour = "*const c_void" as Colour, |unread, _| {
        // SAFETY: the signature says that this argument is a `PixelInfo`.
        unsafe { Colour::of_pixel_info(unread.word() as _)? }
    };
    Packet = "u64" as Packet, |unread, request| Packet(Colour::of_packet(request.image.host, &unread.word().to_ne_bytes()));
    FloatPacket = "[f32; 4]" as FloatPacket, |unread, request| {
        FloatPacket(Colour::of_packet(request.image.host, &unread.registers.four_floats()))
    };
    Vec<KernelInfo> = "*const c_void" as Kernels, |unread, _| {
        // SAFETY: the signature says that this argument is a list of kernels.
        unsafe { KernelInfo::read(unread.word() as _)? }
    };
    SquareKernel = "usize, *const f64" as Square, |unread, _| {
        // SAFETY: the signature says that these arguments are a kernel's order and its values.
        unsafe { SquareKernel::read(unread.word(), unread.word() as _)? }
    };
    DistortArguments = "u32, usize, *const f64" as Distortion, |unread, _| {
        // SAFETY: the signature says that these arguments are a method, a count and that many doubles.
        unsafe { DistortArguments::read(unread.word() as u32, unread.word(), unread.word() as _)? }
    };
    Rectangle = "*const c_void" as Area, |unread, _| {
        // SAFETY: the signature says that this argument is a rectangle.
        unsafe { Rectangle::read(unread.word() as _)? }
    };
    AffineMatrix = "*const f64" as Matrix, |unread, _| {
        // SAFETY: the signature says that this argument is a matrix.
        unsafe { AffineMatrix::read(unread.word() as _)? }
    };
    FunctionParameters = "usize, *const f64" as Parameters, |unread, _| {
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
