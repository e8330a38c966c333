// This file computes convolutions on the CPU schedule. It follows vector.cl and convolve.cl.
//
// A worker walks down a block of columns. It keeps the rows that its taps reach in a ring buffer, already converted to
// `real`. A horizontal pass can be joined to the vertical one after it, and its results then become the ring's rows.
// With alpha, a second plane holds the alpha that weights each sample, so that all lanes do the same arithmetic.
//
// BATCH is generated from crates/plans/src/ops/convolution/rows.rs, and is unrelated to the BATCH of batch.cl. It is
// the number of rows that are made from one chunk's columns while those are in the nearest cache. The Extend_* names
// come from crates/plans/src/image.rs.

#if CPU_SCHEDULE && !LONG_REACH

// A chunk is the samples that are made at once. Four vectors give enough independent sums to hide the adder's latency.
#define CHUNK (4 * LANES)

// A sample's role says whether it is copied, summed plainly, or summed with alpha as a weight.
#define ROLE_COPY 0
#define ROLE_PLAIN 1
#define ROLE_WEIGHTED 2

// A window holds converted rows, and the taps of a pass as distances within those rows.
typedef struct {
    __global real *values;
    __global const int *offset;
    __global const real *weight;
    // Distances wrap around at `size`, which is also the distance from a value to its alpha in the second plane.
    // `count` is the number of taps, and `centre` is the distance to the output's own position.
    int size, count, centre;
    real bias, plain_factor, weighted_factor;
} Window;

INLINE Window open_window(__global real *values, const int pitch, const int rows, __global int *offset, TAPS(taps)) {
    for (int t = 0; t < taps_count; t++) offset[t] = taps_at[t].y * pitch + taps_at[t].x * CHANNELS;
    const Window window = {values, offset, taps_weight, pitch * rows, taps_count,
                           taps_box.s1 * pitch + taps_box.s0 * CHANNELS, taps_terms.s0, taps_terms.s1, taps_terms.s2};
    return window;
}

INLINE __global const real *reach(const Window *window, const int start, const int distance) {
    const int i = start + distance;
    return window->values + (i >= window->size ? i - window->size : i);
}

// Prefetches a chunk of source row `y`, because a block's rows are too short for the processor to predict the reads
// by itself. It uses Clang's builtin, as PoCL's `prefetch` does nothing.
INLINE void fetch_chunk(SOURCE(src), const int y, const int first) {
#if defined(__clang__) && defined(__x86_64__)
    const size_t address = (size_t)ROW(src, y) + first * sizeof(sample);
    _Pragma("unroll") for (int i = 0; i < CHUNK * SAMPLE_BYTES; i += 64) {
        __builtin_prefetch((const void *)(address + i), 0, 2);
    }
#endif
}

#define FOR_VECTORS(v, count) _Pragma("unroll") for (int v = 0; v < (count); v++)

// Computes the sums of the chunk at `start` and, with alpha, their coverages. If `summed` is set, the window holds
// the sums and coverages of an earlier pass rather than samples and alphas, so alpha is not applied again.
INLINE void sum_chunk(const Window *window, const Format format, const bool summed, const int start, reals *sum,
                      reals *coverage) {
    FOR_VECTORS(v, 4) sum[v] = window->bias, coverage[v] = 0;
    if (!format.weighted) {
        for (int t = 0; t < window->count; t++) {
            __global const real *from = reach(window, start, window->offset[t]);
            const real weight = window->weight[t];
            FOR_VECTORS(v, 4) sum[v] = ADD_PRODUCT(reals, sum[v], weight, LOAD_REALS(from + v * LANES));
        }
        return;
    }
    FOR_VECTORS(part, 2) {
        for (int t = 0; t < window->count; t++) {
            __global const real *from = reach(window, start, window->offset[t]) + 2 * part * LANES;
            const real weight = window->weight[t];
            FOR_VECTORS(v, 2) {
                const reals covered = LOAD_REALS(from + window->size + v * LANES) * weight;
                coverage[2 * part + v] += covered;
                const reals factor = summed ? (reals)weight : covered;
                sum[2 * part + v] = ADD_PRODUCT(reals, sum[2 * part + v], factor, LOAD_REALS(from + v * LANES));
            }
        }
    }
}

