// This file has the last stage of unsharp masking. It follows vector.cl. The convolution's kernels, which are in the
// same program, run first and leave the blurred image in `dst`.

// Adds `gain` times the difference from the blur to a value, unless twice the size of that difference is below
// `threshold`. `type` is `real`, or a vector of them. As in the host, a NaN difference does not count as
// below the threshold.
#define SHARPEN(type, value, difference)                                          \
    (((2 * (difference) < threshold) & (-2 * (difference) < threshold)) ? (value) \
                                                                        : ADD_PRODUCT(type, value, gain, difference))

#if CPU_SCHEDULE

// Sharpens `src` by its difference from the blur in `dst`, and overwrites the blur with the result. This mirrors
// the loop of `UnsharpMaskImage`. `threshold` is in sample units, not a fraction of the range.
__kernel void unsharp(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                      const real threshold) {
    // These masks hold 1 in the lanes whose samples change. A vector need not start with a pixel's first sample,
    // but the pattern repeats after as many vectors as there are channels.
    union { reals all; real lane[LANES]; } updated[CHANNELS];
    for (int i = 0; i < CHANNELS * LANES; i++) updated[i / LANES].lane[i % LANES] = HAS(format.update, i % CHANNELS);

    const int length = WIDTH(dst) * CHANNELS;
    for (int y = share_of(rows).s0, end = share_of(rows).s1; y < end; y++) {
        __global const sample *from = ROW(src, y);
        __global sample *to = ROW(dst, y);
        int i = 0;
        for (int phase = 0; i + LANES <= length; i += LANES, phase = phase == LAST ? 0 : phase + 1) {
            const reals value = widen(LOAD_SAMPLES(from + i)), difference = value - widen(LOAD_SAMPLES(to + i));
            STORE_SAMPLES(to + i, narrow(updated[phase].all != (reals)0 ? SHARPEN(reals, value, difference) : value));
        }
        _Pragma("nounroll") for (; i < length; i++) {
            const real value = from[i], difference = value - to[i];
            to[i] = to_sample(HAS(format.update, i % CHANNELS) ? SHARPEN(real, value, difference) : value);
        }
    }
}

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
