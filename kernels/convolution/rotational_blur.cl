// This file blurs an image by taking, for each pixel, the mean along an arc about the image's centre. It follows
// vector.cl. The Alpha_* and Extend_* names are generated from crates/plans/src/image.rs.

typedef struct {
    // This table holds the cosine and sine of each angle along the arc.
    __global const double2 *turns;
    // This table lists the pixels at which the ratio in `stride_at` is a whole number, but the host's rounding leaves
    // it just short. See `short_strides` in crates/plans/src/ops/convolution/rotational_blur.rs.
    __global const int2 *short_strides;
    int turn_count, short_count;
    // These are the last column and row, which are also twice the coordinates of the centre.
    int2 corner;
} Arc;

// These give a tap's position before it is truncated, with the operations in the host's order. (dx, dy) is the
// pixel's offset from the centre, and `dx` may be a vector.
#define TAP_X(centre, dx, dy, turn) ((centre).x + (dx) * (turn).s0 - (dy) * (turn).s1 + 0.5)
#define TAP_Y(centre, dx, dy, turn) ((centre).y + (dx) * (turn).s1 + (dy) * (turn).s0 + 0.5)

INLINE double2 centre_of(const Arc arc) {
    return (double2)(0.5 * arc.corner.x, 0.5 * arc.corner.y);
}

// Returns how many angles lie from one of a pixel's taps to the next. That is the whole part of the corner's
// distance from the centre divided by the pixel's, or one less for the pixels in `short_strides`. For example, a
// pixel that is 30% of the way to the corner uses every third angle. Distances are doubled to make the offsets
// whole numbers.
INLINE int stride_at(const Arc arc, const int x, const int y) {
    const int2 signed_twice = 2 * (int2)(x, y) - arc.corner, twice = signed_twice < 0 ? -signed_twice : signed_twice;
    const long own = (long)twice.x * twice.x + (long)twice.y * twice.y;
    const long all = (long)arc.corner.x * arc.corner.x + (long)arc.corner.y * arc.corner.y;
    if (own == 0 || 4 * own > all) return 1;
    // The float ratio only finds the nearest whole number. Exact integers then say on which side of it the true
    // ratio lies.
    const float ratio = sqrt((float)all / (float)own);
    if (ratio > arc.turn_count + 1) return arc.turn_count - 1;
    int stride = (int)(ratio + 0.5f);
    const long excess = own * stride * stride - all;
    if (excess > 0) stride--;
    for (int i = 0; excess == 0 && i < arc.short_count; i++) {
        if (arc.short_strides[i].x == twice.x && arc.short_strides[i].y == twice.y) stride--;
    }
    return stride < arc.turn_count ? stride : arc.turn_count - 1;
}

// Computes and stores one pixel. `weighted` is either the set of all samples but the last, or empty.
INLINE void blur_pixel(SOURCE(src), TARGET(dst), const Format format, const uint weighted, const Border border,
                       const Arc arc, const int x, const int y) {
    const double2 centre = centre_of(arc);
    const double dx = x - centre.x, dy = y - centre.y;
    const int stride = stride_at(arc, x, y);
    Sum sum = sum_start(0);
    int taps = 0;
    for (int i = 0; i < arc.turn_count; i += stride, taps++) {
        const double2 turn = arc.turns[i];
        const int column = (int)TAP_X(centre, dx, dy, turn), row = (int)TAP_Y(centre, dx, dy, turn);
        real tap[CHANNELS];
        if ((uint)column < (uint)WIDTH(src) && (uint)row < (uint)HEIGHT(src)) {
            load_pixel(ROW(src, row), column, tap);
        } else {
            load_virtual(PASS(src), border, column, row, tap);
        }
        sum_add(&sum, format, weighted, 1, tap);
    }
    const real share = 1 / (real)taps, scale = weighted ? reciprocal(format, sum.coverage) : 0;
    real pixel[CHANNELS];
    load_pixel(ROW(src, y), x, pixel);
    FOR_CHANNELS(c) {
        if (HAS(format.update, c)) pixel[c] = (HAS(weighted, c) ? scale : share) * sum.channel[c];
    }
    store_pixel(ROW(dst, y), x, pixel);
}

#if CPU_SCHEDULE

#define RUN LANES

// Loads a sample from each of eight offsets. A vector always has eight lanes here, because this operation is always
// compiled with EXACT.
INLINE reals gather(__global const sample *base, const long8 at) {
    return widen((samples)(base[at.s0], base[at.s1], base[at.s2], base[at.s3], base[at.s4], base[at.s5],
                           base[at.s6], base[at.s7]));
}

