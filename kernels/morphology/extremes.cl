// This file finds the least or the greatest sample of each neighbourhood, for `MorphologyImage` and `StatisticImage`.
// It follows planes.cl. The Extreme_* names are generated from crates/plans/src/ops/morphology/extremes.rs, and
// MOST_DIRECT_TAPS from planes.rs beside it.
//
// Planes only ever keep the greatest. Where the least is wanted, the samples are turned upside down first, so that 10
// becomes RANGE - 10, or -10 in floats.

#if HDRI
#define LOWEST (-INFINITY)
#define UPSIDE_DOWN(run) (-(run))
#else
#define LOWEST 0
#define UPSIDE_DOWN(run) ((samples)((samples)RANGE - (run)))
#endif

// Converts a run of samples to cells of plane 0. `conversion` is (the channels whose least is wanted, the bits of
// `half_step` if keys are wanted and otherwise 0).
INLINE cells cells_of(samples run, const int phase, const uint2 conversion) {
    if (conversion.s1) run = keys_of(run, as_float(conversion.s1));
    return lanes_in(conversion.s0, phase) ? UPSIDE_DOWN(run) : run;
}

// Returns the greatest of the cells at the taps. Like the host, it passes over a NaN.
INLINE cells folded(__global const cell *here, TAPS) {
    cells most = (cells)LOWEST;
    _Pragma("unroll 4") for (int t = 0; t < tap_count; t++) {
        const cells run = LOAD_RUN(CELL, here + taps[t]);
        most = run > most ? run : most;
    }
    return most;
}

PAD_KERNEL(uint2)
FOLD_KERNEL

//   extreme           An Extreme_* name.
//   lowest            The channels whose least is wanted. Gradient and Contrast want both, of every channel.
//   opposite          The channels that hold opacity, where the host works on alpha.
//   half_step         As in `conversion` above.
//   includes_pixel    An erosion starts from the pixel itself, rather than from white.
//   counts_changes    The samples that change are events.
//   overlooks_tiny    A sample that changes by less than EPSILON is not an event.
typedef struct {
    uint extreme, lowest, opposite, half_step, includes_pixel, counts_changes, overlooks_tiny;
} Rules;

// For each sample of a run, this holds the extremes of its neighbourhood and the first sample of its window.
typedef struct {
    samples least, most, first;
} Found;

INLINE uint count_lanes(const mask set, const int count) {
    const LANES_OF(SAMPLE_MASK) lanes = {set};
    uint total = 0;
    for (int i = 0; i < BATCH; i++) total += lanes.lane[i] != 0 && i < count;
    return total;
}

// Stores the run at sample i of row y, which starts `phase` samples into a pixel. If changes are counted, it adds the
// number of samples that have changed to `changes`.
INLINE void store_extremes(SOURCE(src), TARGET(dst), const uint2 layout, const Rules rules, const int i, const int y,
                           const int phase, const Found found, uint *changes) {
    const int left = ROW_SAMPLES - i;
    const samples own = load_some(ROW(src, y) + i, left), black = (samples)0, white = (samples)RANGE;
    samples result;
    if (rules.extreme <= Extreme_Dilate) {
        const samples start = rules.includes_pixel ? own : white;
        const samples eroded = found.least < start ? found.least : start;
        const samples dilated = found.most > black ? found.most : black;
        result = rules.extreme == Extreme_Erode ? eroded : dilated;
        if (rules.opposite) result = lanes_in(rules.lowest, phase) ? eroded : dilated;
#if HDRI
        // A float loses bits on its way to alpha and back.
        if (rules.opposite) result = lanes_in(rules.opposite, phase) ? white - (white - result) : result;
#endif
    } else {
        result = rules.extreme == Extreme_Minimum ? found.least : found.most;
        if (rules.extreme == Extreme_Gradient) result -= found.least;
        if (rules.extreme == Extreme_Contrast) {
            const reals sum = widen(found.most) + widen(found.least), tiny = (reals)(1 / EPSILON);
            const reals divided = (sum >= (reals)EPSILON) | (sum <= (reals)(-EPSILON)) ? (real)1 / sum : tiny;
            const reals share = (widen(found.most) - widen(found.least)) * divided;
            result = narrow(share < (reals)0 ? -share : share);
        }
#if HDRI
        // A statistic starts from its window's first sample, and so never gets rid of a NaN there.
        result = found.first != found.first ? found.first : result;
#endif
    }
    if (layout.s1 != 0xffffffff) result = lanes_in(layout.s1, phase) ? result : own;
    store_some(ROW(dst, y) + i, result, left);
    if (rules.counts_changes && *changes < 8) {
#if HDRI
        const mask is_notable = (result - own >= 1e-12f) | (own - result >= 1e-12f);
        *changes += count_lanes(rules.overlooks_tiny ? is_notable : result != own, left);
#else
        *changes += count_lanes(result != own, left);
#endif
    }
}

