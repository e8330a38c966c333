//! The arguments of a kernel launch, as data. `kernels/shared/common.cl` declares the matching types for the kernels.

use crate::image::{Border, Format, Shape};
use base::settings::Precision;
use bytemuck::Pod;
use std::ops::Range;

/// One argument, as the driver takes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A `__global` pointer.
    Memory(Memory),
    /// A scalar, a vector or a struct.
    Bytes(Vec<u8>),
    /// A `__local` pointer to so many bytes.
    Local(usize),
}

/// Names a buffer on the device. The executor puts the real buffer in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Input(usize),
    Output,
    /// The counters of a [`Survey`](crate::Survey), or those that count a run's events.
    Counters,
    /// An entry of [`Recording::scratch`](crate::band::Recording::scratch).
    Scratch(usize),
    /// An entry of [`Recording::tables`](crate::band::Recording::tables).
    Table(usize),
}

/// Collects a launch's arguments in order.
pub struct Arguments {
    pub(crate) values: Vec<Value>,
    pub(crate) precision: Precision,
}

impl Arguments {
    /// Adds a scalar, vector or struct that is made of these values.
    pub fn value<T: Pod>(&mut self, values: &[T]) {
        self.values.push(Value::Bytes(bytemuck::cast_slice(values).to_vec()));
    }

    /// Adds a scalar, vector or struct that is made of the kernels' `real`.
    pub fn reals(&mut self, values: &[f64]) {
        match self.precision {
            Precision::Exact => self.value(values),
            Precision::Fast => self.value(&values.iter().map(|&value| value as f32).collect::<Vec<_>>()),
        }
    }
}

/// Something that becomes one or more arguments.
pub trait Arg {
    fn set(&self, arguments: &mut Arguments);
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        impl Arg for $type {
            fn set(&self, arguments: &mut Arguments) {
                arguments.value(&[*self]);
            }
        }
    )*};
}
scalars!(i32, u32, f32);

/// A vector or a struct: `[i32; 4]` is an `int4`.
impl<T: Pod, const N: usize> Arg for [T; N] {
    fn set(&self, arguments: &mut Arguments) {
        arguments.value(self);
    }
}

/// An `int2` that holds the first row, and the one past the last.
impl Arg for Range<usize> {
    fn set(&self, arguments: &mut Arguments) {
        arguments.value(&[self.start as i32, self.end as i32]);
    }
}

/// A `real`: a double in exact precision, and a float in fast.
pub struct Real(pub f64);

impl Arg for Real {
    fn set(&self, arguments: &mut Arguments) {
        arguments.reals(&[self.0]);
    }
}

/// A `__local` pointer to so many bytes.
pub struct Local(pub usize);

impl Arg for Local {
    fn set(&self, arguments: &mut Arguments) {
        arguments.values.push(Value::Local(self.0));
    }
}

impl Arg for Memory {
    fn set(&self, arguments: &mut Arguments) {
        arguments.values.push(Value::Memory(*self));
    }
}

impl Arg for Format {
    fn set(&self, arguments: &mut Arguments) {
        let [bgr, signed] = [self.bgr, self.signed_reciprocal].map(u32::from);
        arguments.value(&[self.update, self.weighted, self.alpha as u32, self.colours as u32, bgr, signed]);
    }
}

/// The kernels' `LAYOUT`: a format, and then its number of channels.
pub struct Layout<'a>(pub &'a Format);

impl Arg for Layout<'_> {
    fn set(&self, arguments: &mut Arguments) {
        self.0.set(arguments);
        arguments.value(&[self.0.channels as i32]);
    }
}

/// A struct of `real`s.
pub struct Reals<'a>(pub &'a [f64]);

impl Arg for Reals<'_> {
    fn set(&self, arguments: &mut Arguments) {
        arguments.reals(self.0);
    }
}

impl Arg for Border {
    fn set(&self, arguments: &mut Arguments) {
        let modes = [self.x as u32, self.y as u32, u32::from(self.checker)];
        arguments.value(&[&modes[..], &self.fill.map(f32::to_bits)].concat());
    }
}

/// Some rows of an image on the device. Kernels address them by their numbers in the whole image: if
/// the buffer starts at row 100, then `ROW(surface, 102)` is its third row.
#[derive(Clone, Copy, Debug)]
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

impl Arg for Surface {
    fn set(&self, arguments: &mut Arguments) {
        self.memory.set(arguments);
        let stride = self.stride as i64;
        arguments.value(&[-(self.first_row as i64) * stride, stride, self.width as i64, self.height as i64]);
    }
}
