// This file mirrors `CompositeImage` with the operator Difference, as morphology calls it. It is built into the program
// of extremes.cl, but needs only common.cl. Its Rust side is crates/plans/src/ops/morphology/difference.rs.

INLINE real limited(const real x, const real most) {
    return x < 0 ? 0 : x > most ? most : x;
}

// `choices` is (channels, whether colours are divided by alpha again, as from 7.1.2-16 on).
__kernel void difference(SOURCE(canvas), SOURCE(source), TARGET(dst), const int2 rows, const Format format,
                         const int2 choices) {
    const int channels = choices.s0;
    FOR_EACH(x, y, WIDTH(dst), rows) {
        __global const sample *under = ROW(canvas, y) + x * channels, *over = ROW(source, y) + x * channels;
        const real sa =
            HAS_ALPHA(format) ? format.bgr ? 1 - Q_SCALE * over[channels - 1] : Q_SCALE * over[channels - 1] : 1;
        const real da =
            HAS_ALPHA(format) ? format.bgr ? 1 - Q_SCALE * under[channels - 1] : Q_SCALE * under[channels - 1] : 1;
        const real gamma = Q * reciprocal(format, limited(sa + da - sa * da, 1));
        _Pragma("nounroll") for (int c = 0; c < channels; c++) {
            // In an image without transparency, ImageMagick 6 reads the opacity as zero, and still stores the result
            // for it.
            const bool is_unused = format.alpha == Alpha_Unused && c == channels - 1;
            const real s = is_unused ? 0 : over[c], d = is_unused ? 0 : under[c];
            const real sca = Q_SCALE * sa * s, dca = Q_SCALE * da * d;
            real result;
            if (!HAS(format.update, c)) {
                result = format.bgr && format.colours == 4 && c < 4 ? Q - (Q - d) : d;
            } else if (c >= format.colours) {
                result = format.bgr ? Q - fabs(s - d) : Q * fabs(sa - da);
            } else if (format.bgr) {
                // ImageMagick 6 inverts CMYK samples before it composes them, and again afterwards.
                result = format.colours == 4 ? Q - fabs((Q - s) - (Q - d)) : fabs(s - d);
            } else if (choices.s1 && sa == 1 && da == 1) {
                result = Q * limited(fabs(sca - dca), 1);
            } else if (choices.s1) {
                result = Q * limited(fabs((sa > 0 ? sca / sa : 0) - (da > 0 ? dca / da : 0)), 1);
            } else {
                result = gamma * (sca + dca - 2 * (sca * da < dca * sa ? sca * da : dca * sa));
            }
            ROW(dst, y)[x * channels + c] =
                to_sample(format.bgr || HAS(format.update, c) ? limited(result, Q) : result);
        }
    }
}
