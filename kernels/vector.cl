// Explicit vectors for the CPU schedule's row kernels: 64 bytes of `real`, whatever the channels.

#if CPU_SCHEDULE

#if EXACT
#define LANES 8
#else
#define LANES 16
#endif

#define VECTOR_OF(type) JOIN(type, LANES)
typedef VECTOR_OF(REAL) reals;
typedef VECTOR_OF(SAMPLE) samples;

// PoCL's vloadn and convert_ functions come apart into scalars, where Clang's own forms do not.
#ifdef __clang__
typedef reals __attribute__((aligned(1))) loose_reals;
typedef samples __attribute__((aligned(1))) loose_samples;
#define CONVERT(type, vector) __builtin_convertvector(vector, VECTOR_OF(type))
#define LOAD_REALS(from) (*(__global const loose_reals *)(from))
#define LOAD_SAMPLES(from) (*(__global const loose_samples *)(from))
#define STORE_REALS(to, vector) (*(__global loose_reals *)(to) = (vector))
#define STORE_SAMPLES(to, vector) (*(__global loose_samples *)(to) = (vector))
#else
#define CONVERT(type, vector) JOIN(convert_, VECTOR_OF(type))(vector)
#define LOAD_REALS(from) VECTOR_OF(vload)(0, from)
#define LOAD_SAMPLES LOAD_REALS
#define STORE_REALS(to, vector) VECTOR_OF(vstore)(vector, 0, to)
#define STORE_SAMPLES STORE_REALS
#endif

INLINE reals widen(const samples values) {
#if HDRI
    return CONVERT(REAL, values);
#else
    return CONVERT(REAL, CONVERT(int, values));
#endif
}

// `to_sample` for each lane.
INLINE samples narrow(const reals values) {
#if HDRI
    return CONVERT(SAMPLE, values);
#else
    const reals low = values > (reals)0 ? values : (reals)0;
    return CONVERT(SAMPLE, CONVERT(int, (low < (reals)Q ? low : (reals)Q) + (real)0.5));
#endif
}

// `reciprocal` for each lane.
INLINE reals reciprocals(const Format format, const reals x) {
    const reals negative = (reals)(format.signed_reciprocal ? -1 / EPSILON : 1 / EPSILON);
    const reals tiny = x < (reals)0 ? negative : (reals)(1 / EPSILON);
    return ((x >= (reals)EPSILON) | (x <= (reals)(-EPSILON))) ? (real)1 / x : tiny;
}

// Converts `count` samples.
INLINE void widen_run(__global real *restrict to, __global const sample *restrict from, const int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES) STORE_REALS(to + i, widen(LOAD_SAMPLES(from + i)));
    _Pragma("nounroll") for (; i < count; i++) to[i] = from[i];
}

// Stores the first `count` lanes, which may be none or more than there are.
INLINE void store_some(__global sample *to, const samples values, const int count) {
    if (count >= LANES) {
        STORE_SAMPLES(to, values);
    } else {
        const union { samples all; sample lane[LANES]; } split = {values};
        _Pragma("nounroll") for (int i = 0; i < count; i++) to[i] = split.lane[i];
    }
}

// Converts `count` pixels of row `y` from column `x` on, inside the image or not.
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

// For each sample of `count` pixels: the alpha that weights it, or 1.
INLINE void spread_alpha(__global real *restrict to, __global const real *restrict pixels,
                         const Format format, const int count) {
    for (int i = 0; i < count; i++) {
        const real alpha = alpha_of(format, pixels[i * CHANNELS + LAST]);
        FOR_CHANNELS(c) to[i * CHANNELS + c] = c != LAST && HAS(format.weighted, c) ? alpha : 1;
    }
}

#endif
