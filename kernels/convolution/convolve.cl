// This file computes convolutions as weighted sums over a list of taps, with a work-item for each pixel. A tap is
// one input pixel's position and weight. convolve_rows.cl has the form for the CPU schedule. Blur, sharpen, edge,
// emboss and motion blur all use these kernels, each with its own taps.
//
// crates/plans/src/ops/convolution/plan.rs defines two switches. CARRY is 1 if a separable kernel runs as two passes
// that carry unrounded sums between them. LONG_REACH is 1 if the taps reach too far for the ring of convolve_rows.cl.

typedef JOIN(REAL, 4) real4;

// Declares the arguments that describe one pass. The taps are listed in the order in which the host adds them.
//
// - `box` is (left, above, width, height): the reach of the taps around the output pixel.
// - `at` holds each tap's position, counted from the top left corner of the box. For example, a centred 3x3 kernel
//   has the box (1, 1, 3, 3), and its tap at (1, 1) reads the output's own position.
// - `terms` is (bias, factor for plain channels, factor for channels that alpha weights, unused).
#define TAPS(name)                                                                                     \
    __global const int2 *restrict name##_at, const int name##_count, __global const real *restrict name##_weight, \
        const int4 name##_box, const real4 name##_terms
#define PASS_TAPS(name) name##_at, name##_count, name##_weight, name##_box, name##_terms

#if !CPU_SCHEDULE || LONG_REACH || CARRY

// Turns a sum into the output pixel. On entry, `pixel` holds the input at the output's position, so the channels
// that are not updated keep their values.
INLINE void finish(const Sum *sum, const Format format, const real4 terms, real *pixel) {
    const real scale = format.weighted ? reciprocal(format, sum->coverage) * terms.s2 : 0;
    FOR_CHANNELS(c) {
        if (HAS(format.update, c)) pixel[c] = (HAS(format.weighted, c) ? scale : terms.s1) * sum->channel[c];
    }
}

// Adds every tap to the caller's `sum`. `load` is a statement that fills `tap` with the pixel at position `at`.
#define FOR_TAPS(taps, weighted, load)                          \
    for (int t = 0; t < taps##_count; t++) {                    \
        const int2 at = taps##_at[t];                           \
        real tap[CHANNELS];                                     \
        load;                                                   \
        sum_add(&sum, format, weighted, taps##_weight[t], tap); \
    }

// Returns the sum of the taps around (x, y), which it reads straight from the image.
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

// Computes the output pixel at (x, y), reading straight from the image.
INLINE void convolve_pixel(SOURCE(src), const Format format, const Border border, TAPS(taps), const int x,
                           const int y, real *pixel) {
    const Sum sum = sum_around(PASS(src), format, border, PASS_TAPS(taps), x, y);
    load_pixel(ROW(src, y), x, pixel);
    finish(&sum, format, taps_terms, pixel);
}

// Two passes add in another order than the host's single pass, so their result can differ in its last bits. That
// matters at a rounding tie, which occurs, for example, midway between two opaque pixels. If a value is relatively
// this close to a tie, its pixel is computed again with the whole kernel.
#define NEAR_TIE ((real)1e-13)

#endif

#if LONG_REACH || !CPU_SCHEDULE && !CARRY

// Computes one pass of a convolution, as `MorphologyPrimitive` does under `MorphologyImage`; with a motion blur's
// taps it mirrors `MotionBlurImage`. It reads every tap from global memory, and serves taps that reach too far for
// a tile or a ring.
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

// Computes one pass of a convolution (`MorphologyPrimitive`) through local memory. Each work-group converts its
// pixels and their surroundings once, into `tile`, which has a plane for each channel.
__kernel void convolve_tiled(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                             TAPS(taps), __local real *tile) {
    const int2 size = (int2)(get_local_size(0), get_local_size(1));
    const int2 own = (int2)(get_local_id(0), get_local_id(1));
    const int2 corner = (int2)(get_group_id(0), get_group_id(1)) * size + (int2)(0, rows.s0);
    const int pitch = size.x + taps_box.s2 - 1, plane = pitch * (size.y + taps_box.s3 - 1);
    // Rows below the band's reach are not on the device, so the last groups fill only part of their tiles.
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

// Computes the horizontal pass of a separable kernel. Together with `convolve_down`, it mirrors the single pass of
// `MorphologyPrimitive` under `GaussianBlurImage`.
//
// The sums are kept unrounded, and are also made for rows outside the image. A row of `sums` has a run of WIDTH
// values for each channel and then, if alpha weights any channel, a run for the coverage.
__kernel void convolve_across(SOURCE(src), SURFACE(real, sums), const int2 rows, const Format format,
                              const Border border, TAPS(taps)) {
    FOR_EACH(x, y, WIDTH(src), rows) {
        const Sum sum = sum_around(PASS(src), format, border, PASS_TAPS(taps), x, y);
        __global real *to = ROW(sums, y) + x;
        FOR_CHANNELS(c) to[c * WIDTH(src)] = sum.channel[c];
        if (format.weighted) to[CHANNELS * WIDTH(src)] = sum.coverage;
    }
}

// Computes the vertical pass over the `sums` of `convolve_across`, and stores what `MorphologyPrimitive` would.
// `taps` is the vertical factor of the kernel. `whole` is the two-dimensional kernel, for pixels that are near a
// tie.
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
