// This file has the mean, the root mean square and the standard deviation of `StatisticImage`. It follows planes.cl.
// The Moment_* names are generated from crates/plans/src/ops/morphology/sums.rs.

// ImageMagick 6 sums keys, which have 16 bits even where samples have 8.
#define KEY_SCALE ((real)(65535 / RANGE))

// Converts a run of samples to cells of plane 0. `conversion` is (whether to square, whether to take keys, the bits of
// `half_step`, unused).
INLINE cells cells_of(const samples run, const int phase, const uint4 conversion) {
    const reals value = conversion.s1 ? KEY_SCALE * widen(keys_of(run, as_float(conversion.s2))) : widen(run);
    return conversion.s0 ? value * value : value;
}

INLINE cells folded(__global const cell *here, TAPS) {
    cells sum = (cells)0;
    _Pragma("unroll 4") for (int t = 0; t < tap_count; t++) sum += LOAD_RUN(CELL, here + taps[t]);
    return sum;
}

PAD_KERNEL(uint4)
FOLD_KERNEL

// Makes the result from planes of sums. For a deviation, `planes` have the squares and `others` the samples. `choices`
// is (a Moment_* name, whether the cells are keys, the window's area, unused).
__kernel void moments(FINISH, SURFACE(const cell, others), const int4 choices) {
    const real area = choices.s2;
    FOR_BATCHES(i, y, ROW_SAMPLES, rows) {
        reals value = folded(ROW(planes, y) + i, taps, tap_count) / area;
        if (choices.s0 == Moment_StandardDeviation) {
            const reals sum = folded(ROW(others, y) + i, taps, tap_count), mean = sum / area;
            value -= choices.s1 ? mean * mean : mean * sum / area;
        }
        if (choices.s0 != Moment_Mean) value = sqrt(value);
        // Where the cells are keys, so is the result, and it is truncated rather than rounded.
        if (choices.s1) value = CAST(REAL, CAST(int, value > (reals)0 ? value : (reals)0)) / KEY_SCALE;
        store_results(PASS(src), PASS(dst), layout, i, y, narrow(value));
    }
}
