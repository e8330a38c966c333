// This file mirrors `AdaptiveThresholdImage`. It follows runs.cl, and its Rust side is
// crates/plans/src/ops/morphology/threshold.rs.
//
// The host keeps one running sum along each row: it takes out the column that is left behind, and then adds the new
// column's samples one by one. With fractional samples that sum collects rounding errors, and they decide every tie
// further along the row. `window` is (width, height, columns left of the pixel, rows above it).

#if CPU_SCHEDULE

// Makes row y in the host's own order.
INLINE void threshold_in_order(SOURCE(src), TARGET(dst), const Format format, const int4 window, const Border border,
                               const real bias, const int y) {
    const int width = window.s0, top = y - window.s3, bottom = top + window.s1;
    const real area = (real)width * window.s1;
    real sum[CHANNELS], leaving[CHANNELS], old[CHANNELS], new[CHANNELS];
    FOR_CHANNELS(c) sum[c] = leaving[c] = 0;
    _Pragma("nounroll") for (int i = 0; i < width * window.s1; i++) {
        load_virtual(PASS(src), border, i % width - window.s2, top + i / width, new);
        FOR_CHANNELS(c) sum[c] += new[c], leaving[c] += i % width == width - 1 ? new[c] : 0;
    }
    for (int x = 0; x < WIDTH(src); x++) {
        const int left = x - window.s2, right = left + width - 1;
        const bool is_inside = left >= 0 && right < WIDTH(src) && top >= 0 && bottom <= HEIGHT(src);
        FOR_CHANNELS(c) sum[c] -= leaving[c], leaving[c] = 0;
        _Pragma("nounroll") for (int v = top; v < bottom; v++) {
            if (is_inside) {
                load_pixel(ROW(src, v), left, old), load_pixel(ROW(src, v), right, new);
            } else {
                load_virtual(PASS(src), border, left, v, old), load_virtual(PASS(src), border, right, v, new);
            }
            FOR_CHANNELS(c) leaving[c] += old[c], sum[c] += new[c];
        }
        load_pixel(ROW(src, y), x, new);
        FOR_CHANNELS(c) new[c] = !HAS(format.update, c) ? new[c] : new[c] <= sum[c] / area + bias ? 0 : Q;
        store_pixel(ROW(dst, y), x, new);
    }
}

