// This file has the sine, cosine and arctangent for batches; the arcsine is made from the last. It follows batch.cl.
// The results are accurate to a few units in the last place of a double, which is far finer than a sample. PoCL's
// own functions work on one lane at a time, and are several times slower.

// Declares `sum` as the value at `z` of the polynomial whose coefficients are in `terms`, highest power first.
#define HORNER(sum, z, terms) \
    reals sum = ALL(terms[0]); \
    _Pragma("unroll") for (int i = 1; i < (int)(sizeof(terms) / sizeof(real)); i++) sum = sum * (z) + terms[i]

// These are the Taylor series of the sine and the cosine, without their leading terms x - x^3 / 6 and 1 - x^2 / 2.
#define ODD_TERMS 2.8114572543455206e-15, -7.647163731819816e-13, 1.6059043836821613e-10, -2.505210838544172e-08, \
                  2.7557319223985893e-06, -0.0001984126984126984, 0.008333333333333333
#define EVEN_TERMS 4.779477332387385e-14, -1.1470745597729725e-11, 2.08767569878681e-09, -2.755731922398589e-07, \
                   2.48015873015873e-05, -0.001388888888888889, 0.041666666666666664

// An angle is reduced by a whole number of quarter turns. To keep that accurate, pi / 2 is split into three parts, of
// which the first two have exact products with any count below 2^20.
#define QUARTER_HIGH 1.5707963267341256
#define QUARTER_MIDDLE 6.077100506303966e-11
#define QUARTER_LOW 2.0222662487959506e-21

// If a lane is too large for that, or is NaN, the whole batch goes to OpenCL's own function.
#define IS_TOO_LARGE(x) ANY(!(magnitude(x) < 1e6))

// Returns the sine, or with `is_cosine` the cosine.
INLINE reals wave(const reals x, const bool is_cosine) {
    const real odd[] = {ODD_TERMS, -1.0 / 6}, even[] = {EVEN_TERMS};
    const reals quarters = FLOOR(x * M_2_PI + 0.5);
    const reals r = x - quarters * QUARTER_HIGH - quarters * QUARTER_MIDDLE - quarters * QUARTER_LOW;
    const reals z = r * r, turned = is_cosine ? quarters + 1.0 : quarters;
    const reals quadrant = turned - 4.0 * FLOOR(turned * 0.25);
    HORNER(s, z, odd);
    HORNER(c, z, even);
    const reals value = (quadrant == 1.0) | (quadrant == 3.0) ? 1.0 - (0.5 * z - z * z * c) : r + r * z * s;
    if (IS_TOO_LARGE(x)) return is_cosine ? cos(x) : sin(x);
    return quadrant >= 2.0 ? -value : value;
}
#define sine(x) wave(x, false)

typedef struct {
    reals sine, cosine;
} Direction;

// Returns the sine and the cosine, nearly always correctly rounded, as the C library's are. Use it where later
// arithmetic cancels most of the result, which makes the last bits show.
INLINE Direction direction(const reals x) {
    const real odd[] = {ODD_TERMS}, even[] = {EVEN_TERMS};
    // The reduced angle is a + b, where a has so few bits that its cube is exact.
    const reals quarters = FLOOR(x * M_2_PI + 0.5), r = x - quarters * QUARTER_HIGH;
    const reals a = FLOOR(r * 0x1p17 + 0.5) * 0x1p-17, z = a * a, cube = z * a;
    const reals b = r - a - quarters * QUARTER_MIDDLE - quarters * QUARTER_LOW;
    HORNER(s, z, odd);
    HORNER(c, z, even);
    // The sine and the cosine of a are each an exact part and a small rest.
    const reals sixth = FLOOR(cube * (0x1p40 / 6)) * 0x1p-40;
    const reals sine_part = a - sixth, sine_rest = cube * z * s - (cube - 6.0 * sixth) * (1.0 / 6);
    const reals cosine_part = 1.0 - 0.5 * z, cosine_rest = z * z * c;
    const reals up = sine_part + sine_rest, across = cosine_part + cosine_rest;
    const reals turn = b - b * b * b * (1.0 / 6), shrink = 0.5 * b * b;
    const reals u = sine_part + (sine_rest + (across * turn - up * shrink));
    const reals v = cosine_part + (cosine_rest - (up * turn + across * shrink));
    const reals quadrant = quarters - 4.0 * FLOOR(quarters * 0.25);
    Direction d = {quadrant == 0.0 ? u : quadrant == 1.0 ? v : quadrant == 2.0 ? -u : -v,
                   quadrant == 0.0 ? v : quadrant == 1.0 ? -u : quadrant == 2.0 ? -v : u};
    if (IS_TOO_LARGE(x)) d.sine = sin(x), d.cosine = cos(x);
    return d;
}

// Returns the arctangent of `rise / run`, where `run` must not be negative. It measures the angle from 0, pi / 4 or
// pi / 2, whichever is nearest, so that the polynomial has to cover only angles up to pi / 8.
INLINE reals slope_angle(const reals rise, const reals run) {
    // This polynomial in t^2 approximates (atan(t) / t - 1) / t^2. It is interpolated at Chebyshev nodes, for t up
    // to tan(pi / 8).
    const real terms[] = {
        -0.01917454357202131, 0.03922974453661222, -0.05085383488842831, 0.05858136251906146,
        -0.06664509989818045, 0.07692183087342026, -0.0909090457366906, 0.11111111015146714,
        -0.1428571428466518, 0.19999999999995513, -0.3333333333333333};
    const reals up = magnitude(rise), low = 0.41421356237309503 * run, high = 2.414213562373095 * run;
    const reals base = up > high ? ALL(M_PI_2) : up > low ? ALL(M_PI_4) : ALL(0);
    const reals t = (up > high ? -run : up > low ? up - run : up) / (up > high ? up : up > low ? up + run : run);
    const reals z = t * t;
    HORNER(sum, z, terms);
    // The last term makes up for the rounding of pi / 4 and pi / 2 to doubles. With it, a steep slope rounds as in the
    // C library.
    const reals angle = base + (t + (t * z * sum + base * 3.8981718325193755e-17));
    return rise < 0.0 ? -angle : angle;
}
