//! Which of the compiled instruction sets this processor can run.

use crate::settings::{self, InstructionSet};

/// The best instruction set that both the processor and the operating system support.
pub fn instruction_set() -> InstructionSet {
    settings::get().testing.instructions.map_or(supported(), |most| most.min(supported()))
}

/// Whether Rust code may use AVX2, and the bit instructions that came with it.
#[derive(Clone, Copy)]
pub struct Vectors {
    has_avx2: bool,
}

impl Vectors {
    pub fn best() -> Self {
        Self { has_avx2: instruction_set() >= InstructionSet::V3 }
    }

    /// Runs `work`, which is compiled once with those instructions and once without. Only what is inlined gets them, so
    /// mark the closure and all that it calls with `#[inline(always)]`.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt,movbe,popcnt"))]
        unsafe fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has every feature of x86-64-v3.
        if cfg!(target_arch = "x86_64") && self.has_avx2 { unsafe { with_avx2(work) } } else { work() }
    }
}

/// Asks the processor to bring some memory into its cache, and does not wait for that.
#[inline(always)]
#[allow(unsafe_code)]
pub fn read_soon<T>(items: &[T]) {
    const LINE: usize = 64;
    let start = items.as_ptr().cast::<i8>();
    for offset in (0..start.addr() % LINE + size_of_val(items)).step_by(LINE) {
        let _address = start.wrapping_add(offset);
        // SAFETY: every x86-64 processor has this instruction, and it cannot fault.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address)
        };
    }
}

#[cfg(target_arch = "x86_64")]
fn supported() -> InstructionSet {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    // A virtual machine can hide any one feature, so every feature of a level is asked for.
    if !has!("cmpxchg16b" "popcnt" "sse3" "ssse3" "sse4.1" "sse4.2" "avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")
    {
        InstructionSet::Baseline
    } else if !has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
        InstructionSet::V3
    } else {
        InstructionSet::V4
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn supported() -> InstructionSet {
    InstructionSet::Baseline
}
