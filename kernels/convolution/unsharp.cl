// This file has the last stage of unsharp masking. It follows vector.cl. The convolution's kernels, which are in the
// same program, run first and leave the blurred image in `dst`. Only `unsharp_faint` makes its own blur.

// Adds `gain` times the difference from the blur to a value, unless twice the size of that difference is below
// `threshold`. `type` is `real`, or a vector of them. As in the host, a NaN difference does not count as
// below the threshold.
#define SHARPEN(type, value, difference)                                          \
    (((2 * (difference) < threshold) & (-2 * (difference) < threshold)) ? (value) \
                                                                        : ADD_PRODUCT(type, value, gain, difference))

#if CPU_SCHEDULE

// These masks hold 1 in the lanes whose samples change. A vector need not start with a pixel's first sample, but the
// pattern repeats after as many vectors as there are channels.
#define UPDATED_LANES(updated)                               \
    union { reals all; real lane[LANES]; } updated[CHANNELS]; \
    for (int i = 0; i < CHANNELS * LANES; i++) updated[i / LANES].lane[i % LANES] = HAS(format.update, i % CHANNELS)

INLINE samples sharpened(const samples own, const reals blurred, const reals updated, const real gain,
                         const real threshold) {
    const reals value = widen(own), difference = value - blurred;
    return narrow(updated != (reals)0 ? SHARPEN(reals, value, difference) : value);
}

// Sharpens `src` by its difference from the blur in `dst`, and overwrites the blur with the result. This mirrors
// the loop of `UnsharpMaskImage`. `threshold` is in sample units, not a fraction of the range.
__kernel void unsharp(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                      const real threshold) {
    UPDATED_LANES(updated);
    const int length = WIDTH(dst) * CHANNELS;
    for (int y = share_of(rows).s0, end = share_of(rows).s1; y < end; y++) {
        __global const sample *from = ROW(src, y);
        __global sample *to = ROW(dst, y);
        int i = 0;
        for (int phase = 0; i + LANES <= length; i += LANES, phase = phase == LAST ? 0 : phase + 1) {
            const reals blurred = widen(LOAD_SAMPLES(to + i));
            STORE_SAMPLES(to + i, sharpened(LOAD_SAMPLES(from + i), blurred, updated[phase].all, gain, threshold));
        }
        _Pragma("nounroll") for (; i < length; i++) {
            const real value = from[i], difference = value - to[i];
            to[i] = to_sample(HAS(format.update, i % CHANNELS) ? SHARPEN(real, value, difference) : value);
        }
    }
}

#if !HDRI && !CARRY && !LONG_REACH

// Loads the samples from `i` on, and those of the pixels to their left and right. The edge of the row is repeated.
INLINE void load_beside(samples *three, __global const sample *row, const int i, const int length) {
    if (i >= CHANNELS && i + LANES + CHANNELS <= length) {
        UNROLLED(t, 3) three[t] = LOAD_SAMPLES(row + i + (t - 1) * CHANNELS);
        return;
    }
    union { samples all; sample lane[LANES]; } gathered[3];
    _Pragma("nounroll") for (int n = 0; n < 3 * LANES; n++) {
        const int own = min(i + n % LANES, length - 1), beside = own + (n / LANES - 1) * CHANNELS;
        gathered[n / LANES].lane[n % LANES] = row[beside >= 0 && beside < length ? beside : own];
    }
    UNROLLED(t, 3) three[t] = gathered[t].all;
}

// Computes one pass of three taps, and rounds the result as the host's image does.
INLINE samples blur_three(const samples *three, TAPS(taps)) {
    reals sum = 0;
    UNROLLED(t, 3) sum = ADD_PRODUCT(reals, sum, taps_weight[t], widen(three[t]));
    return narrow(sum * taps_terms.s1);
}

// Computes all of `UnsharpMaskImage` for a blur of 3x3 so faint that it seldom passes the threshold. It cannot where
// a sample's neighbours span no more than `calm`, so most of a photo is only copied.
__kernel void unsharp_faint(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                            const real threshold, TAPS(across), TAPS(down), const int calm) {
    UPDATED_LANES(updated);
    const int length = WIDTH(dst) * CHANNELS;
    for (int y = share_of(rows).s0, end = share_of(rows).s1; y < end; y++) {
        for (int i = 0; i < length; i += LANES) {
            samples near[3][3];
            UNROLLED(r, 3) load_beside(near[r], ROW(src, clamp(y + r - 1, 0, HEIGHT(src) - 1)), i, length);
            samples result = near[1][1], low = result, high = result;
            UNROLLED(n, 9) {
                const samples other = near[n / 3][n % 3];
                low = other < low ? other : low;
                high = other > high ? other : high;
            }
            if (any(high - low > (samples)(sample)calm)) {
                samples column[3];
                UNROLLED(r, 3) column[r] = blur_three(near[r], PASS_TAPS(across));
                const reals blurred = widen(blur_three(column, PASS_TAPS(down)));
                result = sharpened(result, blurred, updated[i / LANES % CHANNELS].all, gain, threshold);
            }
            store_some(ROW(dst, y) + i, result, length - i);
        }
    }
}

#endif

#else

// Computes the same stage of `UnsharpMaskImage` as the kernel above, with a work-item for each pixel.
__kernel void unsharp(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                      const real threshold) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        real pixel[CHANNELS], blurred[CHANNELS];
        load_pixel(ROW(src, y), x, pixel);
        load_pixel(ROW(dst, y), x, blurred);
        FOR_CHANNELS(c) {
            if (HAS(format.update, c)) pixel[c] = SHARPEN(real, pixel[c], pixel[c] - blurred[c]);
        }
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif
