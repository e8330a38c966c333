//! How a compiled program is called. The build script, which generates each program's entry, shares this file.

/// Arguments follow each other in slots of this size. Each starts a slot, and takes as many as it needs.
pub const SLOT_BYTES: usize = 128;

/// The number by which an entry knows one of its program's kernels.
pub fn kernel_number(name: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(name) as u32
}
