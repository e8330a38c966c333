// This file makes each channel of a result from one channel of its source. It follows lookup.cl, and its Rust side is
// crates/plans/src/ops/tone/mapping.rs.

// For each channel of the result, `from` is the source's channel, or -1 for an opaque alpha. `start` is the index at
// which its table starts, or -1 if the sample is copied.
typedef struct {
    int from[MOST_CHANNELS], start[MOST_CHANNELS];
} Picks;

// Makes the channels that `picks` describes. `channels` is (those of the source, those of the result). In the channels
// of the set `truncated`, a float is truncated to find its bin, rather than rounded.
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
