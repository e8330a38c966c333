// This file has what despeckle.cl and wavelet.cl share on the CPU schedule. Its Rust side is
// crates/plans/src/ops/noise/strips.rs, from which PADDING is generated: the number of spare samples on each side of a
// ring's row.
//
// A worker walks down a strip of columns, and keeps the rows that it still needs in ring buffers. It treats the
// strip and its margins as if they were a whole image. That gives wrong values at the margins' outer edges, but the
// margins are as wide as the operation's reach, so the errors never get to the strip.

#if CPU_SCHEDULE

// Declares the arguments that divide the work into strips. `layout` is (pixels across a strip, samples from one row
// of a ring to the next, bytes of `scratch` for each worker, unused).
#define STRIPS __global uchar *scratch, const int4 layout
#define WORKER_SCRATCH (scratch + get_global_id(0) * layout.s2)

// Unrolling makes the loops with these marks no faster, and takes long to compile. The compiler may still vectorise
// a VECTOR_LOOP.
#define PLAIN_LOOP _Pragma("clang loop vectorize(disable) interleave(disable) unroll(disable)")
#define VECTOR_LOOP _Pragma("clang loop interleave(disable) unroll(disable)")

typedef struct {
    // `columns` and `rows` are the ranges to make. The wide ranges include the margins, as far as the image goes.
    int2 columns, rows, wide_columns, wide_rows;
    // `length` is the number of samples in a row with its margins, and `margin` is the number in the left margin.
    int length, margin;
} Strip;

INLINE int2 with_margin(const int2 range, const int margin, const int length) {
    return (int2)(range.s0 > margin ? range.s0 - margin : 0, range.s1 + margin < length ? range.s1 + margin : length);
}

INLINE bool within(const int2 range, const int i) {
    return i >= range.s0 && i < range.s1;
}

// The rows of all strips are numbered, strip after strip, and this returns one worker's range of them. For example,
// if two workers share three strips of 100 rows, the first gets all of strip 0 and the top half of strip 1.
INLINE long2 strip_share(const int2 rows, const int width, const int pixels) {
    const long all = (long)(rows.s1 - rows.s0) * ((width + pixels - 1) / pixels), id = get_global_id(0);
    return (long2)(all * id / (long)get_global_size(0), all * (id + 1) / (long)get_global_size(0));
}

// Removes the next piece from a share and returns it. A piece ends at the bottom of its strip, or where the share
// ends.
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

// Copies the samples that are not in `update` back from the source row, since they must not change.
INLINE void keep_others(__global sample *to, __global const sample *from, const int count, const uint update) {
    PLAIN_LOOP for (int c = 0; c < CHANNELS; c++) {
        if (HAS(update, c)) continue;
        PLAIN_LOOP for (int i = c; i < count; i += CHANNELS) to[i] = from[i];
    }
}

#endif
