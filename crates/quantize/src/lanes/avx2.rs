//! [`Lanes`] in one register of AVX2.

use super::Lanes;
use base::settings::InstructionSet;
use bytemuck::cast;
use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Sub};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Proof that the processor has AVX2.
pub(crate) struct Processor(());

impl Processor {
    pub fn detect() -> Option<Self> {
        // This is asked for every few pixels. 0 is for not known yet.
        static ANSWER: AtomicU8 = AtomicU8::new(0);
        if ANSWER.load(Relaxed) == 0 {
            ANSWER.store(1 + u8::from(base::instruction_set() >= InstructionSet::V3), Relaxed);
        }
        (ANSWER.load(Relaxed) == 2).then_some(Self(()))
    }

    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has every feature of x86-64-v3.
        unsafe { with_avx2(work) }
    }
}

/// Only `with_lanes!` names this type, and only once it has a [`Processor`].
#[derive(Clone, Copy)]
pub(crate) struct Vector(__m256d);

/// Declares methods whose bodies are instructions that cannot fault.
macro_rules! methods {
    ($(fn $name:ident$(<const $constant:ident: i32>)?($($arguments:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name$(<const $constant: i32>)?($($arguments)*) -> $result {
            // SAFETY: this type is used only where the processor has AVX2.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident)*) => {$(
        impl $operator for Vector {
            type Output = Self;

            methods!(fn $method(self, other: Self) -> Self { Self($instruction(self.0, other.0)) });
        }
    )*};
}
operators!(Add add _mm256_add_pd Sub sub _mm256_sub_pd Mul mul _mm256_mul_pd Div div _mm256_div_pd);

impl Lanes for Vector {
    #[inline(always)]
    fn of(values: [f64; 4]) -> Self {
        Self(cast(values))
    }

    #[inline(always)]
    fn values(self) -> [f64; 4] {
        cast(self.0)
    }

    methods! {
        fn all(value: f64) -> Self { Self(_mm256_set1_pd(value)) }
        fn of_floats(values: [f32; 4]) -> Self { Self(_mm256_cvtps_pd(cast(values))) }
        fn lane<const LANE: i32>(self) -> Self {
            Self(match LANE {
                0 => _mm256_permute4x64_pd::<0x00>(self.0),
                1 => _mm256_permute4x64_pd::<0x55>(self.0),
                2 => _mm256_permute4x64_pd::<0xaa>(self.0),
                _ => _mm256_permute4x64_pd::<0xff>(self.0),
            })
        }
        fn with_last_of(self, other: Self) -> Self { Self(_mm256_blend_pd::<0b1000>(self.0, other.0)) }
        fn at_least(self, other: Self) -> Self { Self(_mm256_max_pd(self.0, other.0)) }
        fn at_most(self, other: Self) -> Self { Self(_mm256_min_pd(self.0, other.0)) }
        fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
            Self(_mm256_blendv_pd(otherwise.0, then.0, _mm256_cmp_pd::<_CMP_LE_OQ>(self.0, limit.0)))
        }
        fn floor(self) -> Self { Self(_mm256_floor_pd(self.0)) }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_pd(self.0)) }
        fn rounded_to_floats(self) -> Self { Self(_mm256_cvtps_pd(_mm256_cvtpd_ps(self.0))) }
        fn bytes(self) -> u32 {
            _mm_cvtsi128_si32(_mm_shuffle_epi8(_mm256_cvttpd_epi32(self.0), _mm_set1_epi32(0x0c08_0400))) as u32
        }
        fn likeness(a: [f32; 4], b: [f32; 4], tolerances: [f32; 4]) -> u32 {
            let distances = _mm_andnot_ps(_mm_set1_ps(-0.0), _mm_sub_ps(cast(a), cast(b)));
            _mm_movemask_ps(_mm_cmplt_ps(distances, cast(tolerances))) as u32
        }
    }
}
