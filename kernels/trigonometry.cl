// This file has the sine and the arctangent for batches; the arcsine is made from the latter. It follows batch.cl.
// The results are accurate to a few units in the last place of a double, which is far finer than a sample. PoCL's
// own functions work on one lane at a time, and are several times slower.

// Declares `sum` as the value at `z` of the polynomial whose coefficients are in `terms`, highest power first.
#define HORNER(sum, z, terms) \
    reals sum = ALL(terms[0]); \
    _Pragma("unroll") for (int i = 1; i < (int)(sizeof(terms) / sizeof(real)); i++) sum = sum * (z) + terms[i]

INLINE reals sine(const reals x) {
    // These are the Taylor series of the sine and the cosine, without their leading terms x and 1 - x^2 / 2.
    const real odd[] = {
        2.8114572543455206e-15, -7.647163731819816e-13, 1.6059043836821613e-10, -2.505210838544172e-08,
        2.7557319223985893e-06, -0.0001984126984126984, 0.008333333333333333, -0.16666666666666666};
    const real even[] = {
        4.779477332387385e-14, -1.1470745597729725e-11, 2.08767569878681e-09, -2.755731922398589e-07,
        2.48015873015873e-05, -0.001388888888888889, 0.041666666666666664};
    // The argument is reduced by a whole number of quarter turns. To keep that accurate, pi / 2 is split into three
    // parts, of which the first two have exact products with any count below 2^20.
    const reals quarters = FLOOR(x * M_2_PI + 0.5);
    const reals r = x - quarters * 1.5707963267341256 - quarters * 6.077100506303966e-11 -
                    quarters * 2.0222662487959506e-21;
    const reals z = r * r, quadrant = quarters - 4.0 * FLOOR(quarters * 0.25);
    HORNER(s, z, odd);
    HORNER(c, z, even);
    const reals value = (quadrant == 1.0) | (quadrant == 3.0) ? 1.0 - (0.5 * z - z * z * c) : r + r * z * s;
    // If a lane is too large for that reduction, or is NaN, the whole batch goes to OpenCL's own function.
    const LANES_OF(REAL) size = {magnitude(x)};
    real total = 0;
    FOR_LANES(i) total += size.lane[i];
    if (total > 1e6 || total != total) return sin(x);
    return quadrant >= 2.0 ? -value : value;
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
    // The last term is what the doubles lack of pi / 4 and pi / 2. With it, a steep slope rounds as in the C library.
    const reals angle = base + (t + (t * z * sum + base * 3.8981718325193755e-17));
    return rise < 0.0 ? -angle : angle;
}
