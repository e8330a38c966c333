// Both passes of a resize on the CPU schedule. Follows vector.cl and resize.cl.
//
// A worker walks down a block of columns, and keeps only a few rows between the passes. The vertical
// pass has its vectors along a row. The horizontal pass turns LANES rows on their side, so that a
// vector holds one sample of each: its lanes then share their weights, whatever the channels.

#if CPU_SCHEDULE

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define OUT_OF_LINE static __attribute__((noinline))

// Visits `count` items in steps of `size`, which is no larger. The last step overlaps the one before.
#define FOR_STEPS(i, count, size) \
    for (int i##_next = 0, i = 0; i##_next < (count); i##_next += (size), i = i##_next > (count) - (size) ? (count) - (size) : i##_next)

// ---- Down.

// Vectors in one step: enough independent sums to hide the adder's latency.
#define PLAIN_VECTORS 4
#define WEIGHTED_VECTORS 2

// Where pixels tile a vector: the last sample of each lane's pixel.
#if CHANNELS == 2 && LANES == 8
#define LASTS(vector) (vector).s11335577
#elif CHANNELS == 2
#define LASTS(vector) (vector).s1133557799bbddff
#elif CHANNELS == 4 && LANES == 8
#define LASTS(vector) (vector).s33337777
#elif CHANNELS == 4
#define LASTS(vector) (vector).s33337777bbbbffff
#endif

INLINE void down_plain(__global sample *to, const Line line, const int4 span, __global const real *weights,
                       const int count) {
    FOR_STEPS(i, count, PLAIN_VECTORS * LANES) {
        reals sum[PLAIN_VECTORS];
        UNROLLED(v, PLAIN_VECTORS) sum[v] = 0;
        for (int t = 0; t < COUNT(span); t++) {
            __global const sample *from = line_at(line, FIRST(span) + t) + i;
            const real weight = weights[OFFSET(span) + t];
            UNROLLED(v, PLAIN_VECTORS) sum[v] += weight * widen(LOAD_SAMPLES(from + v * LANES));
        }
        UNROLLED(v, PLAIN_VECTORS) STORE_SAMPLES(to + i + v * LANES, narrow(sum[v]));
    }
}

#ifdef LASTS
// Weights every colour by alpha. The caller overwrites those that are only copied.
INLINE void down_weighted(__global sample *to, const Line line, const int4 span, __global const real *weights,
                          const Format format, const int count) {
    union { reals all; real lane[LANES]; } is_last;
    UNROLLED(l, LANES) is_last.lane[l] = l % CHANNELS == LAST;
    FOR_STEPS(i, count, WEIGHTED_VECTORS * LANES) {
        reals sum[WEIGHTED_VECTORS], coverage[WEIGHTED_VECTORS];
        UNROLLED(v, WEIGHTED_VECTORS) sum[v] = 0, coverage[v] = 0;
        for (int t = 0; t < COUNT(span); t++) {
            __global const sample *from = line_at(line, FIRST(span) + t) + i;
            const real weight = weights[OFFSET(span) + t];
            UNROLLED(v, WEIGHTED_VECTORS) {
                const reals values = widen(LOAD_SAMPLES(from + v * LANES));
                const reals covered = COVERED(format, weight, LASTS(values));
                coverage[v] += covered;
                sum[v] += (is_last.all != (reals)0 ? (reals)weight : covered) * values;
            }
        }
        UNROLLED(v, WEIGHTED_VECTORS) {
            const reals scale = is_last.all != (reals)0 ? (reals)1 : reciprocals(format, coverage[v]);
            STORE_SAMPLES(to + i + v * LANES, narrow(scale * sum[v]));
        }
    }
}
#endif

// Makes `pixels` of one row from the rows of `line`.
OUT_OF_LINE void down(__global sample *to, const Line line, const int4 span, __global const real *weights,
                      const Format format, const int pixels) {
    const int count = pixels * CHANNELS;
    if (count >= PLAIN_VECTORS * LANES && !format.weighted) {
        down_plain(to, line, span, weights, count);
#ifdef LASTS
    } else if (count >= PLAIN_VECTORS * LANES && (format.weighted | 1u << LAST) == (format.update | 1u << LAST)) {
        down_weighted(to, line, span, weights, format, count);
#endif
    } else {
        for (int i = 0; i < count; i += CHANNELS) {
            const Line column = {line.start + i, line.step, line.origin, line.mask};
            resize_pixel(to + i, column, span, weights, format);
        }
        return;
    }
    __global const sample *nearest = line_at(line, NEAREST(span));
    _Pragma("nounroll") for (int c = 0; c < CHANNELS; c++) {
        if (HAS(format.update, c)) continue;
        _Pragma("nounroll") for (int i = c; i < count; i += CHANNELS) to[i] = nearest[i];
    }
}

// ---- Across.

INLINE void transpose(samples *square) {
    UNROLLED(round, LANES == 8 ? 3 : 4) {
        samples dealt[LANES];
        UNROLLED(i, LANES / 2) {
            dealt[i] = (samples)(square[2 * i].even, square[2 * i + 1].even);
            dealt[i + LANES / 2] = (samples)(square[2 * i].odd, square[2 * i + 1].odd);
        }
        UNROLLED(i, LANES) square[i] = dealt[i];
    }
}

// Lanes past the last of `rows` rows repeat it, and so come to the same result.
#define LANE_ROW(start, stride, lane, rows) ((start) + ((lane) < (rows) ? (lane) : (rows) - 1) * (stride))

// Fills `panel` with one vector for each of `count` samples.
INLINE void turn_in(__global real *panel, __global const sample *from, const long stride, const int rows,
                    const int count) {
    if (count < LANES) {
        _Pragma("nounroll") for (int i = 0; i < count * LANES; i++) panel[i] = LANE_ROW(from, stride, i % LANES, rows)[i / LANES];
        return;
    }
    FOR_STEPS(i, count, LANES) {
        samples square[LANES];
        UNROLLED(l, LANES) square[l] = LOAD_SAMPLES(LANE_ROW(from, stride, l, rows) + i);
        transpose(square);
        UNROLLED(l, LANES) STORE_REALS(panel + (i + l) * LANES, widen(square[l]));
    }
}

INLINE void turn_out(__global sample *to, const long stride, __global const sample *results, const int rows,
                     const int count) {
    if (count < LANES) {
        _Pragma("nounroll") for (int i = 0; i < count * LANES; i++) LANE_ROW(to, stride, i % LANES, rows)[i / LANES] = results[i];
        return;
    }
    FOR_STEPS(i, count, LANES) {
        samples square[LANES];
        UNROLLED(l, LANES) square[l] = LOAD_SAMPLES(results + (i + l) * LANES);
        transpose(square);
        UNROLLED(l, LANES) STORE_SAMPLES(LANE_ROW(to, stride, l, rows) + i, square[l]);
    }
}

// `resize_pixel` for a vector of rows. `window` is the span's first pixel in the panel.
INLINE void across_pixel(__global sample *to, __global const real *window, const int4 span,
                         __global const real *weights, const Format format) {
    reals sum[CHANNELS];
    FOR_CHANNELS(c) sum[c] = 0;
    if (CHANNELS == 1 || !format.weighted) {
        for (int t = 0; t < COUNT(span); t++) {
            const real weight = weights[OFFSET(span) + t];
            FOR_CHANNELS(c) sum[c] += weight * LOAD_REALS(window + (t * CHANNELS + c) * LANES);
        }
    } else {
        reals coverage = 0;
        for (int t = 0; t < COUNT(span); t++) {
            __global const real *pixel = window + t * CHANNELS * LANES;
            const real weight = weights[OFFSET(span) + t];
            const reals covered = COVERED(format, weight, LOAD_REALS(pixel + LAST * LANES));
            coverage += covered;
            FOR_CHANNELS(c) sum[c] += (c != LAST && HAS(format.weighted, c) ? covered : (reals)weight) * LOAD_REALS(pixel + c * LANES);
        }
        const reals scale = reciprocals(format, coverage);
        FOR_CHANNELS(c) sum[c] *= HAS(format.weighted, c) ? scale : (reals)1;
    }
    FOR_CHANNELS(c) {
        if (!HAS(format.update, c)) sum[c] = LOAD_REALS(window + ((NEAREST(span) - FIRST(span)) * CHANNELS + c) * LANES);
        STORE_SAMPLES(to + c * LANES, narrow(sum[c]));
    }
}

// A block of columns: the new pixels that it makes, the source pixels that they read, and scratch.
typedef struct {
    __global const int4 *spans;
    __global const real *weights;
    int made, first_read, read;
    __global real *panel;
    __global sample *results;
} Block;

// Makes the block's part of up to LANES rows.
OUT_OF_LINE void across(__global sample *to, const long to_stride, __global const sample *from, const long from_stride,
                        const int rows, const Block block, const Format format) {
    turn_in(block.panel, from, from_stride, rows, block.read * CHANNELS);
    for (int x = 0; x < block.made; x++) {
        const int4 span = block.spans[x];
        __global const real *window = block.panel + (FIRST(span) - block.first_read) * CHANNELS * LANES;
        across_pixel(block.results + x * CHANNELS * LANES, window, span, block.weights, format);
    }
    turn_out(to, to_stride, block.results, rows, block.made * CHANNELS);
}

// ---- Both.

#define END(span) (FIRST(span) + COUNT(span))

// `layout` is (new pixels in a block, rows between the passes, their pitch, whether across is first).
// `places` is the byte offsets of a worker's panel, results and rows, and of the next worker's.
__kernel void resize_rows(SOURCE(src), TARGET(dst), const int2 rows, const Format format, TABLE(x), TABLE(y),
                          __global uchar *scratch, const int4 layout, const int4 places) {
    __global uchar *own = scratch + get_global_id(0) * places.s3;
    __global sample *middle = (__global sample *)(own + places.s2);
    const int pitch = layout.s2, blocks = (WIDTH(dst) + layout.s0 - 1) / layout.s0;

    // Workers share out batches of LANES rows, block by block.
    const int batches = (rows.s1 - rows.s0 + LANES - 1) / LANES;
    const int2 share = share_of((int2)(0, blocks * batches));
    for (int b = share.s0 / batches; b * batches < share.s1; b++) {
        const int top = rows.s0 + max(share.s0 - b * batches, 0) * LANES;
        const int bottom = min(rows.s1, rows.s0 + min(share.s1 - b * batches, batches) * LANES);
        if (top >= bottom) continue;
        const int x = b * layout.s0, made = min(layout.s0, WIDTH(dst) - x), first = FIRST(x_spans[x]);
        const Block block = {x_spans + x, x_weights, made, first, END(x_spans[x + made - 1]) - first,
                             (__global real *)(own + places.s0), (__global sample *)(own + places.s1)};
        if (layout.s3) {
            const Line ring = {middle, pitch, FIRST(y_spans[top]), layout.s1 - 1};
            const int end = END(y_spans[bottom - 1]);
            for (int y = top, ready = ring.origin; y < bottom; y++) {
                for (; ready < END(y_spans[y]); ready += LANES) {
                    across((__global sample *)line_at(ring, ready), pitch, ROW(src, ready) + first * CHANNELS,
                           STRIDE(src), min(LANES, end - ready), block, format);
                }
                down(ROW(dst, y) + x * CHANNELS, ring, y_spans[y], y_weights, format, made);
            }
        } else {
            const int origin = FIRST(y_spans[top]);
            const Line source = {ROW(src, origin) + first * CHANNELS, STRIDE(src), origin, -1};
            for (int y = top; y < bottom; y += LANES) {
                const int count = min(LANES, bottom - y);
                for (int i = 0; i < count; i++) down(middle + i * pitch, source, y_spans[y + i], y_weights, format, block.read);
                across(ROW(dst, y) + x * CHANNELS, STRIDE(dst), middle, pitch, count, block, format);
            }
        }
    }
}

#endif
