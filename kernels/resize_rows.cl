// Both passes of a resize on the CPU schedule. Follows vector.cl and resize.cl.
//
// A worker walks down a block of columns, and keeps only a few rows between the passes. The vertical
// pass has its vectors along a row. The horizontal pass turns LANES rows on their side, so that a
// vector holds one sample of each: its lanes then share their weights, whatever the channels.
// With alpha, each colour is either weighted or copied: `Resize::blocks` sees to that.

#if CPU_SCHEDULE

#define OUT_OF_LINE static __attribute__((noinline))

// Visits `count` items in steps of `size`, which is no larger. The last step overlaps the one before.
#define FOR_STEPS(i, count, size) \
    for (int i##_next = 0, i = 0; i##_next < (count); i##_next += (size), i = i##_next > (count) - (size) ? (count) - (size) : i##_next)

// Puts the even lanes of `count` vectors before the odd ones, `rounds` times over.
// As a function it would be optimised before its counts are known, and keep a loop.
#define DEAL(vectors, count, rounds)                                                       \
    UNROLLED(round, rounds) {                                                              \
        samples dealt[count];                                                              \
        UNROLLED(d, count / 2) {                                                           \
            dealt[d] = (samples)(vectors[2 * d].even, vectors[2 * d + 1].even);            \
            dealt[d + count / 2] = (samples)(vectors[2 * d].odd, vectors[2 * d + 1].odd);  \
        }                                                                                  \
        UNROLLED(d, count) vectors[d] = dealt[d];                                          \
    }

typedef union {
    samples all;
    sample lane[LANES];
} Lanes;

// A vector for each channel: `Sum` for LANES pixels.
typedef struct {
    reals channel[CHANNELS], coverage;
} Sums;

INLINE Sums no_sums(void) {
    Sums sums;
    FOR_CHANNELS(c) sums.channel[c] = 0;
    sums.coverage = 0;
    return sums;
}

// Weights every colour by alpha.
INLINE void add_weighted(Sums *sums, const Format format, const real weight, const reals *pixels) {
    const reals covered = COVERED(format, weight, pixels[LAST]);
    sums->coverage += covered;
    FOR_CHANNELS(c) sums->channel[c] += (c == LAST ? (reals)weight : covered) * pixels[c];
}

INLINE void divide_by_coverage(Sums *sums, const Format format) {
    const reals scale = reciprocals(format, sums->coverage);
    UNROLLED(c, LAST) sums->channel[c] *= scale;
}

// ---- Down.

// Vectors in one step: enough independent sums to hide the adder's latency.
#define PLAIN_VECTORS 4

// A tall window is more streams than the processor follows by itself.
#if defined(__clang__) && defined(__x86_64__)
#define FETCH_AHEAD(from, vectors) \
    UNROLLED(f, ((vectors) * LANES * SAMPLE_BYTES + 63) / 64) __builtin_prefetch((__global const char *)(from) + 256 + 64 * f)
#else
#define FETCH_AHEAD(from, vectors)
#endif

INLINE void down_plain(__global sample *to, const Line line, const int4 span, __global const real *weights,
                       const int count) {
    FOR_STEPS(i, count, PLAIN_VECTORS * LANES) {
        reals sum[PLAIN_VECTORS];
        UNROLLED(v, PLAIN_VECTORS) sum[v] = 0;
        for (int t = 0; t < COUNT(span); t++) {
            __global const sample *from = line_at(line, FIRST(span) + t) + i;
            const real weight = weights[OFFSET(span) + t];
            FETCH_AHEAD(from, PLAIN_VECTORS);
            UNROLLED(v, PLAIN_VECTORS) sum[v] += weight * widen(LOAD_SAMPLES(from + v * LANES));
        }
        UNROLLED(v, PLAIN_VECTORS) STORE_SAMPLES(to + i + v * LANES, narrow(sum[v]));
    }
}

INLINE void load_planes(__global const sample *from, reals *pixels) {
#if CHANNELS == 4 && SAMPLE_BYTES == 2 && defined(__clang__) && defined(__ENDIAN_LITTLE__)
    // ImageMagick 6's usual pixels. Masks and shifts are far cheaper than shuffles of 16-bit lanes.
    typedef VECTOR_OF(uint) __attribute__((aligned(1))) pairs;
    const pairs early = *(__global const pairs *)from, late = *(__global const pairs *)(from + 2 * LANES);
    const pairs halves[2] = {(pairs)(early.even, late.even), (pairs)(early.odd, late.odd)};
    FOR_CHANNELS(c) pixels[c] = CONVERT(REAL, CONVERT(int, c % 2 ? halves[c / 2] >> 16 : halves[c / 2] & 0xFFFF));
#elif CHANNELS == 2 || CHANNELS == 4
    samples planes[CHANNELS];
    FOR_CHANNELS(c) planes[c] = LOAD_SAMPLES(from + c * LANES);
    DEAL(planes, CHANNELS, CHANNELS / 2)
    FOR_CHANNELS(c) pixels[c] = widen(planes[c]);
#else
    FOR_CHANNELS(c) {
        Lanes plane;
        UNROLLED(l, LANES) plane.lane[l] = from[l * CHANNELS + c];
        pixels[c] = widen(plane.all);
    }
#endif
}

INLINE void down_weighted(__global sample *to, const Line line, const int4 span, __global const real *weights,
                          const Format format, const int count) {
    FOR_STEPS(i, count, CHANNELS * LANES) {
        Sums sums = no_sums();
        for (int t = 0; t < COUNT(span); t++) {
            __global const sample *from = line_at(line, FIRST(span) + t) + i;
            FETCH_AHEAD(from, CHANNELS);
            reals pixels[CHANNELS];
            load_planes(from, pixels);
            add_weighted(&sums, format, weights[OFFSET(span) + t], pixels);
        }
        divide_by_coverage(&sums, format);
        FOR_CHANNELS(c) {
            const Lanes plane = {narrow(sums.channel[c])};
            UNROLLED(l, LANES) to[(long)i + l * CHANNELS + c] = plane.lane[l];
        }
    }
}

// Makes `pixels` of one row from the rows of `line`.
OUT_OF_LINE void down(__global sample *to, const Line line, const int4 span, __global const real *weights,
                      const Format format, const int pixels) {
    const int count = pixels * CHANNELS;
    if (count >= PLAIN_VECTORS * LANES && !format.weighted) {
        down_plain(to, line, span, weights, count);
    } else if (CHANNELS > 1 && pixels >= LANES && format.weighted) {
        down_weighted(to, line, span, weights, format, count);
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

#define TRANSPOSE(square) DEAL(square, LANES, LANES == 8 ? 3 : 4)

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
        TRANSPOSE(square)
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
        TRANSPOSE(square)
        UNROLLED(l, LANES) STORE_SAMPLES(LANE_ROW(to, stride, l, rows) + i, square[l]);
    }
}

// `resize_pixel` for a vector of rows. `window` is the span's first pixel in the panel.
INLINE void across_pixel(__global sample *to, __global const real *window, const int4 span,
                         __global const real *weights, const Format format) {
    Sums sums = no_sums();
    if (CHANNELS == 1 || !format.weighted) {
        for (long t = 0; t < COUNT(span); t++) {
            const real weight = weights[OFFSET(span) + t];
            FOR_CHANNELS(c) sums.channel[c] += weight * LOAD_REALS(window + (t * CHANNELS + c) * LANES);
        }
    } else {
        for (long t = 0; t < COUNT(span); t++) {
            reals pixels[CHANNELS];
            FOR_CHANNELS(c) pixels[c] = LOAD_REALS(window + (t * CHANNELS + c) * LANES);
            add_weighted(&sums, format, weights[OFFSET(span) + t], pixels);
        }
        divide_by_coverage(&sums, format);
    }
    __global const real *nearest = window + (NEAREST(span) - FIRST(span)) * CHANNELS * LANES;
    FOR_CHANNELS(c) {
        if (!HAS(format.update, c)) sums.channel[c] = LOAD_REALS(nearest + c * LANES);
        STORE_SAMPLES(to + c * LANES, narrow(sums.channel[c]));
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
