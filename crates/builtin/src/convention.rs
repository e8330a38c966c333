//! How a compiled program is called. The build script, which generates each program's entry, shares this file.

/// Each argument lies at the start of a slot of this size, and the slots follow each other.
pub const SLOT_BYTES: usize = 128;

/// The number by which an entry knows one of its program's kernels.
pub fn kernel_number(name: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(name) as u32
}
