// Mapping samples through tables: `Lookup` in src/ops/colour/lookup.rs.

#define BINS (RANGE == 1 ? 65536 : RANGE + 1)

// `half_step` is the float that the host adds before it truncates. NaN goes to the first bin.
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

// Where each channel's table starts, or -1 to copy the channel.
typedef struct {
    int of[6];
} Starts;

__kernel void look_up(SOURCE(source), TARGET(target), const int2 rows, __global const entry *restrict tables,
                      const Starts starts, const float half_step) {
    FOR_EACH(x, y, WIDTH(source), rows) {
        sample pixel[CHANNELS];
        read_pixel(ROW(source, y), x, pixel);
        FOR_CHANNELS(c) if (starts.of[c] >= 0) pixel[c] = (tables + starts.of[c])[bin_of(pixel[c], half_step)];
        write_pixel(ROW(target, y), x, pixel);
    }
}
