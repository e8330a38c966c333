// This file provides batches of neighbouring pixels, for operations that treat each pixel on its own. It follows
// vector.cl. On the CPU schedule a batch has as many pixels as a vector has lanes, and on the GPU schedule it is a
// single pixel. Code that is written with the plural types (`reals`, `samples`, `ints`) therefore runs the same
// branch-free arithmetic on both.
//
// The kernels `contrast`, `modulate`, `grayscale`, `look_up`, `function` and `noise` are called per-pixel kernels.
// They all start with the same arguments: the source, the target, the rows to make and the format. See
// crates/plans/src/per_pixel.rs.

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

// LANES_OF declares a union through which a batch can be used whole, as `.all`, or by lanes, as `.lane[i]`. ALL
// makes a batch with the same value in every lane.
#define FOR_LANES(i) _Pragma("unroll") for (int i = 0; i < BATCH; i++)
#define LANES_OF(type) union { BATCH_OF(type) all; type lane[BATCH]; }
#define ALL(value) ((reals)(value))

// Visits the first `count` channels in a loop that is unrolled even where `count` is not a constant.
#define MOST_CHANNELS 6
#define FOR_FIRST(c, count) UNROLLED(c, MOST_CHANNELS) if (c < (count))

// ANY says whether a comparison holds in some lane. It avoids OpenCL's `any`, which PoCL compiles to a branch for each
// lane.
#if !CPU_SCHEDULE
#define ANY(comparison) (comparison)
#elif defined(REDUCES)
#define ANY(comparison) (__builtin_reduce_or(comparison) < 0)
#else
#define ANY(comparison) any_lane(CAST(char, comparison))
INLINE bool any_lane(const BATCH_OF(char) lanes) {
    const union { BATCH_OF(char) all; ulong part[BATCH / 8]; } bits = {lanes};
    return (bits.part[0] | bits.part[BATCH / 8 - 1]) != 0;
}
#endif

// These two are the host's `MagickMax` and `MagickMin`. Unlike `fmax` and `fmin`, they return the second operand if
// either is NaN.
INLINE reals larger(const reals a, const reals b) { return a > b ? a : b; }
INLINE reals smaller(const reals a, const reals b) { return a < b ? a : b; }
// Returns the absolute value. Adding 0 turns a negative zero into a positive one.
INLINE reals magnitude(const reals a) { return larger(a, -a) + ALL(0); }
INLINE reals roots(const reals a) { return sqrt(a); }

// Limits a value to lie from 0 to `most`, and lets NaN pass. With Q, this is the host's `ClampPixel`.
INLINE reals clipped(const reals x, const real most) { return smaller(ALL(most), larger(ALL(0), x)); }

// `read_pixel` and `write_pixel` are like `load_pixel` and `store_pixel`, but do not convert to or from `real`.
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

// Loads `count` samples, and sets any other lanes to zero. `count` may be zero, or more than a batch holds.
INLINE samples load_some(__global const sample *from, const int count) {
    if (count >= BATCH) return LOAD_SAMPLES(from);
    LANES_OF(SAMPLE) some = {(samples)0};
    _Pragma("nounroll") for (int i = 0; i < count; i++) some.lane[i] = from[i];
    return some.all;
}

typedef union {
    samples part[MOST_CHANNELS];
    sample at[BATCH * MOST_CHANNELS];
} Interleaved;

// Reads the pixels from column `x` on, in a row of `width` pixels, as one vector for each channel. For example,
// RGBRGB... becomes RR..., GG... and BB.... Lanes past the end of the row are zero. `channels` must be a constant.
INLINE void split_batch(__global const sample *row, const int x, const int width, const int channels, samples *pixels) {
    __global const sample *from = row + x * channels;
    Interleaved run;
    if (x + BATCH <= width) {
        FOR_FIRST(c, channels) run.part[c] = LOAD_SAMPLES(from + c * BATCH);
    } else {
        Interleaved rest;
        FOR_FIRST(c, channels) rest.part[c] = (samples)0;
        _Pragma("nounroll") for (int i = 0; i < (width - x) * channels; i++) rest.at[i] = from[i];
        FOR_FIRST(c, channels) run.part[c] = rest.part[c];
    }
    FOR_FIRST(c, channels) {
        LANES_OF(SAMPLE) channel;
        FOR_LANES(i) channel.lane[i] = run.at[i * channels + c];
        pixels[c] = channel.all;
    }
}

INLINE void join_batch(__global sample *row, const int x, const int width, const int channels, const samples *pixels) {
    __global sample *to = row + x * channels;
    Interleaved run;
    FOR_FIRST(c, channels) {
        const LANES_OF(SAMPLE) channel = {pixels[c]};
        FOR_LANES(i) run.at[i * channels + c] = channel.lane[i];
    }
    if (x + BATCH <= width) {
        FOR_FIRST(c, channels) STORE_SAMPLES(to + c * BATCH, run.part[c]);
    } else {
        Interleaved rest;
        FOR_FIRST(c, channels) rest.part[c] = run.part[c];
        _Pragma("nounroll") for (int i = 0; i < (width - x) * channels; i++) to[i] = rest.at[i];
    }
}

#define read_batch(row, x, width, pixels) split_batch(row, x, width, CHANNELS, pixels)
#define write_batch(row, x, width, pixels) join_batch(row, x, width, CHANNELS, pixels)

#else
#define load_some(from, count) (*(from))
#define store_some(to, value, count) (*(to) = (value))
#define read_batch(row, x, width, pixels) read_pixel(row, x, pixels)
#define write_batch(row, x, width, pixels) write_pixel(row, x, pixels)
#endif

typedef struct {
    reals red, green, blue;
} Colours;

// Returns the red, green and blue of a batch. In a gray image, the one sample stands for all three.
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

// Rounds the colours and puts them into a batch. A gray image's one sample gets the blue, because the host writes
// all three colours to it and blue comes last.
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
