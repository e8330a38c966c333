// This file computes both passes of a resize on the CPU schedule. It follows vector.cl, resize.cl and resize_packed.cl.
//
// A worker walks down a block of columns, and keeps only a few rows between the passes. In the vertical pass
// ("down"), a vector lies along a row, where all samples have the same weights. The horizontal pass ("across")
// first transposes LANES rows, so that a vector holds the same sample from each of them. Its lanes then share their
// weights too, whatever the number of channels.
//
// With alpha, this code assumes that each colour is either weighted or copied. `Resize::blocks` in
// crates/plans/src/ops/resample/resize/plan.rs chooses it only when that holds.

#if CPU_SCHEDULE

#define OUT_OF_LINE static __attribute__((noinline))

// Visits `count` items with a stride of `size`, which must not exceed `count`. The last group overlaps the one before
// rather than passing the end: 20 items with a stride of 8 start at 0, 8 and 12.
#define FOR_STRIDES(i, count, size) \
    for (int i##_next = 0, i = 0; i##_next < (count); i##_next += (size), i = i##_next > (count) - (size) ? (count) - (size) : i##_next)

// Treats `count` vectors as one sequence and puts its even lanes before its odd ones, `rounds` times over. For
// example, one round turns `a0 b0 a1 b1` into `a0 a1 b0 b1`.
//
// This is a macro because a function would be optimised before its counts are known, and would keep a loop.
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

// This is `Sum` for LANES pixels at once, with a vector for each channel.
typedef struct {
    reals channel[CHANNELS], coverage;
} Sums;

INLINE Sums no_sums(void) {
    Sums sums;
    FOR_CHANNELS(c) sums.channel[c] = 0;
    sums.coverage = 0;
    return sums;
}

// Adds one tap to the sums, and weights every colour by alpha. The callers put back the colours that are copied.
INLINE void add_weighted(Sums *sums, const Format format, const real weight, const reals *pixels) {
    const reals covered = COVERED(format, weight, pixels[LAST]);
    sums->coverage += covered;
    FOR_CHANNELS(c) {
        sums->channel[c] = ADD_PRODUCT(reals, sums->channel[c], c == LAST ? (reals)weight : covered, pixels[c]);
    }
}

INLINE void divide_by_coverage(Sums *sums, const Format format) {
    const reals scale = reciprocals(format, sums->coverage);
    UNROLLED(c, LAST) sums->channel[c] *= scale;
}

// ---- The vertical pass

// This many vectors are made at once, which gives enough independent sums to hide the adder's latency.
#define PLAIN_VECTORS 4

// Each row of a window is a separate stream of reads. A tall window has more of them than the processor can follow
// by itself, so they are prefetched. FETCH_LATER is for rows that are needed later on, and stops at the outer caches.
#if defined(__clang__) && defined(__x86_64__)
#define FETCH_AHEAD(from, vectors) \
    UNROLLED(f, ((vectors) * LANES * SAMPLE_BYTES + 63) / 64) __builtin_prefetch((__global const char *)(from) + 256 + 64 * f)
#define FETCH_LATER(from, vectors) \
    UNROLLED(f, ((vectors) * LANES * SAMPLE_BYTES + 63) / 64) __builtin_prefetch((const void *)((size_t)(from) + 64 * f), 0, 2)
#else
#define FETCH_AHEAD(from, vectors)
#define FETCH_LATER(from, vectors)
#endif

// Fetches part of the `fresh` rows below a window, which the next window is the first to read.
#define FETCH_FRESH(line, span, fresh, i, vectors)                                            \
    for (int r = 1; r <= (fresh); r++) {                                                      \
        FETCH_LATER(line_at(line, FIRST(span) + COUNT(span) - 1) + r * line.stride + (i), vectors); \
    }

INLINE void down_plain(__global sample *to, const Line line, const int4 span, __global const real *weights,
                       const int count, const int fresh) {
    FOR_STRIDES(i, count, PLAIN_VECTORS * LANES) {
        FETCH_FRESH(line, span, fresh, i, PLAIN_VECTORS)
        reals sum[PLAIN_VECTORS];
        UNROLLED(v, PLAIN_VECTORS) sum[v] = 0;
        for (int t = 0; t < COUNT(span); t++) {
            __global const sample *from = line_at(line, FIRST(span) + t) + i;
            const real weight = weights[OFFSET(span) + t];
            FETCH_AHEAD(from, PLAIN_VECTORS);
            UNROLLED(v, PLAIN_VECTORS) {
                sum[v] = ADD_PRODUCT(reals, sum[v], weight, widen(LOAD_SAMPLES(from + v * LANES)));
            }
        }
        UNROLLED(v, PLAIN_VECTORS) STORE_SAMPLES(to + i + v * LANES, narrow(sum[v]));
    }
}

// Loads LANES pixels as one vector for each channel.
INLINE void load_planes(__global const sample *from, reals *pixels) {
#if CHANNELS == 4 && SAMPLE_BYTES == 2 && defined(__clang__) && defined(__ENDIAN_LITTLE__)
    // These are ImageMagick 6's usual pixels. Masks and shifts separate them far more cheaply than shuffles of
    // 16-bit lanes do.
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
                          const Format format, const int count, const int fresh) {
    FOR_STRIDES(i, count, CHANNELS * LANES) {
        FETCH_FRESH(line, span, fresh, i, CHANNELS)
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

// Makes `pixels` pixels of one new row from the rows of `line`. A row that is too short for the vector code is made
// a pixel at a time.
OUT_OF_LINE void down(__global sample *to, const Line line, const int4 span, __global const real *weights,
                      const Format format, const int pixels, const int fresh) {
    const int count = pixels * CHANNELS;
#ifdef PACKED
    if (pixels >= LANES && IS_PACKED(format)) {
        FOR_STRIDES(i, count, CHANNELS * LANES) {
            const Line columns = {line.start + i, line.stride, line.places, line.origin, line.mask};
            FETCH_FRESH(line, span, fresh, i, CHANNELS)
            STORE_PACKED(to + i, resize_packed(columns, span, weights));
        }
        return;
    }
#endif
    if (count >= PLAIN_VECTORS * LANES && !format.weighted) {
        down_plain(to, line, span, weights, count, fresh);
    } else if (CHANNELS > 1 && pixels >= LANES && format.weighted) {
        down_weighted(to, line, span, weights, format, count, fresh);
    } else {
        for (int i = 0; i < count; i += CHANNELS) {
            const Line column = {line.start + i, line.stride, line.places, line.origin, line.mask};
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

// ---- The horizontal pass

#define TRANSPOSE(square) DEAL(square, LANES, LANES == 8 ? 3 : 4)

// Returns the row that a lane works on. If there are fewer than LANES rows, the spare lanes repeat the last one.
// They come to the same result, so it does no harm to store them.
#define LANE_ROW(start, stride, lane, rows) ((start) + ((lane) < (rows) ? (lane) : (rows) - 1) * (stride))

// Transposes rows into `panel`, which gets one vector for each of `count` samples, with a lane for each row.
// `turn_out` does the reverse for the results.
INLINE void turn_in(__global real *panel, __global const sample *from, const long stride, const int rows,
                    const int count) {
    if (count < LANES) {
        _Pragma("nounroll") for (int i = 0; i < count * LANES; i++) panel[i] = LANE_ROW(from, stride, i % LANES, rows)[i / LANES];
        return;
    }
    FOR_STRIDES(i, count, LANES) {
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
    FOR_STRIDES(i, count, LANES) {
        samples square[LANES];
        UNROLLED(l, LANES) square[l] = LOAD_SAMPLES(results + (i + l) * LANES);
        TRANSPOSE(square)
        UNROLLED(l, LANES) STORE_SAMPLES(LANE_ROW(to, stride, l, rows) + i, square[l]);
    }
}

// This describes a block of columns. It makes `made` new pixels, which read `read` source pixels from `first_read`
// on. `panel` and `results` are scratch for the transposed input and output.
typedef struct {
    __global const int4 *spans;
    __global const real *weights;
    __global const int *places;
    int made, first_read, read;
    __global real *panel;
    __global sample *results;
} Block;

// Returns where the panel has the pixel that a span knows by this number.
INLINE __global const real *in_panel(const Block *block, const long number) {
    return block->panel + ((long)block->places[number] - block->first_read) * (CHANNELS * LANES);
}

// Does what `resize_pixel` does, for a vector of rows.
INLINE void across_pixel(__global sample *to, const Block *block, const int4 span, const Format format) {
    __global const real *weights = block->weights;
    Sums sums = no_sums();
    if (CHANNELS == 1 || !format.weighted) {
        for (long t = 0; t < COUNT(span); t++) {
            const real weight = weights[OFFSET(span) + t];
            __global const real *from = in_panel(block, FIRST(span) + t);
            FOR_CHANNELS(c) sums.channel[c] = ADD_PRODUCT(reals, sums.channel[c], weight, LOAD_REALS(from + c * LANES));
        }
    } else {
        for (long t = 0; t < COUNT(span); t++) {
            reals pixels[CHANNELS];
            __global const real *from = in_panel(block, FIRST(span) + t);
            FOR_CHANNELS(c) pixels[c] = LOAD_REALS(from + c * LANES);
            add_weighted(&sums, format, weights[OFFSET(span) + t], pixels);
        }
        divide_by_coverage(&sums, format);
    }
    __global const real *nearest = in_panel(block, NEAREST(span));
    FOR_CHANNELS(c) {
        if (!HAS(format.update, c)) sums.channel[c] = LOAD_REALS(nearest + c * LANES);
        STORE_SAMPLES(to + c * LANES, narrow(sums.channel[c]));
    }
}

#ifdef PACKED

// This is `across` for packed pixels. The panel gets whole pixels, with a lane for each row.
INLINE void across_packed(__global sample *to, const long to_stride, __global const sample *from, const long from_stride,
                          const int rows, const Block *block) {
    __global ulong *panel = (__global ulong *)block->panel;
    for (long x = 0; x < block->read; x++) {
        UNROLLED(l, LANES) panel[x * LANES + l] = ((__global const one_packed *)LANE_ROW(from, from_stride, l, rows))[x];
    }
    const Line line = {(__global const sample *)panel, CHANNELS * LANES, block->places, block->first_read, -1};
    for (long x = 0; x < block->made; x++) {
        const packed made = resize_packed(line, block->spans[x], block->weights);
        UNROLLED(l, LANES) ((__global one_packed *)LANE_ROW(to, to_stride, l, rows))[x] = made[l];
    }
}

#endif

// Resizes the block's part of up to LANES rows horizontally.
OUT_OF_LINE void across(__global sample *to, const long to_stride, __global const sample *from, const long from_stride,
                        const int rows, const Block block, const Format format) {
#ifdef PACKED
    if (IS_PACKED(format)) return across_packed(to, to_stride, from, from_stride, rows, &block);
#endif
    turn_in(block.panel, from, from_stride, rows, block.read * CHANNELS);
    for (long x = 0; x < block.made; x++) across_pixel(block.results + x * CHANNELS * LANES, &block, block.spans[x], format);
    turn_out(to, to_stride, block.results, rows, block.made * CHANNELS);
}

// ---- Both passes together

// The places in the source at which the span for new position `i` starts and ends.
#define START(table, i) table##_places[FIRST(table##_spans[i])]
#define END(table, i) (table##_places[FIRST(table##_spans[i]) + COUNT(table##_spans[i]) - 1] + 1)

// Computes both `HorizontalFilter` and `VerticalFilter` of `ResizeImage`, with the tables `x` and `y`. The rows
// between the passes are rounded to samples, as the host's intermediate image is.
//
// - `layout` is (new pixels across a block, rows kept between the passes, samples from one of those rows to the
//   next, whether the horizontal pass comes first).
// - `places` holds the byte offsets of the panel, the results and those rows within a worker's part of `scratch`,
//   and then the distance to the next worker's part.
__kernel void resize_rows(SOURCE(src), TARGET(dst), const int2 rows, const Format format, TABLE(x), TABLE(y),
                          __global uchar *scratch, const int4 layout, const int4 places) {
    __global uchar *own = scratch + get_global_id(0) * places.s3;
    __global sample *middle = (__global sample *)(own + places.s2);
    const int pitch = layout.s2, blocks = (WIDTH(dst) + layout.s0 - 1) / layout.s0;

    // The rows are taken in batches of LANES. The batches of all blocks are numbered, block after block, and each
    // worker takes an equal range of them.
    const int batches = (rows.s1 - rows.s0 + LANES - 1) / LANES;
    const int2 share = share_of((int2)(0, blocks * batches));
    for (int b = share.s0 / batches; b * batches < share.s1; b++) {
        const int top = rows.s0 + max(share.s0 - b * batches, 0) * LANES;
        const int bottom = min(rows.s1, rows.s0 + min(share.s1 - b * batches, batches) * LANES);
        if (top >= bottom) continue;
        const int x = b * layout.s0, made = min(layout.s0, WIDTH(dst) - x), first = START(x, x);
        const Block block = {x_spans + x, x_weights, x_places, made, first, END(x, x + made - 1) - first,
                             (__global real *)(own + places.s0), (__global sample *)(own + places.s1)};
        if (layout.s3) {
            const Line ring = {middle, pitch, y_places, START(y, top), layout.s1 - 1};
            const int end = END(y, bottom - 1);
            for (int y = top, ready = ring.origin; y < bottom; y++) {
                for (; ready < END(y, y); ready += LANES) {
                    across((__global sample *)line_slot(ring, ready), pitch, ROW(src, ready) + first * CHANNELS,
                           STRIDE(src), min(LANES, end - ready), block, format);
                }
                down(ROW(dst, y) + x * CHANNELS, ring, y_spans[y], y_weights, format, made, 0);
            }
        } else {
            const int origin = START(y, top);
            const Line source = {ROW(src, origin) + first * CHANNELS, STRIDE(src), y_places, origin, -1};
            for (int y = top; y < bottom; y += LANES) {
                const int count = min(LANES, bottom - y);
                for (int i = 0; i < count; i++) {
                    const int fresh = END(y, min(y + i + 1, bottom - 1)) - END(y, y + i);
                    down(middle + i * pitch, source, y_spans[y + i], y_weights, format, block.read, fresh);
                }
                across(ROW(dst, y) + x * CHANNELS, STRIDE(dst), middle, pitch, count, block, format);
            }
        }
    }
}

#endif