// Whether any of the first `count` lanes is set.
INLINE bool any_of_first(const char16 lanes, const int count) {
    const char16 numbers = (char16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const ulong2 bits = as_ulong2(count >= BATCH ? lanes : lanes & (numbers < (char16)((char)count)));
    return (bits.s0 | bits.s1) != 0;
}

// This holds the largest sample that a worker has met, and whether any was not a multiple of `1 / grid`. Together they
// tell whether a sum may have been rounded.
typedef struct {
    samples largest;
    mask is_off_grid;
} Seen;

// Adds row `entering` to each column's sum, and takes out row `leaving` if `takes_out`.
INLINE void move_down(SOURCE(src), const Border border, const int4 padding, __global real *columns, const int entering,
                      const int leaving, const bool takes_out, const float grid, Seen *seen) {
    for (int i = 0; i < padding.s0; i += BATCH) {
        const samples new = padded_run(PASS(src), padding, border, i, entering);
        reals sums = LOAD_RUN(REAL, columns + i) + widen(new);
        if (takes_out) sums -= widen(padded_run(PASS(src), padding, border, i, leaving));
        STORE_RUN(REAL, columns + i, sums);
#if HDRI
        const samples size = new < (samples)0 ? -new : new, scaled = size * grid;
        seen->largest = size > seen->largest ? size : seen->largest;
        // Adding 2 to the 23rd rounds a smaller float to a whole number, and a larger one is whole already.
        seen->is_off_grid |= ~(scaled >= 0x1p23f) & (scaled + 0x1p23f - 0x1p23f != scaled);
#endif
    }
}

// Keeps a sum for each column as it goes down its rows, so that a window's size costs nothing. That gives the host's
// sums if no sum is rounded, and otherwise still its decisions, unless one is nearly a tie. Only a row with both a
// rounded sum and a near tie is made again, in the host's order. Each worker has two rows of `pitch` in `scratch`.
__kernel void threshold_by_columns(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const int4 window,
                                   const Border border, const real bias, __global real *scratch, const int pitch) {
    __global real *restrict columns = scratch + get_global_id(0) * 2 * pitch, *restrict sums = columns + pitch;
    const int2 own = share_of(rows);
    const int width = window.s0, height = window.s1, length = WIDTH(src) * CHANNELS;
    const int4 padding = (int4)(length + (width - 1) * CHANNELS, CHANNELS, window.s2, window.s3);
    const real area = (real)width * height;
    // Samples on this grid and below 2 to the 17th add up exactly, even with a row and a column to spare.
    const float grid = 1L << (36 - (32 - clz(4 * width * height)));
    uint update = 0;
    UNROLLED(i, 32) update |= (uint)HAS(format.update, i % CHANNELS) << i;
    Seen seen = {(samples)0, (mask)0};
    for (int i = 0; i < 2 * pitch; i++) scratch[get_global_id(0) * 2 * pitch + i] = 0;
    for (int y = own.s0 - height + 1; y < own.s1 && own.s0 < own.s1; y++) {
        move_down(PASS(src), border, padding, columns, y + height - 1, y - 1, y > own.s0, grid, &seen);
        if (y < own.s0) continue;

        real sum[CHANNELS];
        FOR_CHANNELS(c) sum[c] = 0;
        for (int u = 0; u < width; u++) FOR_CHANNELS(c) sum[c] += columns[u * CHANNELS + c];
        _Pragma("unroll 4") for (int i = 0; i < length; i += CHANNELS) {
            FOR_CHANNELS(c) sums[i + c] = sum[c], sum[c] += columns[i + width * CHANNELS + c] - columns[i + c];
        }

        const LANES_OF(SAMPLE) sizes = {seen.largest};
        const LANES_OF(SAMPLE_MASK) off_grid = {seen.is_off_grid};
        real largest = HDRI ? 0 : Q;
        bool is_rounded = false;
        for (int i = 0; i < BATCH; i++) {
            largest = sizes.lane[i] > largest ? sizes.lane[i] : largest;
            is_rounded |= off_grid.lane[i] != 0;
        }
        is_rounded |= largest >= 0x1p17;
        // Each addition, ours or the host's, may have moved a mean by this share of the largest sample.
        const real additions = (real)WIDTH(src) * (height + 4) + 2.0 * (y - own.s0 + height) + area;
        const real doubt = 0x1p-50 * (additions * largest + fabs(bias)), share = 1 / area;
        bool is_in_doubt = false;
        for (int i = 0; i < length; i += BATCH) {
            const samples run = load_some(ROW(src, y) + i, length - i);
            const reals total = LOAD_RUN(REAL, sums + i);
            reals above = widen(run) - (total * share + bias);
            // Near a tie, multiplying by `share` could give another answer than the host's division by `area`.
            if (any_of_first(CAST(char, ~((above > (reals)doubt) | (above < (reals)(-doubt)))), length - i)) {
                above = widen(run) - (total / area + bias);
                is_in_doubt = true;
            }
            const samples level = CAST(SAMPLE_MASK, above <= (reals)0) ? (samples)0 : (samples)RANGE;
            store_some(ROW(dst, y) + i, update == 0xffffffff ? level : lanes_in(update, i % CHANNELS) ? level : run,
                       length - i);
        }
        if (HDRI && is_rounded && is_in_doubt) {
            threshold_in_order(PASS(src), PASS(dst), format, window, border, bias, y);
        }
    }
}

#else

// A GPU has enough work-items to give each row and channel one that follows the host's order. To put those side by
// side in memory, the band is turned first: each of its columns becomes a line.

// Turns a band. `corner` is the position in the image of the first line's first pixel.
__kernel void turn_band(SOURCE(src), TARGET(turned), const int2 corner, const Border border) {
    FOR_EACH(i, line, WIDTH(turned), ((int2)(0, HEIGHT(turned)))) {
        real pixel[CHANNELS];
        load_virtual(PASS(src), border, corner.s0 + line, corner.s1 + i, pixel);
        store_pixel(ROW(turned, line), i, pixel);
    }
}

#define TURNED(line, row) ((real)ROW(turned, line)[lane + (row) * CHANNELS])

__kernel void threshold_rows(SOURCE(turned), TARGET(dst), const int2 rows, const Format format, const int4 window,
                             const real bias) {
    const int lane = get_global_id(0), y = rows.s0 + lane / CHANNELS, c = lane % CHANNELS;
    const int width = window.s0, height = window.s1;
    if (y >= rows.s1) return;
    const real area = (real)width * height;
    // `leaving` is the sum of the column that the next pixel takes out.
    real sum = 0, leaving = 0;
    _Pragma("nounroll") for (int v = 0; v < height; v++) {
        _Pragma("nounroll") for (int u = 0; u < width; u++) sum += TURNED(u, v);
        leaving += TURNED(width - 1, v);
    }
    for (int x = 0; x < WIDTH(dst); x++) {
        const real own = TURNED(x + window.s2, window.s3);
        sum -= leaving;
        leaving = 0;
        _Pragma("unroll 8") for (int v = 0; v < height; v++) {
            leaving += TURNED(x, v);
            sum += TURNED(x + width - 1, v);
        }
        ROW(dst, y)[x * CHANNELS + c] = (sample)(!HAS(format.update, c) ? own : own <= sum / area + bias ? 0 : Q);
    }
}

#endif
