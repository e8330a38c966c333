//! The CPU schedule: sizing the blocks of `kernels/resample/resize_rows.cl`.

use super::passes::Passes;

/// As in the kernel: the size of `reals`, and the most lanes that it has.
const VECTOR_BYTES: usize = 64;
const MOST_LANES: usize = 16;

/// Blocks about this many samples wide, on their longer side, stay in a core's second-level cache.
const BLOCK_SAMPLES: usize = 2048;

/// Past this for one worker, the passes run one after the other instead.
const MOST_SCRATCH_BYTES: usize = 8 << 20;

/// A worker's scratch: a panel of vectors, a panel of results, and the rows between the passes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blocks {
    /// New pixels across a block.
    width: usize,
    /// Rows between the passes: a power of two.
    rows: usize,
    /// Samples from one of them to the next.
    pitch: usize,
    /// Where the results and the rows start, in bytes.
    offsets: [usize; 2],
    pub bytes: usize,
}

impl Blocks {
    pub fn new(passes: &Passes) -> Option<Self> {
        let (across, format) = (&passes.across, &passes.output.format);
        // Neighbouring blocks both read one window's worth, so a block spans several.
        let read = (BLOCK_SAMPLES / format.channels).max(4 * across.most_taps());
        let widest = (read * across.to / across.from.max(across.to)).max(1);
        let width = across.to.div_ceil(across.to.div_ceil(widest));
        let (read, made) = (across.most_read(width) * format.channels, width * format.channels);
        let (rows, length) = match passes.across_first {
            true => ((passes.down.most_taps() + MOST_LANES).next_power_of_two(), made),
            false => (MOST_LANES, read),
        };
        // An odd number of cache lines, so that a column spreads over the cache.
        let line = VECTOR_BYTES / format.sample.bytes();
        let pitch = (length.div_ceil(line) | 1) * line;
        let offsets = [read * VECTOR_BYTES, (read + made) * VECTOR_BYTES];
        let bytes = offsets[1] + rows * pitch * format.sample.bytes();
        (bytes <= MOST_SCRATCH_BYTES).then_some(Self { width, rows, pitch, offsets, bytes })
    }

    /// The kernel's `layout` and `places`.
    pub fn arguments(&self, across_first: bool) -> [[i32; 4]; 2] {
        let layout = [self.width, self.rows, self.pitch, across_first.into()];
        [layout, [0, self.offsets[0], self.offsets[1], self.bytes]].map(|four| four.map(|n| n as i32))
    }
}
