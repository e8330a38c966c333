// This file finds the least or the greatest sample of each neighbourhood, for `MorphologyImage` and `StatisticImage`.
// It follows planes.cl. The Extreme_* names are generated from crates/plans/src/ops/window/extremes.rs.
//
// Planes only ever keep the greatest. Where the least is wanted, the samples are turned upside down first.

#if HDRI
#define LOWEST (-INFINITY)
#define UPSIDE_DOWN(run) (-(run))
#else
#define LOWEST 0
#define UPSIDE_DOWN(run) ((samples)((samples)RANGE - (run)))
#endif

// `conversion` is (the channels whose least is wanted, the bits of `half_step` if keys are wanted and otherwise 0).
INLINE cells cells_of(samples run, const int phase, const uint2 conversion) {
    if (conversion.s1) run = keys_of(run, as_float(conversion.s1));
    return lanes_in(conversion.s0, phase) ? UPSIDE_DOWN(run) : run;
}

// Like the host, this passes over a NaN.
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
//   lowest            The channels whose least is wanted from `planes`.
//   opposite          The channels that hold opacity, where the host works on alpha.
//   includes_pixel    An erosion starts from the pixel itself, rather than from white.
//   counts_changes    The samples that change are events.
typedef struct {
    uint extreme, lowest, opposite, includes_pixel, counts_changes, signed_reciprocal;
} Rules;

INLINE uint count_lanes(const mask set, const int count) {
    const LANES_OF(SAMPLE_MASK) lanes = {set};
    uint total = 0;
    for (int i = 0; i < RUN; i++) total += lanes.lane[i] != 0 && i < count;
    return total;
}

// For Gradient and Contrast, `planes` have the greatest samples and `others` the least.
__kernel void extremes(FINISH, SURFACE(const cell, others), const Rules rules, __global uint *counters) {
    uint changes = 0;
    FOR_RUNS(i, y, ROW_SAMPLES, rows) {
        const int phase = (uint)i % layout.s0, left = ROW_SAMPLES - i;
        const mask is_lowest = lanes_in(rules.lowest, phase);
        const samples most = folded(ROW(planes, y) + i, taps, tap_count), own = load_some(ROW(src, y) + i, left);
        samples result = is_lowest ? UPSIDE_DOWN(most) : most;
        if (rules.extreme <= Extreme_Dilate) {
            const samples start = rules.includes_pixel ? own : (samples)RANGE;
            result = is_lowest ? (result < start ? result : start) : (result > (samples)0 ? result : (samples)0);
            // A float loses bits on its way to alpha and back.
            if (HDRI && rules.opposite) result = lanes_in(rules.opposite, phase) ? (samples)((samples)RANGE - (samples)((samples)RANGE - result)) : result;
        } else {
            if (rules.extreme >= Extreme_Gradient) {
                const samples least = UPSIDE_DOWN(folded(ROW(others, y) + i, taps, tap_count));
                const reals sum = widen(result) + widen(least), span = widen(result) - widen(least);
                const reals tiny = sum < (reals)0 ? (reals)(rules.signed_reciprocal ? -1 / EPSILON : 1 / EPSILON) : (reals)(1 / EPSILON);
                const reals share = span * ((sum >= (reals)EPSILON) | (sum <= (reals)(-EPSILON)) ? (real)1 / sum : tiny);
                result = narrow(rules.extreme == Extreme_Gradient ? span : share < (reals)0 ? -share : share);
            }
#if HDRI
            // A statistic starts from its window's first sample, and so never gets rid of a NaN there.
            const samples first = LOAD_RUN(CELL, ROW(planes, y) + i);
            result = first != first ? first : result;
#endif
        }
        result = lanes_in(layout.s1, phase) ? result : own;
        store_some(ROW(dst, y) + i, result, left);
        if (rules.counts_changes && changes < 8) {
#if HDRI
            // ImageMagick 7 overlooks the tiniest changes.
            const mask is_changed = rules.includes_pixel ? (result - own >= 1e-12f) | (own - result >= 1e-12f) : result != own;
#else
            const mask is_changed = result != own;
#endif
            changes += count_lanes(is_changed, left);
        }
    }
    count_events(counters, changes);
}
