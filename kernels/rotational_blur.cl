// The mean along an arc about the centre, a pixel at a time on either schedule.

// How many angles lie between this pixel's taps: the whole part of the corner's distance from the
// centre over its own, and one less at `short_strides`. Both positions are doubled, to be whole.
INLINE int stride_at(const int2 pixel, const int2 corner, __global const int2 *short_strides, const int2 counts) {
    const long own = (long)pixel.x * pixel.x + (long)pixel.y * pixel.y;
    const long all = (long)corner.x * corner.x + (long)corner.y * corner.y;
    if (own == 0 || 4 * own > all) return 1;
    // Float only finds the nearest whole number; integers then say on which side of it the ratio lies.
    const float ratio = sqrt((float)all / (float)own);
    if (ratio > counts.s0 + 1) return counts.s0 - 1;
    int stride = (int)(ratio + 0.5f);
    const long excess = own * stride * stride - all;
    if (excess > 0) stride--;
    for (int i = 0; excess == 0 && i < counts.s1; i++) {
        if (short_strides[i].x == pixel.x && short_strides[i].y == pixel.y) stride--;
    }
    return stride < counts.s0 ? stride : counts.s0 - 1;
}

// Turns `pixel`, the input at (x, y), into the output.
INLINE void blur_along_arc(SOURCE(src), const Format format, const uint weighted, const Border border,
                           __global const double2 *turns, const int count, const int stride, const int x,
                           const int y, real *pixel) {
    const double cx = 0.5 * (WIDTH(src) - 1), cy = 0.5 * (HEIGHT(src) - 1), dx = x - cx, dy = y - cy;
    Sum sum = sum_start(0);
    int taps = 0;
    for (int i = 0; i < count; i += stride, taps++) {
        const double2 turn = turns[i];
        const int column = (int)(cx + dx * turn.s0 - dy * turn.s1 + 0.5);
        const int row = (int)(cy + dx * turn.s1 + dy * turn.s0 + 0.5);
        real tap[CHANNELS];
        if ((uint)column < (uint)WIDTH(src) && (uint)row < (uint)HEIGHT(src)) {
            load_pixel(ROW(src, row), column, tap);
        } else {
            load_virtual(PASS(src), border, column, row, tap);
        }
        sum_add(&sum, format, weighted, 1, tap);
    }
    const real share = 1 / (real)taps, scale = weighted ? reciprocal(format, sum.coverage) : 0;
    FOR_CHANNELS(c) {
        if (HAS(format.update, c)) pixel[c] = (HAS(weighted, c) ? scale : share) * sum.channel[c];
    }
}

// `turns` holds each angle's cosine and sine. `counts` is the lengths of the two tables.
__kernel void rotational_blur(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                              __global const double2 *restrict turns, __global const int2 *restrict short_strides,
                              const int2 counts) {
    const int2 corner = (int2)(WIDTH(src) - 1, HEIGHT(src) - 1);
    FOR_EACH(x, y, WIDTH(dst), rows) {
        const int2 twice = 2 * (int2)(x, y) - corner;
        const int stride = stride_at(twice < 0 ? -twice : twice, corner, short_strides, counts);
        real pixel[CHANNELS];
        load_pixel(ROW(src, y), x, pixel);
        if (CHANNELS > 1 && format.weighted) {
            blur_along_arc(PASS(src), format, (1u << LAST) - 1, border, turns, counts.s0, stride, x, y, pixel);
        } else {
            blur_along_arc(PASS(src), format, 0, border, turns, counts.s0, stride, x, y, pixel);
        }
        store_pixel(ROW(dst, y), x, pixel);
    }
}
