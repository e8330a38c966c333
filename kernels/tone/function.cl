// This file applies the functions of `-function` to float samples; integer samples go through a table and lookup.cl
// instead. It follows batch.cl and trigonometry.cl. The Curve_* names are generated from
// crates/plans/src/ops/tone/function.rs.

#if HDRI

// Returns the function of a batch of samples, on a scale where white is 1. It matches `Function::at` in
// crates/plans/src/ops/tone/function.rs. What `terms` holds depends on the kind:
//
//   Polynomial   the `count` coefficients, highest power first
//   Sinusoid     frequency / Q, phase in turns, amplitude, bias
//   Arcsin       2 / width, centre, range / pi, bias, the result for t <= -1, the result for t >= 1
//   Arctan       pi * slope, centre, range / pi, bias
INLINE reals evaluate(const int kind, __global const real *terms, const int count, const reals value) {
    if (kind == Curve_Polynomial) {
        reals sum = ALL(0);
        _Pragma("nounroll") for (int i = 0; i < count; i++) sum = sum * Q_SCALE * value + terms[i];
        return sum;
    }
    if (kind == Curve_Sinusoid) return terms[2] * sine(2.0 * M_PI * (terms[0] * value + terms[1])) + terms[3];
    const reals t = terms[0] * (Q_SCALE * value - terms[1]);
    // The arcsine of t is the arctangent of t / sqrt(1 - t * t), so one routine serves both curves.
    const reals run = kind == Curve_Arctan ? ALL(1) : sqrt((1.0 - t) * (1.0 + t));
    const reals curve = terms[2] * slope_angle(t, run) + terms[3];
    if (kind == Curve_Arctan) return curve;
    return t <= -1.0 ? ALL(terms[4]) : t >= 1.0 ? ALL(terms[5]) : curve;
}

// Applies a function to each updated sample, as `ApplyFunction` does under `FunctionImage`. All channels get the
// same function, so a row is treated as one run of samples.
//
// `kind`, `terms` and `count` are as for `evaluate`. `inverted` is the set of channels that hold opacity: the
// function sees the range minus such a sample, and its result is inverted again.
__kernel void function(SOURCE(source), TARGET(target), const int2 rows, const Format format, const int inverted,
                       const int kind, __global const real *restrict terms, const int count) {
    const int length = WIDTH(source) * CHANNELS, update = format.update;
    LANES_OF(int) lanes;
    FOR_LANES(i) lanes.lane[i] = i;
    FOR_BATCHES(x, y, length, rows) {
        const ints channel = (ints)1 << ((x + lanes.all) % CHANNELS);
        const samples old = load_some(ROW(source, y) + x, length - x);
        const samples seen = (channel & inverted) != 0 ? (float)RANGE - old : old;
        const samples made = narrow(Q * evaluate(kind, terms, count, widen(seen)));
        const samples stored = (channel & inverted) != 0 ? (float)RANGE - made : made;
        store_some(ROW(target, y) + x, (channel & update) != 0 ? stored : old, length - x);
    }
}

#endif