// Turns the sums of the chunk at `start` into the values to store, like `finish` in convolve.cl. `divide` is false
// for a pass whose sums are carried to the next, which then divides by the coverage.
INLINE void finish_chunk(const Window *window, const Format format, __global const real *roles, const int start,
                         reals *sum, const reals *coverage, const bool divide) {
    const bool copies = format.update != (1u << CHANNELS) - 1;
    __global const real *centre = reach(window, start, window->centre);
    FOR_VECTORS(v, 4) {
        reals scale = window->plain_factor;
        if (divide && format.weighted) {
            const reals weighted = reciprocals(format, coverage[v]) * window->weighted_factor;
            scale = LOAD_REALS(roles + v * LANES) == (reals)ROLE_WEIGHTED ? weighted : scale;
        }
        sum[v] *= scale;
        if (copies) sum[v] = LOAD_REALS(roles + v * LANES) == (reals)ROLE_COPY ? LOAD_REALS(centre + v * LANES) : sum[v];
    }
}

#if CARRY && EXACT

// Returns whether any value of a chunk is within NEAR_TIE of a rounding tie.
INLINE bool near_a_tie(const reals *values) {
    union { VECTOR_OF(int) all; long pair[LANES / 2]; } tied = {0};
    FOR_VECTORS(v, 4) {
        tied.all |= CONVERT(int, narrow(values[v] * (1 - NEAR_TIE)) != narrow(values[v] * (1 + NEAR_TIE)));
    }
    return tied.pair[0] | tied.pair[1] | tied.pair[2] | tied.pair[3];
}

// Computes the pixels that hold samples `first` up to `end` of row `y` again with the whole kernel, and stores
// them.
INLINE void settle_ties(SOURCE(src), TARGET(dst), const Format format, const Border border, TAPS(whole),
                        const int y, const int first, const int end) {
    for (int x = first / CHANNELS; x * CHANNELS < end; x++) {
        real pixel[CHANNELS];
        convolve_pixel(PASS(src), format, border, PASS_TAPS(whole), x, y, pixel);
        store_pixel(ROW(dst, y), x, pixel);
    }
}

#endif

