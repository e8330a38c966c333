// The GPU schedule's fast paths, for a full rectangle of taps with the edge pixels as the border.
// Follows convolve.cl. Each work-item makes several pixels while a window slides over its inputs
// in registers, so that one load serves them all.

#if !CPU_SCHEDULE && !CARRY

// Pixels for each work-item, as in tiles.rs. RUN is odd, so that a group's loads miss each other's banks.
#define DEPTH (EXACT ? 4 : 8)
#define RUN (EXACT ? 3 : 7)

#define DENSE_TAPS __global const real *restrict weights, const int4 box, const real4 terms

// Adds `taps` taps to each of `n` sums, for which `load(i, pixel)` gives input number i.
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

// Adds column by column, which is the host's order only if there is one.
__kernel void convolve_columns(SOURCE(src), TARGET(dst), const int2 rows, const Format format, DENSE_TAPS) {
    const int x = get_global_id(0), y = rows.s0 + DEPTH * (int)get_global_id(1);
    if (x >= WIDTH(dst) || y >= rows.s1) return;
    // Rows below the band's reach are not on the device.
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

// For a single row of taps. A work-item's pixels are neighbours, so they come and go through local
// memory: a line for each row of the group, with a plane for each channel.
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
