// This file has the GPU schedule's fast paths for convolution, and follows convolve.cl. They apply when the taps
// fill a rectangle and the border repeats the edge pixels. Each work-item makes several pixels while a window
// slides over its inputs in registers, so that one load serves them all.
//
// EXACT_DEPTH, FAST_DEPTH, EXACT_RUN and FAST_RUN are generated from crates/plans/src/ops/convolution/tiles.rs.
// WEIGHTED is defined as 1 if alpha weights any channel.

#if !CPU_SCHEDULE && !CARRY

// A work-item makes DEPTH pixels of a column in `convolve_columns`, and RUN pixels of a row in `convolve_line`. RUN
// is odd, so that the work-items of a group load from different banks of local memory.
#define DEPTH (EXACT ? EXACT_DEPTH : FAST_DEPTH)
#define RUN (EXACT ? EXACT_RUN : FAST_RUN)

// This is like TAPS, but needs no positions, because `weights` fills the box row by row.
#define DENSE_TAPS __global const real *restrict weights, const int4 box, const real4 terms

// Adds `taps` taps to each of `n` neighbouring sums. `load(i, pixel)` fetches input number i, and `weight_of(t)` is
// the weight of tap t. Sum j takes tap t from input t + j. With three sums, for example, tap 0 uses inputs 0 to 2
// and tap 1 uses inputs 1 to 3, so each further tap costs only one load.
#define SLIDE(n, taps, weight_of, load)                                                                \
    real window[n][CHANNELS];                                                                          \
    UNROLLED(j, n - 1) load(j, window[j]);                                                             \
    for (int t = 0; t < (taps); t += n) {                                                              \
        UNROLLED(i, n) if (t + i < (taps)) {                                                           \
            load(t + i + n - 1, window[(i + n - 1) % n]);                                              \
            const real weight = weight_of(t + i);                                                      \
            UNROLLED(j, n) sum_add(&sum[j], format, WEIGHTED ? format.weighted : 0, weight, window[(i + j) % n]); \
        }                                                                                              \
    }

// Computes one pass of a convolution, as `MorphologyPrimitive` does under `MorphologyImage`. It adds the taps
// column by column, whereas the host adds them row by row, so the order is the host's only for a single column of
// taps.
__kernel void convolve_columns(SOURCE(src), TARGET(dst), const int2 rows, const Format format, DENSE_TAPS) {
    const int x = get_global_id(0), y = rows.s0 + DEPTH * (int)get_global_id(1);
    if (x >= WIDTH(dst) || y >= rows.s1) return;
    // Rows below the band's reach are not on the device, so loads stop at `last_row`.
    const int top = y - box.s1, last_row = min(rows.s1 + box.s3 - box.s1 - 1, HEIGHT(src)) - 1;
    Sum sum[DEPTH];
    UNROLLED(j, DEPTH) sum[j] = sum_start(terms.s0);
    for (int u = 0; u < box.s2; u++) {
        const int column = min(max(x - box.s0 + u, 0), WIDTH(src) - 1);
#define WEIGHT_BELOW(v) weights[(v) * box.s2 + u]
#define LOAD_BELOW(v, pixel) load_pixel(ROW(src, min(max(top + (v), 0), last_row)), column, pixel)
        SLIDE(DEPTH, box.s3, WEIGHT_BELOW, LOAD_BELOW)
    }
    UNROLLED(j, DEPTH) if (y + j < rows.s1) {
        real pixel[CHANNELS];
        if (format.update != (1u << CHANNELS) - 1) load_pixel(ROW(src, y + j), x, pixel);
        finish(&sum[j], format, terms, pixel);
        store_pixel(ROW(dst, y + j), x, pixel);
    }
}

// Computes one pass of a convolution (`MorphologyPrimitive`) that has a single row of taps.
//
// A work-item's pixels are neighbours in a row, but global memory is fastest when neighbouring work-items touch
// neighbouring pixels. Both the inputs and the results therefore go through `lines` in local memory, which has a
// line for each row of the group, with a plane for each channel.
__kernel void convolve_line(SOURCE(src), TARGET(dst), const int2 rows, const Format format, DENSE_TAPS,
                            __local real *lines) {
    const int items = get_local_size(0), own = get_local_id(0), first = get_group_id(0) * items * RUN;
    const int y = rows.s0 + (int)get_global_id(1), plane = items * RUN + box.s2 - 1;
    __global const sample *row = ROW(src, min(y, rows.s1 - 1));
    __local real *line = lines + get_local_id(1) * plane * CHANNELS;
    real pixels[RUN][CHANNELS];
#define FETCH(i, pixel) load_pixel(row, min(max(first - box.s0 + (i), 0), WIDTH(src) - 1), pixel)
#define PUT(i, pixel) FOR_CHANNELS(c) line[c * plane + (i)] = (pixel)[c]
#define GET(i, pixel) FOR_CHANNELS(c) (pixel)[c] = line[c * plane + (i)]
    UNROLLED(j, RUN) FETCH(j * items + own, pixels[j]);
    for (int i = RUN * items + own; i < plane; i += items) {
        real pixel[CHANNELS];
        FETCH(i, pixel);
        PUT(i, pixel);
    }
    UNROLLED(j, RUN) PUT(j * items + own, pixels[j]);
    barrier(CLK_LOCAL_MEM_FENCE);

    Sum sum[RUN];
    UNROLLED(j, RUN) sum[j] = sum_start(terms.s0);
#define WEIGHT_BESIDE(u) weights[u]
#define LOAD_BESIDE(u, pixel) GET(own * RUN + (u), pixel)
    SLIDE(RUN, box.s2, WEIGHT_BESIDE, LOAD_BESIDE)
    UNROLLED(j, RUN) {
        if (format.update != (1u << CHANNELS) - 1) LOAD_BESIDE(box.s0 + j, pixels[j]);
        finish(&sum[j], format, terms, pixels[j]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLLED(j, RUN) PUT(own * RUN + j, pixels[j]);
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLLED(j, RUN) if (first + j * items + own < WIDTH(dst) && y < rows.s1) {
        GET(j * items + own, pixels[j]);
        store_pixel(ROW(dst, y), first + j * items + own, pixels[j]);
    }
}

#endif
