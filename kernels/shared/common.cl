// Every program starts with this file. It defines the sample types, rounding, borders and loops that kernels share.
//
// In these files, "the host" is the ImageMagick whose CPU code a kernel has to match, and a "sample" is one channel of
// one pixel. The executor splits the output into bands of rows, and tells a kernel which rows to make in the argument
// `rows`. Such a range is an int2 of the first position and the one after the last.
//
// A program is compiled with these macros, most of which come from crates/plans/src/program.rs:
//
//   SAMPLE_BYTES, HDRI   The type of a sample: float if HDRI is 1, and otherwise uchar or ushort.
//   RANGE                The value of white.
//   CHANNELS             The number of samples in a pixel. Alpha, if there is one, is the last.
//   EXACT                1 for double arithmetic, in which the compiler may fuse nothing, and 0 for float arithmetic.
//   FUSED                Defined if the host fuses its arithmetic, and the program follows it: see ADD_PRODUCT.
//   CASTS_SATURATE       What the host's processor makes of a real that no long can hold. 0 for x86-64, which gives
//                        the least long. 1 for aarch64, which gives the nearest, and 0 for NaN.
//   CPU_SCHEDULE         1 for the CPU schedule, in which a few work-items ("workers") loop over the image.
//                        0 for the GPU schedule, which has a work-item for each pixel.
//
// Some names have no definition in any .cl file, because they are generated from the Rust code and placed before
// the kernel text. The macro `kernel_enum!` names each variant of an enum, so that `Alpha::Opacity` in Rust is
// `Alpha_Opacity` here. The macro `kernel_constants!` does the same for numbers that both sides need, such as
// PADDING. Each file's opening comment says where its generated names come from; this file's Alpha_* and Extend_*
// come from crates/plans/src/image.rs, and its EVENT_COUNTERS from crates/plans/src/findings.rs.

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

// Returns `sum + a * b`, for reals or for vectors of them, rounded as the host rounds it: twice, or only once if its
// compiler has fused the two. `type` is that of `sum` and `b`.
#if EXACT && defined(FUSED)
#define ADD_PRODUCT(type, sum, a, b) fma((type)(a), b, sum)
#else
#define ADD_PRODUCT(type, sum, a, b) ((sum) + (a) * (b))
#endif

#if HDRI
#define SAMPLE float
#elif SAMPLE_BYTES == 2
#define SAMPLE ushort
#else
#define SAMPLE uchar
#endif
typedef SAMPLE sample;

// Q is ImageMagick's QuantumRange, Q_SCALE its QuantumScale, and EPSILON its MagickEpsilon.
#define Q ((real)RANGE)
#define Q_SCALE ((real)(1.0 / RANGE))
#define EPSILON ((real)1e-12)
#define LAST (CHANNELS - 1)

// ---- Vectors
//
// These load, store and convert a vector of `lanes` values of `type`, at any address. For example,
// `LOAD_VECTOR(float, 8, row + 3)` is the float8 of `row[3]` to `row[10]`. PoCL splits `vloadn` and the `convert_`
// functions into scalar operations, whereas Clang's own forms stay vectors.
#if CPU_SCHEDULE && defined(__clang__)
#define UNALIGNED(type, lanes) typedef JOIN(type, lanes) __attribute__((aligned(1))) unaligned
#define LOAD_VECTOR(type, lanes, from) ({ UNALIGNED(type, lanes); *(__global const unaligned *)(from); })
#define STORE_VECTOR(type, lanes, to, vector) ({ UNALIGNED(type, lanes); *(__global unaligned *)(to) = (vector); })
#define CONVERT_VECTOR(type, lanes, vector) __builtin_convertvector(vector, JOIN(type, lanes))
#else
#define LOAD_VECTOR(type, lanes, from) JOIN(vload, lanes)(0, from)
#define STORE_VECTOR(type, lanes, to, vector) JOIN(vstore, lanes)(vector, 0, to)
#define CONVERT_VECTOR(type, lanes, vector) JOIN(convert_, JOIN(type, lanes))(vector)
#endif

// ---- Surfaces
//
// A surface is an image in device memory, of which only some rows may be present. It takes two arguments: a
// pointer, and a view that holds (offset of row 0, stride, width, height), with the first two counted in elements.
// For example, `SOURCE(src)` declares `src_data` and `src_view`, `PASS(src)` hands both to a function, and
// `ROW(src, 100)` points to row 100 of the whole image, whichever row the buffer starts with.

