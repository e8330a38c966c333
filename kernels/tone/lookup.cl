// This file sorts samples into bins and maps them through tables. It follows batch.cl. The tables are made by `Lookup`
// in crates/plans/src/ops/tone/lookup.rs.

// There is a bin for each step of the range. Floats that range from 0 to 1 count as 16-bit samples.
#define BINS (RANGE == 1 ? 65536 : RANGE + 1)

// `bin_of` returns the bin of one sample and `bins_of` those of a batch, as the host's `ScaleQuantumToMap` does. An
// integer sample is its own bin. A float is clipped and rounded, and NaN goes to the first bin.
//
// `half_step` is the float to add before truncating. It is 0.5, or the float just below that for a host that adds
// its half in double.
#if HDRI
typedef float entry;
#define DEFINE_BIN(name, type, result, truncate)                            \
    INLINE result name(const type value, const float half_step) {           \
        const type scaled = RANGE == 1 ? value * 65535.0f : value;          \
        const type low = scaled > 0.0f ? scaled : (type)0, top = BINS - 1;  \
        return truncate(int, (low < top ? low : top) + half_step);          \
    }
#else
typedef ushort entry;
#define DEFINE_BIN(name, type, result, truncate) \
    INLINE result name(const type value, const float half_step) { return truncate(int, value); }
#endif
#define SCALAR_CAST(type, value) ((type)(value))
DEFINE_BIN(bin_of, sample, int, SCALAR_CAST)
DEFINE_BIN(bins_of, samples, ints, CAST)

// For each channel, this holds the index at which its table starts, or -1 if the channel is to be copied.
typedef struct {
    int of[6];
} Starts;

// Replaces each sample with the entry for its bin in its channel's table. This mirrors the last loop of
// `EqualizeImage` and of `ContrastStretchImage`, and `ApplyFunction` for integer samples. `tables` holds all the
// tables end to end, and channels may share one.
__kernel void look_up(SOURCE(source), TARGET(target), const int2 rows, const Format format,
                      __global const entry *restrict tables, const Starts starts, const float half_step) {
    FOR_EACH(x, y, WIDTH(source), rows) {
        sample pixel[CHANNELS];
        read_pixel(ROW(source, y), x, pixel);
        FOR_CHANNELS(c) if (starts.of[c] >= 0) pixel[c] = (tables + starts.of[c])[bin_of(pixel[c], half_step)];
        write_pixel(ROW(target, y), x, pixel);
    }
}
