//! Four doubles that are worked on at once. [`Plain`] says what each operation does, and `avx2` does the same sooner.
//!
//! The compiler would turn the plain version into vectors only in parts, and the loops would take twice as long.

use std::ops::{Add, Div, Mul, Sub};

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Processor;

/// No other kind of processor has lanes of its own.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) enum Processor {}

#[cfg(not(target_arch = "x86_64"))]
impl Processor {
    pub fn detect() -> Option<Self> {
        None
    }
}

/// Evaluates `$work` with `$lanes` as the best [`Lanes`] for this processor. All that it calls must be inlined.
macro_rules! with_lanes {
    ($lanes:ident => $work:expr) => {
        match $crate::lanes::Processor::detect() {
            #[cfg(target_arch = "x86_64")]
            Some(processor) => {
                type $lanes = $crate::lanes::avx2::Vector;
                processor.run(
                    #[inline(always)]
                    || $work,
                )
            }
            _ => {
                type $lanes = $crate::lanes::Plain;
                $work
            }
        }
    };
}
pub(crate) use with_lanes;

pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(values: [f64; 4]) -> Self;
    fn of_floats(values: [f32; 4]) -> Self;
    fn values(self) -> [f64; 4];

    #[inline(always)]
    fn all(value: f64) -> Self {
        Self::of([value; 4])
    }

    /// One lane, in all four.
    fn lane<const LANE: i32>(self) -> Self;
    fn with_last_of(self, other: Self) -> Self;
    /// These two give `other` for a NaN.
    fn at_least(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self;
    /// `then` in the lanes that are at most `limit`, and `otherwise` in the rest.
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self;
    fn floor(self) -> Self;
    fn sqrt(self) -> Self;
    fn rounded_to_floats(self) -> Self;
    /// The whole part of each lane, which is from 0 to 255. The first is the lowest byte.
    fn bytes(self) -> u32;
    /// A bit for each component in which two pixels differ by less than its tolerance. The first is the lowest.
    fn likeness(a: [f32; 4], b: [f32; 4], tolerances: [f32; 4]) -> u32;
}

#[derive(Clone, Copy)]
pub(crate) struct Plain([f64; 4]);

impl Plain {
    #[inline(always)]
    fn each(value: impl Fn(usize) -> f64) -> Self {
        Self([value(0), value(1), value(2), value(3)])
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident)*) => {$(
        impl $operator for Plain {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::each(|i| self.0[i].$method(other.0[i]))
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

impl Lanes for Plain {
    #[inline(always)]
    fn of(values: [f64; 4]) -> Self {
        Self(values)
    }

    #[inline(always)]
    fn of_floats(values: [f32; 4]) -> Self {
        Self::each(|i| values[i].into())
    }

    #[inline(always)]
    fn values(self) -> [f64; 4] {
        self.0
    }

    #[inline(always)]
    fn lane<const LANE: i32>(self) -> Self {
        Self::all(self.0[LANE as usize])
    }

    #[inline(always)]
    fn with_last_of(self, other: Self) -> Self {
        Self([self.0[0], self.0[1], self.0[2], other.0[3]])
    }

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self::each(|i| if self.0[i] > other.0[i] { self.0[i] } else { other.0[i] })
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self::each(|i| if self.0[i] < other.0[i] { self.0[i] } else { other.0[i] })
    }

    #[inline(always)]
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self::each(|i| if self.0[i] <= limit.0[i] { then.0[i] } else { otherwise.0[i] })
    }

    /// Only samples are rounded down, and without SSE4.1 the standard function is a call.
    #[inline(always)]
    fn floor(self) -> Self {
        Self::each(|i| (self.0[i] as i32).into())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::each(|i| self.0[i].sqrt())
    }

    #[inline(always)]
    fn rounded_to_floats(self) -> Self {
        Self::each(|i| (self.0[i] as f32).into())
    }

    #[inline(always)]
    fn bytes(self) -> u32 {
        u32::from_le_bytes(self.0.map(|value| value as u8))
    }

    #[inline(always)]
    fn likeness(a: [f32; 4], b: [f32; 4], tolerances: [f32; 4]) -> u32 {
        (0..4).map(|i| u32::from((a[i] - b[i]).abs() < tolerances[i]) << i).sum()
    }
}
