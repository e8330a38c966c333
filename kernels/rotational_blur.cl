// The mean along an arc about the centre. Follows vector.cl.

typedef struct {
    // Each angle's cosine and sine.
    __global const double2 *turns;
    // See `short_strides` in src/ops/rotational_blur.rs.
    __global const int2 *short_strides;
    int turn_count, short_count;
    // The last column and row, which are also twice the centre.
    int2 corner;
} Arc;

// A tap's position before it is truncated, in the host's order. Works on vectors of `dx` too.
#define TAP_X(centre, dx, dy, turn) ((centre).x + (dx) * (turn).s0 - (dy) * (turn).s1 + 0.5)
#define TAP_Y(centre, dx, dy, turn) ((centre).y + (dx) * (turn).s1 + (dy) * (turn).s0 + 0.5)

INLINE double2 centre_of(const Arc arc) {
    return (double2)(0.5 * arc.corner.x, 0.5 * arc.corner.y);
}

// How many angles lie between a pixel's taps: the whole part of the corner's distance from the
// centre over its own, or one less. Distances are doubled, to be whole numbers.
INLINE int stride_at(const Arc arc, const int x, const int y) {
    const int2 signed_twice = 2 * (int2)(x, y) - arc.corner, twice = signed_twice < 0 ? -signed_twice : signed_twice;
    const long own = (long)twice.x * twice.x + (long)twice.y * twice.y;
    const long all = (long)arc.corner.x * arc.corner.x + (long)arc.corner.y * arc.corner.y;
    if (own == 0 || 4 * own > all) return 1;
    // Float only finds the nearest whole number; integers then say on which side of it the ratio lies.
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

// `weighted` is every sample but the last, or none.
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

// Eight lanes, as the operation is always exact.
INLINE reals gather(__global const sample *base, const long8 at) {
    return widen((samples)(base[at.s0], base[at.s1], base[at.s2], base[at.s3], base[at.s4], base[at.s5],
                           base[at.s6], base[at.s7]));
}

INLINE int8 nearest_inside(const int8 position, const int last) {
    const int8 low = position > 0 ? position : (int8)0;
    return low < last ? low : (int8)last;
}

// `blur_pixel` for a run of neighbours, a lane to each. Gives up, and says so, if their strides
// differ or if a tap needs a border other than the edge.
INLINE bool blur_run(SOURCE(src), TARGET(dst), const Format format, const Border border, const Arc arc,
                     const int x, const int y) {
    // On either side of the centre the stride only falls, so the run's ends speak for all of it.
    const int last = x + RUN - 1, stride = stride_at(arc, x, y);
    if (last > arc.corner.x || (2 * x <= arc.corner.x && 2 * last >= arc.corner.x)) return false;
    if (stride != stride_at(arc, last, y)) return false;

    const bool edge = border.x == EXTEND_EDGE && border.y == EXTEND_EDGE, weighted = CHANNELS > 1 && format.weighted;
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
            const reals alpha = Q_SCALE * (format.alpha == ALPHA_OPACITY ? Q - final : final);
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

// `counts` is the lengths of the two tables.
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
