// The last step of unsharp masking. Follows the convolution's kernels, which leave the blur in `dst`.

// Works on a `real` and on a vector of them. A NaN difference is not below the threshold.
#define SHARPEN(value, difference) \
    (((2 * (difference) < threshold) & (-2 * (difference) < threshold)) ? (value) : (value) + gain * (difference))

#if CPU_SCHEDULE

__kernel void unsharp(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                      const real threshold) {
    // 1 in the lanes that change. The pattern repeats after as many vectors as there are channels.
    union { reals all; real lane[LANES]; } updated[CHANNELS];
    for (int i = 0; i < CHANNELS * LANES; i++) updated[i / LANES].lane[i % LANES] = HAS(format.update, i % CHANNELS);

    const int length = WIDTH(dst) * CHANNELS;
    for (int y = share_of(rows).s0, end = share_of(rows).s1; y < end; y++) {
        __global const sample *from = ROW(src, y);
        __global sample *to = ROW(dst, y);
        int i = 0;
        for (int phase = 0; i + LANES <= length; i += LANES, phase = phase == LAST ? 0 : phase + 1) {
            const reals value = widen(LOAD_SAMPLES(from + i)), difference = value - widen(LOAD_SAMPLES(to + i));
            STORE_SAMPLES(to + i, narrow(updated[phase].all != (reals)0 ? SHARPEN(value, difference) : value));
        }
        _Pragma("nounroll") for (; i < length; i++) {
            const real value = from[i], difference = value - to[i];
            to[i] = to_sample(HAS(format.update, i % CHANNELS) ? SHARPEN(value, difference) : value);
        }
    }
}

#else

__kernel void unsharp(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const real gain,
                      const real threshold) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        real pixel[CHANNELS], blurred[CHANNELS];
        load_pixel(ROW(src, y), x, pixel);
        load_pixel(ROW(dst, y), x, blurred);
        FOR_CHANNELS(c) {
            if (HAS(format.update, c)) pixel[c] = SHARPEN(pixel[c], pixel[c] - blurred[c]);
        }
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif
