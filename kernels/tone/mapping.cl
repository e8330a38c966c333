// This file makes each channel of a result from one channel of its source. It follows lookup.cl, and its Rust side is
// crates/plans/src/ops/tone/mapping.rs.

// For each channel of the result: the source's channel, or -1 for an opaque alpha; and the index at which its table
// starts, or -1 if it is copied.
typedef struct {
    int from[MOST_CHANNELS], start[MOST_CHANNELS];
} Picks;

// `channels` holds the number of channels of the source, and then that of the result.
__kernel void map_channels(SOURCE(source), TARGET(target), const int2 rows, const int2 channels, const Picks picks,
                           __global const entry *restrict tables, const float half_step, const uint truncated) {
    FOR_EACH(x, y, WIDTH(source), rows) {
        FOR_FIRST(c, channels.s1) {
            const sample value = picks.from[c] < 0 ? RANGE : ROW(source, y)[x * channels.s0 + picks.from[c]];
            const int bin = bin_of(value, HAS(truncated, c) ? 0 : half_step);
            ROW(target, y)[x * channels.s1 + c] = picks.start[c] < 0 ? value : (tables + picks.start[c])[bin];
        }
    }
}