INLINE int8 nearest_inside(const int8 position, const int last) {
    const int8 low = position > 0 ? position : (int8)0;
    return low < last ? low : (int8)last;
}

// Does what `blur_pixel` does for a run of neighbouring pixels, with a lane for each. It stores nothing and returns
// false if the run passes the end of the row, if the pixels' strides may differ, or if a tap needs a border other
// than the repeated edge.
INLINE bool blur_run(SOURCE(src), TARGET(dst), const Format format, const Border border, const Arc arc,
                     const int x, const int y) {
    // The stride only falls with the distance from the centre. So if a run lies to one side of the centre and its
    // two ends have the same stride, all of its pixels do.
    const int last = x + RUN - 1, stride = stride_at(arc, x, y);
    if (last > arc.corner.x || (2 * x <= arc.corner.x && 2 * last >= arc.corner.x)) return false;
    if (stride != stride_at(arc, last, y)) return false;

    const bool edge = border.x == Extend_Edge && border.y == Extend_Edge, weighted = CHANNELS > 1 && format.weighted;
    const double2 centre = centre_of(arc);
    const reals dx = (x - centre.x) + (reals)(0, 1, 2, 3, 4, 5, 6, 7);
    const double dy = y - centre.y;
    reals sum[CHANNELS], coverage = 0;
    FOR_CHANNELS(c) sum[c] = 0;
    int8 outside = 0;
    int taps = 0;
    for (int i = 0; i < arc.turn_count; i += stride, taps++) {
        const double2 turn = arc.turns[i];
        const int8 column = CONVERT(int, TAP_X(centre, dx, dy, turn)), row = CONVERT(int, TAP_Y(centre, dx, dy, turn));
        const int8 near_column = nearest_inside(column, arc.corner.x), near_row = nearest_inside(row, arc.corner.y);
        outside |= (column ^ near_column) | (row ^ near_row);
        const long8 at = src_view.s0 + CONVERT(long, near_row) * STRIDE(src) + CONVERT(long, near_column * CHANNELS);
        const reals final = gather(src_data + LAST, at);
        sum[LAST] += final;
        if (weighted) {
            const reals alpha = Q_SCALE * (format.alpha == Alpha_Opacity ? Q - final : final);
            coverage += alpha;
            FOR_CHANNELS(c) if (c != LAST) sum[c] += alpha * gather(src_data + c, at);
        } else {
            FOR_CHANNELS(c) if (c != LAST && HAS(format.update, c)) sum[c] += gather(src_data + c, at);
        }
    }
    if (!edge && any(outside != 0)) return false;

    const reals share = 1 / (real)taps, scale = weighted ? reciprocals(format, coverage) : share;
    __global const sample *from = ROW(src, y) + x * CHANNELS;
    __global sample *to = ROW(dst, y) + x * CHANNELS;
    FOR_CHANNELS(c) {
        const union { samples all; sample lane[RUN]; } mean = {narrow((c == LAST ? share : scale) * sum[c])};
        for (int i = 0; i < RUN; i++) to[i * CHANNELS + c] = HAS(format.update, c) ? mean.lane[i] : from[i * CHANNELS + c];
    }
    return true;
}

#else
#define RUN 1
#endif

// Replaces each pixel with the mean along its arc, as `RotationalBlurImage` does. `turns` and `short_strides` are
// the tables that `Arc` describes, and `counts` holds their lengths.
__kernel void rotational_blur(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                              __global const double2 *restrict turns, __global const int2 *restrict short_strides,
                              const int2 counts) {
    const Arc arc = {turns, short_strides, counts.s0, counts.s1, (int2)(WIDTH(src) - 1, HEIGHT(src) - 1)};
    FOR_EACH(run, y, (WIDTH(dst) + RUN - 1) / RUN, rows) {
#if CPU_SCHEDULE
        if (blur_run(PASS(src), PASS(dst), format, border, arc, run * RUN, y)) continue;
#endif
        for (int x = run * RUN; x < (run + 1) * RUN && x < WIDTH(dst); x++) {
            if (CHANNELS > 1 && format.weighted) {
                blur_pixel(PASS(src), PASS(dst), format, (1u << LAST) - 1, border, arc, x, y);
            } else {
                blur_pixel(PASS(src), PASS(dst), format, 0, border, arc, x, y);
            }
        }
    }
}
