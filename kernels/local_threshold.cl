// This file mirrors `AdaptiveThresholdImage`. It follows runs.cl. TURNED_ROWS is generated from
// crates/plans/src/ops/window/threshold.rs.
//
// The host keeps one running sum along each row. With fractional samples that sum collects rounding errors, and they
// decide every tie further along. So a row has to be summed in the host's order, and only different rows and channels
// can go side by side. To put those side by side in memory, the band is turned first: each column of it becomes a line.

// Makes line x of `turned` from a column of the image. `corner` is the position of the first line's first pixel.
__kernel void turn_band(SOURCE(src), TARGET(turned), const int2 corner, const Border border) {
    const int2 groups = (int2)(0, (WIDTH(turned) + TURNED_ROWS - 1) / TURNED_ROWS);
    FOR_EACH(x, group, HEIGHT(turned), groups) {
        const int first = group * TURNED_ROWS, column = corner.s0 + x, top = corner.s1 + first;
        const int count = WIDTH(turned) - first < TURNED_ROWS ? WIDTH(turned) - first : TURNED_ROWS;
        __global sample *to = ROW(turned, x) + first * CHANNELS;
        if ((uint)column < (uint)WIDTH(src) && top >= 0 && top + count <= HEIGHT(src) && count == TURNED_ROWS) {
            UNROLLED(i, TURNED_ROWS) FOR_CHANNELS(c) to[i * CHANNELS + c] = ROW(src, top + i)[column * CHANNELS + c];
            continue;
        }
        _Pragma("nounroll") for (int i = 0; i < count; i++) {
            real pixel[CHANNELS];
            load_virtual(PASS(src), border, column, top + i, pixel);
            FOR_CHANNELS(c) to[i * CHANNELS + c] = (sample)pixel[c];
        }
    }
}

#define TURNED(line, row) widen(LOAD_RUN(SAMPLE, ROW(turned, line) + first + (row) * CHANNELS))

// `window` is (width, height, columns left of the pixel, rows above it). Each lane of a run is one channel of one row.
__kernel void threshold_rows(SOURCE(turned), TARGET(dst), const int2 rows, const Format format, const int4 window,
                             const real bias) {
    const int width = window.s0, height = window.s1, lanes = (rows.s1 - rows.s0) * CHANNELS;
    const real area = (real)width * height;
#if CPU_SCHEDULE
    const int2 runs = share_of((int2)(0, (lanes + RUN - 1) / RUN));
#else
    const int2 runs = (int2)(get_global_id(0), get_global_id(0) + (get_global_id(0) < lanes));
#endif
    for (int first = runs.s0 * RUN; first < runs.s1 * RUN; first += RUN) {
        const int count = lanes - first < RUN ? lanes - first : RUN;
        long places[RUN];
        uint update = 0;
        for (int i = 0; i < RUN; i++) {
            // Lanes past the band's end write to the last lane's place, and before it does.
            const int lane = first + (i < count ? i : count - 1);
            places[i] = dst_view.s0 + (rows.s0 + lane / CHANNELS) * STRIDE(dst) + lane % CHANNELS;
            update |= (uint)HAS(format.update, lane % CHANNELS) << i;
        }
        // `leaving` is the sum of the column that the next step takes out.
        reals sum = (reals)0, leaving = (reals)0;
        _Pragma("nounroll") for (int v = 0; v < height; v++) {
            _Pragma("nounroll") for (int u = 0; u < width; u++) sum += TURNED(u, v);
            leaving += TURNED(width - 1, v);
        }
        for (int x = 0; x < WIDTH(dst); x++) {
            sum -= leaving;
            leaving = (reals)0;
            _Pragma("unroll 8") for (int v = 0; v < height; v++) {
                leaving += TURNED(x, v);
                sum += TURNED(x + width - 1, v);
            }
            const samples own = LOAD_RUN(SAMPLE, ROW(turned, x + window.s2) + first + window.s3 * CHANNELS);
            const samples level = AS_RUN_OF(SAMPLE_MASK, widen(own) <= sum / area + bias) ? (samples)0 : (samples)RANGE;
            const LANES_OF(SAMPLE) results = {lanes_in(update, 0) ? level : own};
            UNROLLED(i, RUN) dst_data[places[RUN - 1 - i] + x * CHANNELS] = results.lane[RUN - 1 - i];
        }
    }
}
