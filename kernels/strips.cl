// What despeckle and wavelet denoise share.
//
// On the CPU schedule a worker walks down a strip of columns, and keeps the rows that are still
// needed in rings. It treats the strip and its margins as a whole image: what that gets wrong at the
// margins' outer edges never reaches the strip.

#if CPU_SCHEDULE

// Samples on each side of a ring's row. As in strips.rs.
#define PADDING 96

// `layout` is (pixels in a strip, samples from one ring row to the next, bytes for a worker).
#define STRIPS __global uchar *scratch, const int4 layout
#define WORKER_SCRATCH (scratch + get_global_id(0) * layout.s2)

// PoCL's vloadn and convert_ functions come apart into scalars, where Clang's own forms do not.
#ifdef __clang__
#define LOOSE(type, lanes) typedef JOIN(type, lanes) __attribute__((aligned(1)))
#define GET(loose, lanes, from) (*(__global const loose *)(from))
#define PUT(loose, lanes, to, vector) (*(__global loose *)(to) = (vector))
#define RECAST(type, lanes, vector) __builtin_convertvector(vector, JOIN(type, lanes))
#else
#define LOOSE(type, lanes) typedef JOIN(type, lanes)
#define GET(loose, lanes, from) JOIN(vload, lanes)(0, from)
#define PUT(loose, lanes, to, vector) JOIN(vstore, lanes)(vector, 0, to)
#define RECAST(type, lanes, vector) JOIN(convert_, JOIN(type, lanes))(vector)
#endif

// Unrolling gains these loops nothing, and takes long to compile.
#define PLAIN_LOOP _Pragma("clang loop vectorize(disable) interleave(disable) unroll(disable)")
#define VECTOR_LOOP _Pragma("clang loop interleave(disable) unroll(disable)")

typedef struct {
    // What to make, and that with its margins, as ranges.
    int2 columns, rows, wide_columns, wide_rows;
    // Samples in a row with its margins, and in the left margin.
    int length, margin;
} Strip;

INLINE int2 with_margin(const int2 range, const int margin, const int length) {
    return (int2)(range.s0 > margin ? range.s0 - margin : 0, range.s1 + margin < length ? range.s1 + margin : length);
}

INLINE bool within(const int2 range, const int i) {
    return i >= range.s0 && i < range.s1;
}

// Workers share out the rows of all strips, strip by strip. This is one worker's range of them.
INLINE long2 strip_share(const int2 rows, const int width, const int pixels) {
    const long all = (long)(rows.s1 - rows.s0) * ((width + pixels - 1) / pixels), id = get_global_id(0);
    return (long2)(all * id / (long)get_global_size(0), all * (id + 1) / (long)get_global_size(0));
}

// Takes the next piece off a share.
INLINE Strip next_strip(long2 *share, SOURCE(image), const int2 rows, const int pixels, const int reach) {
    const int height = rows.s1 - rows.s0;
    const long left = (*share).s1 - (*share).s0;
    const int x = (int)((*share).s0 / height) * pixels, top = rows.s0 + (int)((*share).s0 % height);
    Strip strip;
    strip.columns = (int2)(x, x + pixels < WIDTH(image) ? x + pixels : WIDTH(image));
    strip.rows = (int2)(top, left < rows.s1 - top ? top + (int)left : rows.s1);
    strip.wide_columns = with_margin(strip.columns, reach, WIDTH(image));
    strip.wide_rows = with_margin(strip.rows, reach, HEIGHT(image));
    strip.length = (strip.wide_columns.s1 - strip.wide_columns.s0) * CHANNELS;
    strip.margin = (x - strip.wide_columns.s0) * CHANNELS;
    (*share).s0 += strip.rows.s1 - top;
    return strip;
}

// Puts back the samples that are not to change.
INLINE void keep_others(__global sample *to, __global const sample *from, const int count, const uint update) {
    PLAIN_LOOP for (int c = 0; c < CHANNELS; c++) {
        if (HAS(update, c)) continue;
        PLAIN_LOOP for (int i = c; i < count; i += CHANNELS) to[i] = from[i];
    }
}

#endif
