//! Kernel arguments. `kernels/common.cl` declares their other halves.

use super::Resident;
use crate::error::Result;
use crate::image::{Border, Format, Shape};
use crate::opencl::{Argument, Buffer, Kernel, Pooled};
use crate::settings::Precision;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Sets a kernel's arguments in order.
pub struct Arguments<'a> {
    pub(super) kernel: &'a mut Kernel,
    pub(super) precision: Precision,
    pub(super) next: u32,
}

impl Arguments<'_> {
    fn push(&mut self, argument: Argument<'_>) -> Result<()> {
        self.next += 1;
        self.kernel.set(self.next - 1, argument)
    }

    /// Passes a scalar, vector or struct made of these values.
    pub fn value<T: Plain>(&mut self, values: &[T]) -> Result<()> {
        self.push(Argument::Value(bytes_of(values)))
    }

    /// Passes a scalar, vector or struct made of the kernels' `real`.
    pub fn reals(&mut self, values: &[f64]) -> Result<()> {
        match self.precision {
            Precision::Exact => self.value(values),
            Precision::Fast => self.value(&values.iter().map(|&value| value as f32).collect::<Vec<_>>()),
        }
    }
}

/// Something that becomes one or more arguments.
pub trait Arg {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()>;
}

/// A type that the device can read byte for byte.
///
/// # Safety
/// It has no padding.
pub unsafe trait Plain: Copy + 'static {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: a primitive number has no padding.
        unsafe impl Plain for $type {}
    )*};
}
plain!(u8, i16, u16, i32, u32, i64, u64, f32, f64);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub(super) fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: `Plain` promises that every byte is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Numbers, and arrays as vectors: `[i32; 4]` is an `int4`.
impl<T: Plain> Arg for T {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.value(&[*self])
    }
}

/// An `int2`: the first row, and the one past the last.
impl Arg for Range<usize> {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.value(&[self.start as i32, self.end as i32])
    }
}

/// A `real`: a double in exact precision, a float in fast.
pub struct Real(pub f64);

impl Arg for Real {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.reals(&[self.0])
    }
}

/// A `__local` pointer to so many bytes.
pub struct Local(pub usize);

impl Arg for Local {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.push(Argument::Local(self.0))
    }
}

impl Arg for Format {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        let [bgr, signed] = [self.bgr, self.signed_reciprocal].map(u32::from);
        arguments.value(&[self.update, self.weighted, self.alpha as u32, self.colours as u32, bgr, signed])
    }
}

impl Arg for Border {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        let modes = [self.x as u32, self.y as u32, u32::from(self.checker)];
        arguments.value(&[&modes[..], &self.fill.map(f32::to_bits)].concat())
    }
}

/// A `__global` or `__constant` pointer.
#[derive(Clone)]
pub struct Memory(Backing);

#[derive(Clone)]
enum Backing {
    Pooled(Arc<Pooled>),
    Wrapped(Arc<Buffer>),
}

impl From<Arc<Pooled>> for Memory {
    fn from(buffer: Arc<Pooled>) -> Self {
        Self(Backing::Pooled(buffer))
    }
}

impl From<Buffer> for Memory {
    fn from(buffer: Buffer) -> Self {
        Self(Backing::Wrapped(Arc::new(buffer)))
    }
}

impl Deref for Memory {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        match &self.0 {
            Backing::Pooled(buffer) => buffer,
            Backing::Wrapped(buffer) => buffer,
        }
    }
}

impl Arg for Memory {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.push(Argument::Buffer(self))
    }
}

/// Some rows of an image on the device. Kernels address them by their numbers in the whole image.
#[derive(Clone)]
pub struct Surface {
    pub memory: Memory,
    /// The row at the start of `memory`. It is negative where scratch holds rows above the image.
    pub first_row: isize,
    /// Elements from one row to the next.
    pub stride: usize,
    /// The whole image's size in pixels.
    pub width: usize,
    pub height: usize,
}

impl Surface {
    /// Rows of `shape` with no gaps between them.
    pub fn packed(memory: Memory, shape: &Shape, first_row: usize) -> Self {
        let Shape { width, height, format } = *shape;
        Self { memory, first_row: first_row as isize, stride: width * format.channels, width, height }
    }
}

impl From<&Resident> for Surface {
    fn from(image: &Resident) -> Self {
        Self::packed(image.buffer.clone().into(), &image.shape, 0)
    }
}

impl Arg for Surface {
    fn set(&self, arguments: &mut Arguments<'_>) -> Result<()> {
        self.memory.set(arguments)?;
        let stride = self.stride as i64;
        arguments.value(&[-(self.first_row as i64) * stride, stride, self.width as i64, self.height as i64])
    }
}
