//! Which of the compiled instruction sets this processor can run.

use crate::settings::{self, InstructionSet};

/// The best instruction set that both the processor and the operating system support.
pub fn instruction_set() -> InstructionSet {
    settings::get().testing.instructions.map_or(supported(), |most| most.min(supported()))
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
