// Batches of neighbouring pixels, for operations that treat each pixel alone. A batch is a vector's
// worth on the CPU schedule and one pixel on the GPU's, so both run the same branch-free arithmetic.

#if CPU_SCHEDULE
#define BATCH LANES
#define BATCH_OF(type) VECTOR_OF(type)
#define CAST(type, values) CONVERT(type, values)
#define FOR_BATCHES(x, y, columns, rows)                                           \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y++) \
        for (int x = 0; x < (columns); x += BATCH)
#else
#define BATCH 1
#define BATCH_OF(type) type
#define CAST(type, values) ((type)(values))
#define FOR_BATCHES FOR_EACH
typedef real reals;
typedef sample samples;
#define widen(value) ((real)(value))
#define narrow to_sample
#define reciprocals reciprocal
#endif

typedef BATCH_OF(int) ints;
typedef BATCH_OF(long) longs;

#define FOR_LANES(i) _Pragma("unroll") for (int i = 0; i < BATCH; i++)
#define LANES_OF(type) union { BATCH_OF(type) all; type lane[BATCH]; }
#define ALL(value) ((reals)(value))

// PoCL's floor is a call.
#if CPU_SCHEDULE && defined(__has_builtin)
#if __has_builtin(__builtin_elementwise_floor)
#define FLOOR __builtin_elementwise_floor
#endif
#endif
#ifndef FLOOR
#define FLOOR floor
#endif

// The host's MagickMax and MagickMin, which give the second operand if either is NaN.
INLINE reals larger(const reals a, const reals b) { return a > b ? a : b; }
INLINE reals smaller(const reals a, const reals b) { return a < b ? a : b; }
INLINE reals magnitude(const reals a) { return larger(a, -a); }

// `load_pixel` and `store_pixel` without the conversion.
INLINE void read_pixel(__global const sample *row, const int x, sample *pixel) {
#if CHANNELS == 4 && !CPU_SCHEDULE
    const JOIN(SAMPLE, 4) all = ((__global const JOIN(SAMPLE, 4) *)row)[x];
    pixel[0] = all.s0, pixel[1] = all.s1, pixel[2] = all.s2, pixel[3] = all.s3;
#else
    FOR_CHANNELS(c) pixel[c] = row[x * CHANNELS + c];
#endif
}

INLINE void write_pixel(__global sample *row, const int x, const sample *pixel) {
#if CHANNELS == 4 && !CPU_SCHEDULE
    ((__global JOIN(SAMPLE, 4) *)row)[x] = (JOIN(SAMPLE, 4))(pixel[0], pixel[1], pixel[2], pixel[3]);
#else
    FOR_CHANNELS(c) row[x * CHANNELS + c] = pixel[c];
#endif
}

#if CPU_SCHEDULE

// Loads `count` samples, which may be none or more than fit. Other lanes are zero.
INLINE samples load_some(__global const sample *from, const int count) {
    if (count >= BATCH) return LOAD_SAMPLES(from);
    LANES_OF(SAMPLE) some = {(samples)0};
    _Pragma("nounroll") for (int i = 0; i < count; i++) some.lane[i] = from[i];
    return some.all;
}

typedef union {
    samples part[CHANNELS];
    sample at[BATCH * CHANNELS];
} Interleaved;

// The pixels from `x` on in a row of `width`, as one vector for each channel.
INLINE void read_batch(__global const sample *row, const int x, const int width, samples *pixels) {
    __global const sample *from = row + x * CHANNELS;
    Interleaved run;
    if (x + BATCH <= width) {
        FOR_CHANNELS(c) run.part[c] = LOAD_SAMPLES(from + c * BATCH);
    } else {
        Interleaved rest;
        FOR_CHANNELS(c) rest.part[c] = (samples)0;
        _Pragma("nounroll") for (int i = 0; i < (width - x) * CHANNELS; i++) rest.at[i] = from[i];
        FOR_CHANNELS(c) run.part[c] = rest.part[c];
    }
    FOR_CHANNELS(c) {
        LANES_OF(SAMPLE) channel;
        FOR_LANES(i) channel.lane[i] = run.at[i * CHANNELS + c];
        pixels[c] = channel.all;
    }
}

INLINE void write_batch(__global sample *row, const int x, const int width, const samples *pixels) {
    __global sample *to = row + x * CHANNELS;
    Interleaved run;
    FOR_CHANNELS(c) {
        const LANES_OF(SAMPLE) channel = {pixels[c]};
        FOR_LANES(i) run.at[i * CHANNELS + c] = channel.lane[i];
    }
    if (x + BATCH <= width) {
        FOR_CHANNELS(c) STORE_SAMPLES(to + c * BATCH, run.part[c]);
    } else {
        Interleaved rest;
        FOR_CHANNELS(c) rest.part[c] = run.part[c];
        _Pragma("nounroll") for (int i = 0; i < (width - x) * CHANNELS; i++) to[i] = rest.at[i];
    }
}

#else
#define load_some(from, count) (*(from))
#define store_some(to, value, count) (*(to) = (value))
#define read_batch(row, x, width, pixels) read_pixel(row, x, pixels)
#define write_batch(row, x, width, pixels) write_pixel(row, x, pixels)
#endif

typedef struct {
    reals red, green, blue;
} Colours;

// A gray sample stands for all three colours.
INLINE Colours colours_of(const Format format, const samples *pixels) {
    samples red = pixels[0], green = red, blue = red;
#if CHANNELS >= 3
    if (format.colours >= 3) {
        green = pixels[1];
        red = format.bgr ? pixels[2] : pixels[0];
        blue = format.bgr ? pixels[0] : pixels[2];
    }
#endif
    const Colours colours = {widen(red), widen(green), widen(blue)};
    return colours;
}

// A gray sample keeps the blue, which the host writes last.
INLINE void set_colours(const Format format, samples *pixels, const Colours colours) {
    const samples blue = narrow(colours.blue);
    pixels[0] = blue;
#if CHANNELS >= 3
    if (format.colours >= 3) {
        const samples red = narrow(colours.red);
        pixels[0] = format.bgr ? blue : red;
        pixels[1] = narrow(colours.green);
        pixels[2] = format.bgr ? red : blue;
    }
#endif
}