#define SURFACE(type, name) __global type *restrict name##_data, const long4 name##_view
#define SOURCE(name) SURFACE(const sample, name)
#define TARGET(name) SURFACE(sample, name)
#define PASS(name) name##_data, name##_view
#define ROW(name, row) (name##_data + (name##_view.s0 + (long)(row) * name##_view.s1))
#define STRIDE(name) (name##_view.s1)
#define WIDTH(name) ((int)name##_view.s2)
#define HEIGHT(name) ((int)name##_view.s3)

// ---- Loops

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define FOR_CHANNELS(c) UNROLLED(c, CHANNELS)

// Returns this work-item's equal share of a range, in a kernel that is launched with `Grid::Workers`. For example,
// the second of four workers gets 25 to 50 of the range 0 to 100.
INLINE int2 share_of(const int2 range) {
    const long count = range.s1 - range.s0, id = get_global_id(0), all = get_global_size(0);
    return (int2)(range.s0 + (int)(count * id / all), range.s0 + (int)(count * (id + 1) / all));
}

// Visits this work-item's part of an area that is `columns` wide and covers the range `rows`, in a kernel that is
// launched with `Grid::Each`. On the CPU schedule, that part is a share of the rows. On the GPU schedule it is one
// position at most, so the body runs once or not at all.
#if CPU_SCHEDULE
#define FOR_EACH(x, y, columns, rows)                                       \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y++) \
        for (int x = 0; x < (columns); x++)
#else
#define FOR_EACH(x, y, columns, rows)                                             \
    for (int x = get_global_id(0), y = (rows).s0 + get_global_id(1), x##_once = 1; \
         x##_once && x < (columns) && y < (rows).s1; x##_once = 0)
#endif

// PoCL compiles `floor` to a function call, so Clang's builtin is used where it exists.
#if CPU_SCHEDULE && defined(__has_builtin)
#if __has_builtin(__builtin_elementwise_floor)
#define FLOOR __builtin_elementwise_floor
#endif
#if __has_builtin(__builtin_reduce_or) && (defined(__x86_64__) || defined(__aarch64__))
#define REDUCES
#endif
#endif
#ifndef FLOOR
#define FLOOR floor
#endif

// Asks for memory that a worker will read soon. Any address will do. OpenCL's own `prefetch` does nothing in PoCL.
#if CPU_SCHEDULE && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define READ_SOON(address) __builtin_prefetch((const void *)(size_t)(address))
#else
#define READ_SOON(address)
#endif

// Adds this work-item's events to the run's total: see `Operation::counts_events`. Only small totals are ever of
// interest, so each work-item adds at most 8.
INLINE void count_events(__global uint *counters, const uint events) {
    const uint counter = (get_global_id(0) + 32 * get_global_id(1)) % EVENT_COUNTERS;
    if (events) atomic_add(counters + counter, events < 8 ? events : 8);
}

// ---- The pixel format

// This mirrors `Format` in crates/plans/src/image.rs.
//
// - `update` and `weighted` are sets in which bit c stands for sample c. An operation changes the samples in
//   `update` and copies the others. Sums of the samples in `weighted` are weighted by alpha.
// - `alpha` says what the last sample holds. Alpha_Opacity is ImageMagick 6's form, which is Q minus alpha.
// - `colours` is the number of leading samples that are colours, and `bgr` is set if blue comes first.
// - `signed_reciprocal` is explained at `reciprocal`.
typedef struct {
    uint update, weighted;
    int alpha, colours, bgr, signed_reciprocal;
} Format;

#define HAS(set, c) ((((set) >> (c)) & 1) != 0)
#define HAS_ALPHA(format) ((format).alpha == Alpha_Alpha || (format).alpha == Alpha_Opacity)

// Returns alpha on a scale from 0 to 1, given the last sample of a pixel that has alpha or opacity.
INLINE real alpha_of(const Format format, const real last) {
    return Q_SCALE * (format.alpha == Alpha_Opacity ? Q - last : last);
}

// Returns 1 / x with the host's guard against tiny values, for which the result is 1 / EPSILON. In
// `PerceptibleReciprocal` that result takes the sign of x, and a NaN counts as tiny. Neither holds in the later
// `MagickSafeReciprocal`. `format.signed_reciprocal` chooses between them.
INLINE real reciprocal(const Format format, const real x) {
    const real tiny = format.signed_reciprocal && x < 0 ? -1 / EPSILON : 1 / EPSILON;
    return (x >= EPSILON || x <= -EPSILON || (x != x && !format.signed_reciprocal)) ? 1 / x : tiny;
}

// Converts a value to a sample as the host's `ClampToQuantum` does. With HDRI it is only narrowed to a float.
// Otherwise it is clipped to the range and rounded, and NaN becomes 0.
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
    // The rows of staged and resident images are packed in aligned buffers, so one wide load can fetch the pixel.
    const JOIN(SAMPLE, 4) all = ((__global const JOIN(SAMPLE, 4) *)row)[x];
    pixel[0] = all.s0, pixel[1] = all.s1, pixel[2] = all.s2, pixel[3] = all.s3;
#else
    FOR_CHANNELS(c) pixel[c] = row[x * CHANNELS + c];
#endif
}

