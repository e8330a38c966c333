//! Work that is written in Rust, and not as a kernel. It runs on the built-in device.
//!
//! Turning a photo upright, for example, only moves memory. A trip to a GPU would move it twice.

use bytemuck::Pod;
use std::ops::Range;

/// A plan that can make its rows in Rust.
pub trait Plain: Send + Sync {
    /// Makes `rows` of the result in `target`, which holds just those. `source` holds the rows that they read, of which
    /// the first is row number `first`. Both have packed rows, and are aligned for their samples. If the plan has two
    /// inputs, `source` is the second, and `target` starts as a copy of the first.
    fn fill(&self, first: usize, source: &[u8], rows: Range<usize>, target: &mut [u8]);

    /// Whether each row is made from the source's row of the same number, and from no other.
    fn is_pointwise(&self) -> bool {
        false
    }

    /// Whether the result is the source, as when whole numbers are clamped.
    fn is_a_copy(&self) -> bool {
        false
    }

    /// Does pointwise work in place, on some packed rows, and returns true. Work that cannot be done in place returns
    /// false, and the rows are then copied for [`Self::fill`].
    fn change(&self, _pixels: &mut [u8]) -> bool {
        false
    }
}

/// A type that holds one sample.
pub(crate) trait Stored: Pod + Into<f64> {
    /// What a table holds for this type.
    type Entry: Pod;

    fn of_entry(entry: Self::Entry) -> Self;

    /// This is `Format::stored`, for a loop that knows its type.
    fn store(value: f64) -> Self;

    /// The sample's place in a table whose last entry is `top`: `bin_of` in `kernels/tone/lookup.cl`.
    fn bin(self, top: u16, half_step: f32) -> u16;

    /// The sample as it is stored. A processor can choose between two of these without a branch, unlike two floats.
    #[inline(always)]
    fn bits(self) -> u32 {
        match size_of::<Self>() {
            1 => bytemuck::cast::<_, u8>(self).into(),
            2 => bytemuck::cast::<_, u16>(self).into(),
            _ => bytemuck::cast(self),
        }
    }

    #[inline(always)]
    fn of_bits(bits: u32) -> Self {
        match size_of::<Self>() {
            1 => bytemuck::cast(bits as u8),
            2 => bytemuck::cast(bits as u16),
            _ => bytemuck::cast(bits),
        }
    }
}

/// Rounds a value and limits it to `0..=most`, where NaN gives 0. Unlike a cast, this runs in vectors.
#[inline(always)]
fn whole(value: f64, most: f64) -> u64 {
    // Adding this leaves the nearest whole number in the lowest bits.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let low = if value > 0.0 { value } else { 0.0 };
    let raised = if low < most { low } else { most } + 0.5;
    (raised + SHIFT).to_bits() - u64::from(raised + SHIFT - SHIFT > raised)
}

/// Stores a run of values. Rounding whole numbers takes long unless it is done like this, apart from any formula.
#[inline(always)]
pub(crate) fn store_all<T: Stored>(values: &[f64], samples: &mut [T]) {
    samples.iter_mut().zip(values).for_each(|(sample, &value)| *sample = T::store(value));
}

impl Stored for u8 {
    type Entry = u16;

    #[inline(always)]
    fn of_entry(entry: u16) -> Self {
        entry as Self
    }

    #[inline(always)]
    fn store(value: f64) -> Self {
        whole(value, 255.0) as Self
    }

    #[inline(always)]
    fn bin(self, _: u16, _: f32) -> u16 {
        self.into()
    }
}

impl Stored for u16 {
    type Entry = u16;

    #[inline(always)]
    fn of_entry(entry: u16) -> Self {
        entry
    }

    #[inline(always)]
    fn store(value: f64) -> Self {
        whole(value, 65535.0) as Self
    }

    #[inline(always)]
    fn bin(self, _: u16, _: f32) -> u16 {
        self
    }
}

impl Stored for f32 {
    type Entry = f32;

    #[inline(always)]
    fn of_entry(entry: f32) -> Self {
        entry
    }

    #[inline(always)]
    fn store(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn bin(self, top: u16, half_step: f32) -> u16 {
        const SHIFT: f32 = (1 << 23) as f32;
        let low = if self > 0.0 { self } else { 0.0 };
        let raised = if low < top.into() { low } else { top.into() } + half_step;
        ((raised + SHIFT).to_bits() - u32::from(raised + SHIFT - SHIFT > raised)) as u16
    }
}

/// Calls `$function::<T, CHANNELS>` with the sample type and the number of channels of a format, so that its
/// loops are compiled for them.
macro_rules! for_format {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format.sample {
            $crate::image::Sample::U8 => for_format!(u8, $format, $function $arguments),
            $crate::image::Sample::U16 => for_format!(u16, $format, $function $arguments),
            $crate::image::Sample::F32 => for_format!(f32, $format, $function $arguments),
        }
    };
    ($type:ty, $format:expr, $function:ident $arguments:tt) => {
        match $format.channels {
            1 => $function::<$type, 1> $arguments,
            2 => $function::<$type, 2> $arguments,
            3 => $function::<$type, 3> $arguments,
            4 => $function::<$type, 4> $arguments,
            5 => $function::<$type, 5> $arguments,
            _ => $function::<$type, 6> $arguments,
        }
    };
}