// Makes the result from planes. For Gradient and Contrast, `planes` have the greatest samples and `others` the least.
// For the other operations, both are the same planes.
__kernel void extremes(FINISH, SURFACE(const cell, others), const Rules rules, __global uint *counters) {
    uint changes = 0;
    FOR_BATCHES(i, y, ROW_SAMPLES, rows) {
        const samples most = folded(ROW(planes, y) + i, taps, tap_count);
        const samples other = rules.extreme >= Extreme_Gradient ? folded(ROW(others, y) + i, taps, tap_count) : most;
        const Found found = {UPSIDE_DOWN(other), most, LOAD_RUN(CELL, ROW(planes, y) + i)};
        store_extremes(PASS(src), PASS(dst), layout, rules, i, y, (uint)i % layout.s0, found, &changes);
    }
    count_events(counters, changes);
}

// Does what `extremes` does for a neighbourhood of only a few taps, which it reads straight from the image. `window` is
// (width, height, columns left of the pixel, rows above it), and each tap is a column and a row within the window.
__kernel void nearby_extremes(SOURCE(src), TARGET(dst), const int2 rows, const uint2 layout, const int4 window,
                              const Border border, __global const int2 *restrict taps, const int tap_count,
                              const Rules rules, __global uint *counters) {
    const int channels = layout.s0, before = window.s2 * channels, after = (window.s0 - 1) * channels - before;
    const int4 padding = (int4)(0, channels, window.s2, window.s3);
    uint changes = 0;
#if CPU_SCHEDULE
    long distances[MOST_DIRECT_TAPS];
    for (int t = 0; t < tap_count; t++) distances[t] = taps[t].s1 * STRIDE(src) + taps[t].s0 * channels;
#define DISTANCE(t) distances[t]
#define FOLD_FOUR_RUNS(beats)                                                          \
    _Pragma("nounroll") for (int t = 0; t < tap_count; t++) {                          \
        UNROLLED(k, 4) {                                                               \
            const samples run = LOAD_RUN(SAMPLE, corner + distances[t] + k * BATCH);     \
            results[k] = run beats results[k] ? run : results[k];                      \
        }                                                                              \
    }
    const bool is_plain = rules.extreme <= Extreme_Dilate && !(rules.opposite & layout.s1);
#else
#define DISTANCE(t) (taps[t].s1 * STRIDE(src) + taps[t].s0 * channels)
#endif
    FOR_BATCHES(i, y, ROW_SAMPLES, rows) {
        Found found = {UPSIDE_DOWN((samples)LOWEST), (samples)LOWEST, (samples)0};
        const bool are_rows_inside = y >= window.s3 && y - window.s3 + window.s1 <= HEIGHT(src);
#if CPU_SCHEDULE
        // Most of an erosion or a dilation goes this way, which does the least for each tap and for each run.
        if (is_plain && (changes >= 8 || !rules.counts_changes) && are_rows_inside && i >= before &&
            i + 4 * BATCH + after <= ROW_SAMPLES) {
            __global const sample *corner = ROW(src, y - window.s3) + i - before;
            UNROLLED(k, SAMPLE_BYTES) {
                READ_SOON(corner + (window.s1 - 1) * STRIDE(src) + READ_AHEAD + k * 64 / SAMPLE_BYTES);
            }
            samples own[4], results[4];
            UNROLLED(k, 4) own[k] = LOAD_RUN(SAMPLE, ROW(src, y) + i + k * BATCH);
            if (rules.extreme == Extreme_Erode) {
                UNROLLED(k, 4) results[k] = rules.includes_pixel ? own[k] : (samples)RANGE;
                FOLD_FOUR_RUNS(<)
            } else {
                UNROLLED(k, 4) results[k] = (samples)0;
                FOLD_FOUR_RUNS(>)
            }
            UNROLLED(k, 4) {
                if (layout.s1 != 0xffffffff) {
                    results[k] = lanes_in(layout.s1, (uint)(i + k * BATCH) % layout.s0) ? results[k] : own[k];
                }
                STORE_RUN(SAMPLE, ROW(dst, y) + i + k * BATCH, results[k]);
            }
            i += 3 * BATCH;
            continue;
        }
#endif
        if (are_rows_inside && i >= before && i + BATCH + after <= ROW_SAMPLES && !(HDRI && rules.half_step)) {
            __global const sample *corner = ROW(src, y - window.s3) + i - before;
            READ_SOON(corner + (window.s1 - 1) * STRIDE(src) + READ_AHEAD);
            found.first = LOAD_RUN(SAMPLE, corner);
            _Pragma("unroll 4") for (int t = 0; t < tap_count; t++) {
                const samples run = LOAD_RUN(SAMPLE, corner + DISTANCE(t));
                found.least = run < found.least ? run : found.least;
                found.most = run > found.most ? run : found.most;
            }
        } else {
            _Pragma("nounroll") for (int t = tap_count - 1; t >= 0; t--) {
                samples run = padded_run(PASS(src), padding, border, i + taps[t].s0 * channels, y + taps[t].s1);
                if (rules.half_step) run = keys_of(run, as_float(rules.half_step));
                found.least = run < found.least ? run : found.least;
                found.most = run > found.most ? run : found.most;
                found.first = run;
            }
        }
        store_extremes(PASS(src), PASS(dst), layout, rules, i, y, (uint)i % layout.s0, found, &changes);
    }
    count_events(counters, changes);
}