// Rounds a pixel as the host does, and stores it. A sample that comes straight from `load_pixel` is stored
// unchanged, so kernels can copy a channel by leaving it alone.
INLINE void store_pixel(__global sample *row, const int x, const real *pixel) {
#if CHANNELS == 4 && !CPU_SCHEDULE
    ((__global JOIN(SAMPLE, 4) *)row)[x] = (JOIN(SAMPLE, 4))(
        to_sample(pixel[0]), to_sample(pixel[1]), to_sample(pixel[2]), to_sample(pixel[3]));
#else
    FOR_CHANNELS(c) row[x * CHANNELS + c] = to_sample(pixel[c]);
#endif
}

// ---- Pixels outside the image

// This mirrors `Border` in crates/plans/src/image.rs, and stands for ImageMagick's virtual pixel method. `x` and
// `y` hold an Extend_* mode for each axis, and `fill` holds the samples of the fill colour. If `checker` is set,
// the image is tiled like a chessboard, with the fill colour on every other square.
typedef struct {
    int x, y, checker;
    float fill[6];
} Border;

INLINE int floor_div(const int i, const int n) {
    return i < 0 ? (i + 1) / n - 1 : i / n;
}

// Returns the position that stands for `i` on an axis of length `n`, or -1 if the fill colour does. For example, on
// an axis of length 5, position -2 gives 0 with Extend_Edge, 3 with Extend_Tile and 1 with Extend_Mirror.
INLINE int extend(const int mode, const int i, const int n) {
    if ((uint)i < (uint)n) return i;
    if (mode == Extend_Edge) return i < 0 ? 0 : n - 1;
    if (mode == Extend_Fill) return -1;
    const int tile = floor_div(i, n), within = i - tile * n;
    return mode == Extend_Mirror && (tile & 1) ? n - 1 - within : within;
}

// Returns the column and the row of the pixel that stands for any position. The column is -1 if the fill colour does.
INLINE int2 locate(const Border border, const int width, const int height, const int x, const int y) {
    const int column = extend(border.x, x, width), row = extend(border.y, y, height);
    bool filled = (column | row) < 0;
    if (border.checker) filled = (floor_div(x, width) ^ floor_div(y, height)) & 1;
    return (int2)(filled ? -1 : column, row);
}

// Loads the pixel at any position, whether it is inside the image or not.
INLINE void load_virtual(SOURCE(image), const Border border, const int x, const int y, real *pixel) {
    const int2 place = locate(border, WIDTH(image), HEIGHT(image), x, y);
    if (place.s0 < 0) {
        FOR_CHANNELS(c) pixel[c] = border.fill[c];
    } else {
        load_pixel(ROW(image, place.s1), place.s0, pixel);
    }
}

// ---- The host's weighted sum, computed for one pixel at a time

typedef struct {
    real channel[CHANNELS];
    // This is the sum of weight times alpha, by which the caller divides the weighted channels at the end.
    real coverage;
} Sum;

INLINE Sum sum_start(const real bias) {
    Sum sum;
    FOR_CHANNELS(c) sum.channel[c] = bias;
    sum.coverage = 0;
    return sum;
}

// Adds one pixel to a sum. The channels in `weighted`, which is normally `format.weighted`, are multiplied by the
// pixel's alpha as well as by `weight`. In a loop that is known to have no alpha, pass a literal 0, so that the
// compiler can drop that work.
INLINE void sum_add(Sum *sum, const Format format, const uint weighted, const real weight, const real *pixel) {
    const real covered = weighted ? alpha_of(format, pixel[LAST]) * weight : 0;
    sum->coverage += covered;
    FOR_CHANNELS(c) {
        const real factor = c != LAST && HAS(weighted, c) ? covered : weight;
        sum->channel[c] = ADD_PRODUCT(real, sum->channel[c], factor, pixel[c]);
    }
}
