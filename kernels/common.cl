// What every program starts with: samples, rounding, borders and loops.
//
// The engine defines
//   SAMPLE_BYTES, HDRI   the sample type: uchar, ushort, or float if HDRI
//   RANGE                the value of white
//   CHANNELS             samples in a pixel; alpha, if there is one, is the last
//   EXACT                1 for unfused double arithmetic, 0 for float
//   CPU_SCHEDULE         1 for a few work-items that loop, 0 for one to each pixel

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define INLINE static inline __attribute__((always_inline))

#if EXACT
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define REAL double
#else
#define REAL float
#endif
typedef REAL real;

#if HDRI
#define SAMPLE float
#elif SAMPLE_BYTES == 2
#define SAMPLE ushort
#else
#define SAMPLE uchar
#endif
typedef SAMPLE sample;

#define Q ((real)RANGE)
#define Q_SCALE ((real)(1.0 / RANGE))
#define EPSILON ((real)1e-12)
#define LAST (CHANNELS - 1)

// ---- Surfaces: a pointer, and a view that turns a row's number in the image into an offset.

#define SURFACE(type, name) __global type *restrict name##_data, const long4 name##_view
#define SOURCE(name) SURFACE(const sample, name)
#define TARGET(name) SURFACE(sample, name)
#define PASS(name) name##_data, name##_view
#define ROW(name, row) (name##_data + (name##_view.s0 + (long)(row) * name##_view.s1))
#define STRIDE(name) (name##_view.s1)
#define WIDTH(name) ((int)name##_view.s2)
#define HEIGHT(name) ((int)name##_view.s3)

// ---- Loops.

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define FOR_CHANNELS(c) UNROLLED(c, CHANNELS)

// This work-item's equal share of a range, when it is one of `Grid::Workers`.
INLINE int2 share_of(const int2 range) {
    const long count = range.s1 - range.s0, id = get_global_id(0), all = get_global_size(0);
    return (int2)(range.s0 + (int)(count * id / all), range.s0 + (int)(count * (id + 1) / all));
}

// Visits this work-item's part of `columns` by `rows` (an int2) under `Grid::Each`.
#if CPU_SCHEDULE
#define FOR_EACH(x, y, columns, rows)                                       \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y++) \
        for (int x = 0; x < (columns); x++)
#else
#define FOR_EACH(x, y, columns, rows)                                             \
    for (int x = get_global_id(0), y = (rows).s0 + get_global_id(1), x##_once = 1; \
         x##_once && x < (columns) && y < (rows).s1; x##_once = 0)
#endif

// ---- The pixel format: `Format` in src/image.rs.

#define ALPHA_NONE 0
#define ALPHA_ALPHA 1
#define ALPHA_OPACITY 2
#define ALPHA_UNUSED 3

typedef struct {
    uint update, weighted;
    int alpha, colours, bgr, signed_reciprocal;
} Format;

#define HAS(set, c) ((((set) >> (c)) & 1) != 0)
#define HAS_ALPHA(format) ((format).alpha == ALPHA_ALPHA || (format).alpha == ALPHA_OPACITY)

// Alpha from 0 to 1, given the last sample of a pixel that has one.
INLINE real alpha_of(const Format format, const real last) {
    return Q_SCALE * (format.alpha == ALPHA_OPACITY ? Q - last : last);
}

// The host's guarded 1 / x.
INLINE real reciprocal(const Format format, const real x) {
    const real tiny = format.signed_reciprocal && x < 0 ? -1 / EPSILON : 1 / EPSILON;
    return (x >= EPSILON || x <= -EPSILON) ? 1 / x : tiny;
}

// The host's ClampToQuantum: HDRI only narrows; integers are rounded and clipped, with NaN as 0.
INLINE sample to_sample(const real value) {
#if HDRI
    return (sample)value;
#else
    const real low = value > 0 ? value : 0;
    return (sample)(int)((low < Q ? low : Q) + (real)0.5);
#endif
}

INLINE void load_pixel(__global const sample *row, const int x, real *pixel) {
#if CHANNELS == 4 && !CPU_SCHEDULE
    // Staged and resident rows are packed in aligned buffers, so one wide load is allowed.
    const JOIN(SAMPLE, 4) all = ((__global const JOIN(SAMPLE, 4) *)row)[x];
    pixel[0] = all.s0, pixel[1] = all.s1, pixel[2] = all.s2, pixel[3] = all.s3;
#else
    FOR_CHANNELS(c) pixel[c] = row[x * CHANNELS + c];
#endif
}

// Rounds a pixel as the host does, and stores it. A loaded sample survives unchanged.
INLINE void store_pixel(__global sample *row, const int x, const real *pixel) {
#if CHANNELS == 4 && !CPU_SCHEDULE
    ((__global JOIN(SAMPLE, 4) *)row)[x] = (JOIN(SAMPLE, 4))(
        to_sample(pixel[0]), to_sample(pixel[1]), to_sample(pixel[2]), to_sample(pixel[3]));
#else
    FOR_CHANNELS(c) row[x * CHANNELS + c] = to_sample(pixel[c]);
#endif
}

// ---- Pixels outside the image: `Border` in src/image.rs.

#define EXTEND_EDGE 0
#define EXTEND_TILE 1
#define EXTEND_MIRROR 2
#define EXTEND_FILL 3

typedef struct {
    int x, y, checker;
    float fill[6];
} Border;

INLINE int floor_div(const int i, const int n) {
    return i < 0 ? (i + 1) / n - 1 : i / n;
}

// The position that stands for `i` on an axis of length `n`, or -1 for the fill colour.
INLINE int extend(const int mode, const int i, const int n) {
    if ((uint)i < (uint)n) return i;
    if (mode == EXTEND_EDGE) return i < 0 ? 0 : n - 1;
    if (mode == EXTEND_FILL) return -1;
    const int tile = floor_div(i, n), within = i - tile * n;
    return mode == EXTEND_MIRROR && (tile & 1) ? n - 1 - within : within;
}

// Loads the pixel at any position, inside the image or not.
INLINE void load_virtual(SOURCE(image), const Border border, const int x, const int y, real *pixel) {
    const int column = extend(border.x, x, WIDTH(image)), row = extend(border.y, y, HEIGHT(image));
    bool filled = (column | row) < 0;
    if (border.checker) filled = (floor_div(x, WIDTH(image)) ^ floor_div(y, HEIGHT(image))) & 1;
    if (filled) {
        FOR_CHANNELS(c) pixel[c] = border.fill[c];
    } else {
        load_pixel(ROW(image, row), column, pixel);
    }
}

// ---- The host's weighted sum, a pixel at a time.

typedef struct {
    real channel[CHANNELS];
    // The sum of weight times alpha.
    real coverage;
} Sum;

INLINE Sum sum_start(const real bias) {
    Sum sum;
    FOR_CHANNELS(c) sum.channel[c] = bias;
    sum.coverage = 0;
    return sum;
}

// `weighted` is `format.weighted`. Pass a literal 0 in a loop that is known to have no alpha.
INLINE void sum_add(Sum *sum, const Format format, const uint weighted, const real weight, const real *pixel) {
    const real covered = weighted ? alpha_of(format, pixel[LAST]) * weight : 0;
    sum->coverage += covered;
    FOR_CHANNELS(c) sum->channel[c] += (c != LAST && HAS(weighted, c) ? covered : weight) * pixel[c];
}