// Computes one pass of a convolution, or a horizontal and a vertical pass together. Each pass mirrors
// `MorphologyPrimitive` under `MorphologyImage`.
//
// - `taps` is the pass that makes the output, and `joined` is the horizontal pass that is joined in front of it, if
//   there is one.
// - `whole` is the two-dimensional kernel, which settles rounding ties if CARRY is set.
// - `layout` is (pixels across a block, reals in a row of the ring, reals in the joined pass's input line, reals of
//   `scratch` for each worker). There is no joined pass if the length of its line is 0.
__kernel void convolve_rows(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                            TAPS(joined), TAPS(taps), TAPS(whole), __global real *scratch, const int4 layout) {
    const int block = layout.s0, pitch = layout.s1, line_length = layout.s2;
    const int ring_rows = taps_box.s3 + BATCH - 1, planes = format.weighted ? 2 : 1;
    // A worker's scratch holds the samples' roles, the joined pass's line, the ring, and then the taps' distances.
    __global real *roles = scratch + get_global_id(0) * layout.s3;
    __global real *line_values = roles + pitch, *ring_values = line_values + planes * line_length;
    __global int *offsets = (__global int *)(ring_values + planes * pitch * ring_rows);
    const Window line = open_window(line_values, line_length, 1, offsets, PASS_TAPS(joined));
    const Window ring = open_window(ring_values, pitch, ring_rows, offsets + joined_count, PASS_TAPS(taps));
    for (int i = 0; i < pitch; i++) {
        const int c = i % CHANNELS;
        roles[i] = !HAS(format.update, c) ? ROLE_COPY : HAS(format.weighted, c) ? ROLE_WEIGHTED : ROLE_PLAIN;
    }

    // The rows of all blocks are numbered, block after block, and each worker takes an equal range of them.
    const int height = rows.s1 - rows.s0;
    const long all = (long)height * ((WIDTH(dst) + block - 1) / block);
    const long last = all * (get_global_id(0) + 1) / get_global_size(0);
    for (long next = all * get_global_id(0) / get_global_size(0); next < last;) {
        const int x = (int)(next / height) * block, top = rows.s0 + (int)(next % height);
        const int bottom = last - next < rows.s1 - top ? top + (int)(last - next) : rows.s1;
        const int pixels = min(block, WIDTH(dst) - x), length = pixels * CHANNELS;
        next += bottom - top;

        int loaded = 0;
        for (int y = top; y < bottom; y += BATCH) {
            const int batch = min(BATCH, bottom - y);
            for (; loaded < y - top + batch + taps_box.s3 - 1; loaded++) {
                __global real *slot = ring.values + loaded % ring_rows * pitch;
                const int row = top - taps_box.s1 + loaded;
                // Beyond the image, the host's second pass sees the fill colour itself, and not the first pass's
                // sum of it.
                const bool filled = (uint)row >= (uint)HEIGHT(src) &&
                                    (border.y == Extend_Fill || (border.checker && (floor_div(row, HEIGHT(src)) & 1)));
                const bool joining = line_length && (CARRY || !filled);
                const int4 box = joining ? joined_box : taps_box;
                const int count = pixels + box.s2 - 1;
                __global real *values = joining ? line.values : slot;
                const int inside = joining && !CARRY ? extend(border.y, row, HEIGHT(src)) : row;
                widen_virtual(values, PASS(src), border, x - box.s0, inside, count);
                if (format.weighted) spread_alpha(values + (joining ? line.size : ring.size), values, format, count);
                if (!joining) continue;

                for (int i = 0; i < length; i += CHUNK) {
                    reals sum[4], coverage[4];
                    sum_chunk(&line, format, false, i, sum, coverage);
                    finish_chunk(&line, format, roles + i, i, sum, coverage, !CARRY);
                    FOR_VECTORS(v, 4) {
                        STORE_REALS(slot + i + v * LANES, CARRY ? sum[v] : widen(narrow(sum[v])));
                        if (CARRY && format.weighted) STORE_REALS(slot + ring.size + i + v * LANES, coverage[v]);
                    }
                }
                if (!CARRY && format.weighted) spread_alpha(slot + ring.size, slot, format, pixels);
            }

            for (int i = 0; i < length; i += CHUNK) {
                int start = (y - top) % ring_rows * pitch + i;
                for (int j = 0; j < batch; j++) {
                    reals sum[4], coverage[4];
                    fetch_chunk(PASS(src), top - taps_box.s1 + loaded + j, x * CHANNELS + i);
                    sum_chunk(&ring, format, CARRY, start, sum, coverage);
                    finish_chunk(&ring, format, roles + i, start, sum, coverage, true);
                    __global sample *to = ROW(dst, y + j) + x * CHANNELS + i;
                    FOR_VECTORS(v, 4) store_some(to + v * LANES, narrow(sum[v]), length - i - v * LANES);
#if CARRY && EXACT
                    if (near_a_tie(sum)) {
                        settle_ties(PASS(src), PASS(dst), format, border, PASS_TAPS(whole), y + j, x * CHANNELS + i,
                                    x * CHANNELS + min(i + CHUNK, length));
                    }
#endif
                    start += start + pitch >= ring.size ? pitch - ring.size : pitch;
                }
            }
        }
    }
}

#endif
