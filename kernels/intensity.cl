// A pixel's intensity: `Intensity` in src/ops/colour/intensity.rs.

#define FORMULA_WEIGHTED 0
#define FORMULA_AVERAGE 1
#define FORMULA_BRIGHTNESS 2
#define FORMULA_LIGHTNESS 3
#define FORMULA_SQUARES 4
#define FORMULA_ROOT 5
#define FORMULA_FIRST 6

#define CURVE_NONE 0
#define CURVE_ENCODE 1
#define CURVE_DECODE 2

#define SERIES_TERMS 9
#define LEAST_EXPONENT (-8)
#define EXPONENTS 138

typedef struct {
    real weights[3], divisor, slope;
    // A Chebyshev series for the curve's power of a mantissa, and that power of each power of two.
    real series[SERIES_TERMS], scales[EXPONENTS];
} Numbers;

#define INTENSITY const int2 formula, __global const Numbers *restrict numbers

INLINE reals power(__global const Numbers *numbers, const reals x) {
    const longs bits = JOIN(as_, BATCH_OF(long))(x);
    const reals mantissa = JOIN(as_, BATCH_OF(double))((bits & 0xfffffffffffffL) | (1022L << 52));
    // x - x makes NaN of an infinity, as the host's series does.
    const reals first = 4.0 * (mantissa + (x - x)) - 3.0;
    reals before = ALL(1), term = first, sum = numbers->series[0] + numbers->series[1] * first;
    _Pragma("unroll") for (int i = 2; i < SERIES_TERMS; i++) {
        const reals next = 2.0 * first * term - before;
        before = term, term = next;
        sum += numbers->series[i] * term;
    }
    const LANES_OF(int) place = {CAST(int, bits >> 52) - (1022 + LEAST_EXPONENT)};
    LANES_OF(REAL) scale;
    FOR_LANES(i) scale.lane[i] = numbers->scales[(uint)place.lane[i] < EXPONENTS ? place.lane[i] : 0];
    return scale.all * sum;
}

// The sRGB transfer curve, either way.
INLINE reals transfer(const int curve, __global const Numbers *numbers, const reals value) {
    const reals x = curve == CURVE_ENCODE ? Q_SCALE * value : (Q_SCALE * value + 0.055) / 1.055;
    const reals raised = power(numbers, x);
    if (curve == CURVE_ENCODE) {
        return value <= 0.0031306684425005883 * Q ? numbers->slope * value : Q * (1.055 * raised - 0.055);
    }
    return value <= 0.0404482362771076 * Q ? value / numbers->slope : Q * (x * raised);
}

INLINE samples intensity_of(const Format format, const samples *pixels, INTENSITY) {
    if (formula.s0 == FORMULA_FIRST) return pixels[0];
    Colours c = colours_of(format, pixels);
    if (formula.s1 != CURVE_NONE) {
        // The colours take turns, so that the curve is compiled once.
        _Pragma("nounroll") for (int i = 0; i < 3; i++) {
            const Colours turned = {c.green, c.blue, transfer(formula.s1, numbers, c.red)};
            c = turned;
        }
    }
    reals value;
    if (formula.s0 == FORMULA_WEIGHTED) {
        value = numbers->weights[0] * c.red + numbers->weights[1] * c.green + numbers->weights[2] * c.blue;
    } else if (formula.s0 == FORMULA_AVERAGE) {
        value = (c.red + c.green + c.blue) / 3.0;
    } else if (formula.s0 == FORMULA_BRIGHTNESS || formula.s0 == FORMULA_LIGHTNESS) {
        value = larger(larger(c.red, c.green), c.blue);
        if (formula.s0 == FORMULA_LIGHTNESS) value = (smaller(smaller(c.red, c.green), c.blue) + value) * 0.5;
    } else {
        value = c.red * c.red + c.green * c.green + c.blue * c.blue;
        value = (formula.s0 == FORMULA_ROOT ? sqrt(value) : value) / numbers->divisor;
    }
    return narrow(value);
}
