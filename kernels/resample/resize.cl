// This file computes one pass of a resize, a pixel at a time. It serves the GPU schedule, and defines the
// arithmetic that resize_rows.cl follows on the CPU schedule. Alpha_Opacity is generated from
// crates/plans/src/image.rs.

// Declares the arguments for a `Table` from crates/plans/src/ops/resample/resize/axis.rs, which has a span for each new
// position along one axis. The new pixel is the weighted sum of COUNT source pixels from FIRST on, and their weights
// start at index OFFSET. Channels that are not updated are copied from the source pixel NEAREST.
//
// The source may stand for an enlargement of itself, in which pixels are repeated. Spans count the pixels of that
// enlargement, and `places` says where in the source each is: 0 0 1 2 2 3, for example, or else just 0 1 2 3.
#define TABLE(name)                                                                          \
    __global const int4 *restrict name##_spans, __global const real *restrict name##_weights, \
        __global const int *restrict name##_places
#define FIRST(span) ((span).s0)
#define COUNT(span) ((span).s1)
#define OFFSET(span) ((span).s2)
#define NEAREST(span) ((span).s3)

// Returns a weight times a pixel's alpha. In a resize, the host applies Q_SCALE to the weight and not to the alpha,
// so the product rounds differently from the one in `sum_add`.
#define COVERED(format, weight, last) ((weight) * Q_SCALE * ((format).alpha == Alpha_Opacity ? Q - (last) : (last)))

// A line is a sequence of rows or pixels that lie `stride` samples apart. The one at place `i` is in slot
// `(i - origin) & mask`. A mask of -1 gives a plain sequence, and a mask of 7, for example, gives a ring of eight
// slots.
typedef struct {
    __global const sample *start;
    long stride;
    __global const int *places;
    int origin, mask;
} Line;

INLINE __global const sample *line_slot(const Line line, const int place) {
    return line.start + ((place - line.origin) & line.mask) * line.stride;
}

// Returns the row or pixel that a span knows by this number.
INLINE __global const sample *line_at(const Line line, const int number) {
    return line_slot(line, line.places[number]);
}

INLINE Sum sum_span(const Line line, const int4 span, __global const real *weights, const Format format,
                    const uint weighted) {
    Sum sum = sum_start(0);
#if !CPU_SCHEDULE
#pragma unroll 4
#endif
    for (int t = 0; t < COUNT(span); t++) {
        real pixel[CHANNELS];
        load_pixel(line_at(line, FIRST(span) + t), 0, pixel);
        const real weight = weights[OFFSET(span) + t];
        const real covered = weighted ? COVERED(format, weight, pixel[LAST]) : 0;
        sum.coverage += covered;
        FOR_CHANNELS(c) {
            const real factor = c != LAST && HAS(weighted, c) ? covered : weight;
            sum.channel[c] = ADD_PRODUCT(real, sum.channel[c], factor, pixel[c]);
        }
    }
    return sum;
}

INLINE void resize_pixel(__global sample *to, const Line line, const int4 span, __global const real *weights,
                         const Format format) {
    Sum sum;
    if (format.weighted) {
        sum = sum_span(line, span, weights, format, format.weighted);
        const real scale = reciprocal(format, sum.coverage);
        FOR_CHANNELS(c) sum.channel[c] *= HAS(format.weighted, c) ? scale : 1;
    } else {
        sum = sum_span(line, span, weights, format, 0);
    }
    if (format.update != (1u << CHANNELS) - 1) {
        real nearest[CHANNELS];
        load_pixel(line_at(line, NEAREST(span)), 0, nearest);
        FOR_CHANNELS(c) sum.channel[c] = HAS(format.update, c) ? sum.channel[c] : nearest[c];
    }
    store_pixel(to, 0, sum.channel);
}

// Resizes along one axis, as `HorizontalFilter` does under `ResizeImage`, or as `VerticalFilter` does if `vertical`
// is set. `axis` is the table for that direction.
__kernel void resize_pass(SOURCE(src), TARGET(dst), const int2 rows, const Format format, TABLE(axis),
                          const int vertical) {
    FOR_EACH(x, y, WIDTH(dst), rows) {
        const int4 span = axis_spans[vertical ? y : x];
        const int first = axis_places[FIRST(span)], column = vertical ? x : first, row = vertical ? first : y;
        const Line line = {ROW(src, row) + column * CHANNELS, vertical ? STRIDE(src) : CHANNELS, axis_places, first, -1};
        resize_pixel(ROW(dst, y) + x * CHANNELS, line, span, axis_weights, format);
    }
}
