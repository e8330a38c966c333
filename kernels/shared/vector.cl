// This file provides explicit vectors for the kernels that work along rows on the CPU schedule. A vector is 64 bytes of
// `real`, whatever the number of channels: LANES is 8 for doubles and 16 for floats. A program whose instructions each
// wait for the one before defines LONG_VECTORS and gets 16 doubles, so that the processor has more to do meanwhile.

#if CPU_SCHEDULE

#if EXACT && !defined(LONG_VECTORS)
#define LANES 8
#else
#define LANES 16
#endif

#define VECTOR_OF(type) JOIN(type, LANES)
typedef VECTOR_OF(REAL) reals;
typedef VECTOR_OF(SAMPLE) samples;

#define CONVERT(type, vector) CONVERT_VECTOR(type, LANES, vector)
#define LOAD_REALS(from) LOAD_VECTOR(REAL, LANES, from)
#define LOAD_SAMPLES(from) LOAD_VECTOR(SAMPLE, LANES, from)
#define STORE_REALS(to, vector) STORE_VECTOR(REAL, LANES, to, vector)
#define STORE_SAMPLES(to, vector) STORE_VECTOR(SAMPLE, LANES, to, vector)

INLINE reals widen(const samples values) {
#if HDRI
    return CONVERT(REAL, values);
#else
    return CONVERT(REAL, CONVERT(int, values));
#endif
}

// Does what `to_sample` does, in each lane.
INLINE samples narrow(const reals values) {
#if HDRI
    return CONVERT(SAMPLE, values);
#else
    typedef VECTOR_OF(int) wholes;
    const reals raised = (values > (reals)0 ? values : (reals)0) + (real)0.5, most = (reals)(Q + (real)0.5);
    const wholes whole = CONVERT(int, raised < most ? raised : most);
    // These limits change nothing. They let the compiler pack the lanes with one saturating instruction.
    const wholes low = whole > (wholes)0 ? whole : (wholes)0;
    return CONVERT(SAMPLE, low < (wholes)RANGE ? low : (wholes)RANGE);
#endif
}

// Does what `reciprocal` does, in each lane.
INLINE reals reciprocals(const Format format, const reals x) {
    const reals negative = (reals)(format.signed_reciprocal ? -1 / EPSILON : 1 / EPSILON);
    const reals of_nan = (reals)(format.signed_reciprocal ? 1 / EPSILON : NAN);
    const reals tiny = x < (reals)0 ? negative : x == x ? (reals)(1 / EPSILON) : of_nan;
    return ((x >= (reals)EPSILON) | (x <= (reals)(-EPSILON))) ? (real)1 / x : tiny;
}

// Converts `count` consecutive samples to `real`.
INLINE void widen_run(__global real *restrict to, __global const sample *restrict from, const int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES) STORE_REALS(to + i, widen(LOAD_SAMPLES(from + i)));
    _Pragma("nounroll") for (; i < count; i++) to[i] = from[i];
}

// Stores the first `count` lanes. `count` may be zero or less, or more than there are lanes.
INLINE void store_some(__global sample *to, const samples values, const int count) {
    if (count >= LANES) {
        STORE_SAMPLES(to, values);
    } else {
        const union { samples all; sample lane[LANES]; } split = {values};
        _Pragma("nounroll") for (int i = 0; i < count; i++) to[i] = split.lane[i];
    }
}

// Converts `count` pixels of row `y` to `real`, from column `x` on, whether they are inside the image or not. The
// pixels from `first` up to `end` lie side by side in memory and are converted as one run; the rest follow one by
// one.
INLINE void widen_virtual(__global real *restrict to, SOURCE(image), const Border border, const int x,
                          const int y, const int count) {
    const int row = extend(border.y, y, HEIGHT(image));
    const bool whole = row >= 0 && (!border.checker || row == y);
    const int first = whole ? clamp(-x, 0, count) : count;
    const int end = whole ? clamp(WIDTH(image) - x, first, count) : count;
    if (end > first) {
        widen_run(to + first * CHANNELS, ROW(image, row) + (x + first) * CHANNELS, (end - first) * CHANNELS);
    }
    for (int i = first ? 0 : end; i < count; i = i + 1 == first ? end : i + 1) {
        real pixel[CHANNELS];
        load_virtual(PASS(image), border, x + i, y, pixel);
        FOR_CHANNELS(c) to[i * CHANNELS + c] = pixel[c];
    }
}

// Writes a factor for each sample of `count` pixels: the alpha that weights the sample, or 1 if it is not weighted.
// For example, an RGBA pixel that is half transparent gives (0.5, 0.5, 0.5, 1).
INLINE void spread_alpha(__global real *restrict to, __global const real *restrict pixels,
                         const Format format, const int count) {
    for (int i = 0; i < count; i++) {
        const real alpha = alpha_of(format, pixels[i * CHANNELS + LAST]);
        FOR_CHANNELS(c) to[i * CHANNELS + c] = c != LAST && HAS(format.weighted, c) ? alpha : 1;
    }
}

#endif
