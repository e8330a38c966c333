// This file has the kernels that move samples about. Their Rust side is crates/plans/src/ops/moving/. They take the
// number of channels as an argument, and so use neither CHANNELS nor the functions that rely on it.

// Copies whole pixels, for `SampleImage`, the mirrors and the quarter turns. Column x and row y of the result come
// from `across[x]` and `down[y]`. `layout` is (channels, whether those two name a row and a column instead).
__kernel void remap(SOURCE(src), TARGET(dst), const int2 rows, const int2 layout, __global const int *across,
                    __global const int *down) {
    FOR_EACH(i, y, WIDTH(dst) * layout.s0, rows) {
        const int x = i / layout.s0;
        const int column = layout.s1 ? down[y] : across[x], row = layout.s1 ? across[x] : down[y];
        ROW(dst, y)[i] = ROW(src, row)[(column - x) * layout.s0 + i];
    }
}

// Copies the rectangle whose top left corner is at `corner` in the source, for cropping and padding. `border` gives
// the pixels that lie outside the source.
__kernel void reframe(SOURCE(src), TARGET(dst), const int2 rows, const int channels, const int2 corner,
                      const Border border) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        const int2 place = locate(border, WIDTH(src), HEIGHT(src), corner.s0 + x, corner.s1 + y);
        __global sample *to = ROW(dst, y) + x * channels;
        UNROLLED(c, 6) {
            if (c >= channels) break;
            to[c] = place.s0 < 0 ? (sample)border.fill[c] : ROW(src, place.s1)[place.s0 * channels + c];
        }
    }
}

// Gives each pixel other channels. `channels` is (those of the source, those of the result). `picks` has the
// source's channel for each of the result's, or -1 for the sample `opaque`.
__kernel void rechannel(SOURCE(src), TARGET(dst), const int2 rows, const int2 channels, const int8 picks,
                        const float opaque) {
    const int pick[6] = {picks.s0, picks.s1, picks.s2, picks.s3, picks.s4, picks.s5};
    FOR_EACH(x, y, WIDTH(dst), rows) {
        __global const sample *from = ROW(src, y) + x * channels.s0;
        __global sample *to = ROW(dst, y) + x * channels.s1;
        UNROLLED(c, 6) {
            if (c < channels.s1) to[c] = pick[c] < 0 ? (sample)opaque : from[pick[c]];
        }
    }
}

// Makes the image that `ShadowImage` blurs. It has the colour `colour.fill` everywhere, and `percent` of the source's
// alpha. `format` is the result's, and `layout` is (the source's channels, the result's, whether the source has
// alpha, the width of the transparent margin).
__kernel void silhouette(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const int4 layout,
                         const Border colour, const real percent) {
    const bool is_opacity = format.alpha == Alpha_Opacity;
    FOR_EACH(x, y, WIDTH(dst), rows) {
        const int column = x - layout.s3, row = y - layout.s3;
        real alpha = 0;
        if ((uint)column < (uint)WIDTH(src) && (uint)row < (uint)HEIGHT(src)) {
            const real last = layout.s2 ? ROW(src, row)[(column + 1) * layout.s0 - 1] : is_opacity ? 0 : Q;
            // The host composites the image onto the margin, which limits its alpha to the range. An infinite alpha
            // times the margin's zero is NaN.
            const real limited = last < 0 ? 0 : last > Q ? Q : last;
            alpha = is_opacity ? Q - limited : limited + 0 * last;
        }
        __global sample *to = ROW(dst, y) + x * layout.s1;
        UNROLLED(c, 5) {
            if (c < layout.s1 - 1) to[c] = (sample)colour.fill[c];
        }
        to[layout.s1 - 1] = to_sample(is_opacity ? Q - alpha * percent / 100 : alpha * percent / 100);
    }
}
