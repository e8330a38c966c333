// This file applies a tone curve to samples that no table covers: floats with fractions. It follows exponential.cl. The
// Form_* and Rounding_* names are generated from crates/plans/src/ops/tone/curve.rs, which also says what each form's
// terms are.

typedef struct {
    real a, b, c, d, e;
} Terms;

// Casts to long as the host's processor does.
INLINE longs truncated(const reals x) {
    const longs cast = CAST(long, magnitude(x) < 0x1p63 ? x : ALL(-0x1p63));
    if (!CASTS_SATURATE) return cast;
    return x != x ? (longs)0 : x >= 0x1p63 ? (longs)LONG_MAX : cast;
}

INLINE reals curve(const int form, const Terms t, const reals p) {
    switch (form) {
    case Form_Line: return (p + t.a) * t.b * t.c + t.d;
    case Form_Power:
    case Form_SignedPower: {
        const reals x = (p + t.a) * t.b, power = raised_to(magnitude(x), t.e);
        if (form == Form_SignedPower) return (x < 0.0 ? t.d * power : power) * t.c;
        return (x < 0.0 ? x : power) * t.c + t.d;
    }
    // For black, both sigmoids cancel to a mere rounding error. That has to be the host's own, so it comes as the term
    // e.
    case Form_Sigmoid: return p == 0.0 ? ALL(t.e) : Q * ((hyperbolic_tangent(t.a * (Q_SCALE * p - t.b)) - t.c) / t.d);
    case Form_InverseSigmoid: {
        const reals x = smaller(ALL(1 - EPSILON), larger(ALL(-1 + EPSILON), t.d * (Q_SCALE * p) + t.c));
        return p == 0.0 ? ALL(t.e) : Q * (t.b + t.a * hyperbolic_arctangent(x));
    }
    case Form_Exponential: return (Q * exponential((t.a * p + t.b) * t.c) + t.d) * t.e;
    case Form_Logarithm: return Q_SCALE * p >= EPSILON ? Q * logarithm(t.a * p + 1.0) / t.b : ALL(0);
    case Form_Sine:
    case Form_Cosine: return Q * (0.5 * wave(t.a * p * t.b, form == Form_Cosine) + 0.5);
    case Form_Quotient: return p / t.a;
    case Form_Magnitude: return magnitude(p + t.a) + 0.0;
    case Form_Square: return p * p + t.a;
    case Form_Modulus: return (p + t.a) - (Q + 1) * FLOOR((p + t.a) / (Q + 1));
    case Form_Least: return smaller(p, ALL(t.a));
    case Form_Greatest: return larger(p, ALL(t.a));
    case Form_Threshold: return p <= t.a ? ALL(0) : ALL(Q);
    case Form_ThresholdBlack: return p <= t.a ? ALL(0) : p;
    case Form_ThresholdWhite: return p > t.a ? ALL(Q) : p;
    default: {
        const longs x = truncated(p), y = truncated(ALL(t.a));
        return CAST(double, form == Form_And ? x & y : form == Form_Or ? x | y : x ^ y);
    }
    }
}

// This mirrors `Treatment` in crates/plans/src/ops/tone/curve.rs. All but the last are sets of channels.
typedef struct {
    int curved, inverted, binned, clipped, rounding;
} Treatment;

// Every channel gets the same curve, so a row is treated as one run of samples. Each set of channels is repeated, so
// that it can be shifted to the channel at which a batch starts. For example, the red of RGB is 0b001001.
__kernel void tone(SOURCE(source), TARGET(target), const int2 rows, const int channels, const Treatment sets,
                   const int form, const Terms terms) {
    const int length = WIDTH(source) * channels, every = (1 << 2 * channels) - 1;
    const bool is_uniform = sets.curved == every && !(sets.inverted | sets.binned) && sets.clipped % every == 0;
    LANES_OF(long) lanes;
    FOR_LANES(i) lanes.lane[i] = 1 << i % channels;
    FOR_BATCHES(x, y, length, rows) {
        const reals old = widen(load_some(ROW(source, y) + x, length - x));
        const int first = is_uniform ? 0 : x % channels;
#define IS_IN(set) ((lanes.all & (long)((set) >> first)) != 0L)
        reals value = old;
        if (!is_uniform) {
            const reals alpha = sets.rounding == Rounding_BothWays ? widen(narrow(Q - old)) : Q - old;
            value = IS_IN(sets.inverted) ? alpha : old;
            value = IS_IN(sets.binned) ? FLOOR(smaller(larger(value, ALL(0)), ALL(Q)) + 0.5) : value;
        }
        value = curve(form, terms, value);
        if (!is_uniform) {
            const reals opacity = Q - (sets.rounding == Rounding_Never ? value : widen(narrow(value)));
            value = IS_IN(sets.curved) ? (IS_IN(sets.inverted) ? opacity : value) : old;
        }
        if (sets.clipped) value = IS_IN(sets.clipped) ? clipped(value, Q) : value;
        store_some(ROW(target, y) + x, narrow(value), length - x);
    }
}
