// This file has the kernel of `-scale`. It is built into the program of moving/moving.cl, so it takes the number of
// channels as an argument. Its Rust side is crates/plans/src/ops/resample/scale.rs.

// Declares the taps along one axis. Output i has those from `starts[i]` up to `starts[i + 1]`.
#define SPANS(axis) __global const int *axis##_starts, __global const int *axis##_sources, \
    __global const real *axis##_weights

// Averages areas as `ScaleImage` does: down each column first and then across, with no rounding in between.
__kernel void scale(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const int channels, SPANS(x),
                    SPANS(y)) {
    FOR_EACH(i, y, WIDTH(dst) * channels, rows) {
        const int x = i / channels, c = i - x * channels;
        const bool is_weighted = HAS(format.weighted, c);
        real sum = 0, last = 0;
        for (int u = x_starts[x]; u < x_starts[x + 1]; u++) {
            real column_sum = 0, column_last = 0;
            for (int v = y_starts[y]; v < y_starts[y + 1]; v++) {
                __global const sample *pixel = ROW(src, y_sources[v]) + x_sources[u] * channels;
                const real value = pixel[c], alpha = pixel[channels - 1];
                column_sum += y_weights[v] * (is_weighted ? alpha_of(format, alpha) * value : value);
                column_last += y_weights[v] * alpha;
            }
            sum += x_weights[u] * column_sum;
            last += x_weights[u] * column_last;
        }
        // ImageMagick 6 never writes an opacity that is not in use, so a fresh image has 0 there.
        if (format.alpha == Alpha_Unused && c == channels - 1) sum = 0;
        ROW(dst, y)[i] = to_sample(is_weighted ? reciprocal(format, alpha_of(format, last)) * sum : sum);
    }
}
