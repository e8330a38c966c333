// Weighted sums over a list of taps, a work-item to each pixel. convolve_rows.cl has the CPU's form.
//
// Taps are in the host's order of addition. Their positions count from the top left corner of
// `box`, which is (left, above, width, height): the reach of the taps around the output pixel.
// `terms` is (bias, factor for plain channels, factor for weighted channels, unused).

typedef JOIN(REAL, 4) real4;

#define TAPS(name)                                                                                     \
    __global const int2 *restrict name##_at, const int name##_count, __global const real *restrict name##_weight, \
        const int4 name##_box, const real4 name##_terms
#define PASS_TAPS(name) name##_at, name##_count, name##_weight, name##_box, name##_terms

#if !CPU_SCHEDULE || LONG_REACH || CARRY

// Turns `pixel`, the input at the output's position, into the output.
INLINE void finish(const Sum *sum, const Format format, const real4 terms, real *pixel) {
    const real scale = format.weighted ? reciprocal(format, sum->coverage) * terms.s2 : 0;
    FOR_CHANNELS(c) {
        if (HAS(format.update, c)) pixel[c] = (HAS(format.weighted, c) ? scale : terms.s1) * sum->channel[c];
    }
}

#define FOR_TAPS(taps, weighted, load)                          \
    for (int t = 0; t < taps##_count; t++) {                    \
        const int2 at = taps##_at[t];                           \
        real tap[CHANNELS];                                     \
        load;                                                   \
        sum_add(&sum, format, weighted, taps##_weight[t], tap); \
    }

// The sum of the taps around (x, y), read straight from the image.
INLINE Sum sum_around(SOURCE(src), const Format format, const Border border, TAPS(taps), const int x, const int y) {
    Sum sum = sum_start(taps_terms.s0);
    const int left = x - taps_box.s0, top = y - taps_box.s1;
    if (left < 0 || top < 0 || left + taps_box.s2 > WIDTH(src) || top + taps_box.s3 > HEIGHT(src)) {
        FOR_TAPS(taps, format.weighted, load_virtual(PASS(src), border, left + at.x, top + at.y, tap))
    } else if (format.weighted) {
        FOR_TAPS(taps, format.weighted, load_pixel(ROW(src, top + at.y), left + at.x, tap))
    } else {
        FOR_TAPS(taps, 0, load_pixel(ROW(src, top + at.y), left + at.x, tap))
    }
    return sum;
}

// The output pixel at (x, y), read straight from the image.
INLINE void convolve_pixel(SOURCE(src), const Format format, const Border border, TAPS(taps), const int x,
                           const int y, real *pixel) {
    const Sum sum = sum_around(PASS(src), format, border, PASS_TAPS(taps), x, y);
    load_pixel(ROW(src, y), x, pixel);
    finish(&sum, format, taps_terms, pixel);
}

// Two passes add in another order than the host's one. Where a value is this close to a rounding tie,
// as it is midway between two opaque pixels, the pixel is done again with the whole kernel.
#define NEAR_TIE ((real)1e-13)

#endif

#if LONG_REACH || !CPU_SCHEDULE && !CARRY

// For taps that reach too far for a tile.
__kernel void convolve_plain(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                             TAPS(taps)) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        real pixel[CHANNELS];
        convolve_pixel(PASS(src), format, border, PASS_TAPS(taps), x, y, pixel);
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif

#if !CPU_SCHEDULE && !CARRY

// Each group converts its pixels and their surroundings once, into a plane for each channel.
__kernel void convolve_tiled(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                             TAPS(taps), __local real *tile) {
    const int2 size = (int2)(get_local_size(0), get_local_size(1));
    const int2 own = (int2)(get_local_id(0), get_local_id(1));
    const int2 corner = (int2)(get_group_id(0), get_group_id(1)) * size + (int2)(0, rows.s0);
    const int pitch = size.x + taps_box.s2 - 1, plane = pitch * (size.y + taps_box.s3 - 1);
    // Rows below the band's reach are not on the device.
    const int needed = pitch * (min(size.y, rows.s1 - corner.y) + taps_box.s3 - 1);
    for (int i = own.y * size.x + own.x; i < needed; i += size.x * size.y) {
        real pixel[CHANNELS];
        load_virtual(PASS(src), border, corner.x - taps_box.s0 + i % pitch, corner.y - taps_box.s1 + i / pitch, pixel);
        FOR_CHANNELS(c) tile[c * plane + i] = pixel[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = corner.x + own.x, y = corner.y + own.y;
    if (x < WIDTH(dst) && y < rows.s1) {
        __local const real *window = tile + own.y * pitch + own.x;
        Sum sum = sum_start(taps_terms.s0);
        if (format.weighted) {
            FOR_TAPS(taps, format.weighted, FOR_CHANNELS(c) tap[c] = window[c * plane + at.y * pitch + at.x])
        } else {
            FOR_TAPS(taps, 0, FOR_CHANNELS(c) tap[c] = window[c * plane + at.y * pitch + at.x])
        }
        real pixel[CHANNELS];
        FOR_CHANNELS(c) pixel[c] = window[c * plane + taps_box.s1 * pitch + taps_box.s0];
        finish(&sum, format, taps_terms, pixel);
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif

#if !CPU_SCHEDULE && CARRY

// One separable kernel in two passes. The first keeps its sums unrounded, also for rows outside the
// image: a row of `sums` is a run of WIDTH values for each channel, then one for the coverage.
__kernel void convolve_across(SOURCE(src), SURFACE(real, sums), const int2 rows, const Format format,
                              const Border border, TAPS(taps)) {
    FOR_EACH(x, y, WIDTH(src), rows) {
        const Sum sum = sum_around(PASS(src), format, border, PASS_TAPS(taps), x, y);
        __global real *to = ROW(sums, y) + x;
        FOR_CHANNELS(c) to[c * WIDTH(src)] = sum.channel[c];
        if (format.weighted) to[CHANNELS * WIDTH(src)] = sum.coverage;
    }
}

__kernel void convolve_down(SOURCE(src), SURFACE(const real, sums), TARGET(dst), const int2 rows,
                            const Format format, const Border border, TAPS(taps), TAPS(whole)) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        Sum sum = sum_start(taps_terms.s0);
        for (int t = 0; t < taps_count; t++) {
            __global const real *from = ROW(sums, y - taps_box.s1 + taps_at[t].y) + x;
            FOR_CHANNELS(c) sum.channel[c] += taps_weight[t] * from[c * WIDTH(dst)];
            if (format.weighted) sum.coverage += taps_weight[t] * from[CHANNELS * WIDTH(dst)];
        }
        real pixel[CHANNELS];
        load_pixel(ROW(src, y), x, pixel);
        finish(&sum, format, taps_terms, pixel);
        bool tied = false;
        FOR_CHANNELS(c) tied |= to_sample(pixel[c] * (1 - NEAR_TIE)) != to_sample(pixel[c] * (1 + NEAR_TIE));
        if (EXACT && tied) convolve_pixel(PASS(src), format, border, PASS_TAPS(whole), x, y, pixel);
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif
