// The functions of `-function` on float samples: `Function::at` in src/ops/function.rs.

#if HDRI

#define POLYNOMIAL 0
#define SINUSOID 1
#define ARCSIN 2
#define ARCTAN 3

INLINE reals evaluate(const int kind, __global const real *terms, const int count, const reals value) {
    if (kind == POLYNOMIAL) {
        reals sum = ALL(0);
        _Pragma("nounroll") for (int i = 0; i < count; i++) sum = sum * Q_SCALE * value + terms[i];
        return sum;
    }
    if (kind == SINUSOID) return terms[2] * sine(2.0 * M_PI * (terms[0] * value + terms[1])) + terms[3];
    const reals t = terms[0] * (Q_SCALE * value - terms[1]);
    const reals run = kind == ARCTAN ? ALL(1) : sqrt((1.0 - t) * (1.0 + t));
    const reals curve = terms[2] * slope_angle(t, run) + terms[3];
    if (kind == ARCTAN) return curve;
    return t <= -1.0 ? ALL(terms[4]) : t >= 1.0 ? ALL(terms[5]) : curve;
}

// A row is taken as a run of samples. The function sees `inverted` channels as the range minus them.
__kernel void function(SOURCE(source), TARGET(target), const int2 rows, const int update, const int inverted,
                       const int kind, __global const real *restrict terms, const int count) {
    const int length = WIDTH(source) * CHANNELS;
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
