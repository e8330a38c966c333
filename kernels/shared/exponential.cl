// This file has the logarithm and the exponential for batches, and what is made from them. It follows batch.cl and
// trigonometry.cl, and is as accurate as the latter. No host rounds as these functions do, so the compiler may fuse
// their products and sums.

#define BITS_OF(x) JOIN(as_, BATCH_OF(long))(x)
#define FROM_BITS(bits) JOIN(as_, BATCH_OF(double))(bits)

// The natural logarithm of 2, in two parts. The first has an exact product with any exponent.
#define LN2_HIGH 0.6931471803691238
#define LN2_LOW 1.9082149292705877e-10

// Adding this to a small number leaves the nearest whole number in the lowest bits.
#define WHOLE_SHIFT 6755399441055744.0

// Does what HORNER does, for an even number of terms. It sums the odd and the even powers apart, so that neither sum
// waits for the other.
#define HORNER_IN_PAIRS(sum, z, terms)                                                   \
    reals sum##_odd = ALL(terms[0]), sum##_even = ALL(terms[1]);                         \
    _Pragma("unroll") for (int i = 2; i < (int)(sizeof(terms) / sizeof(real)); i += 2) { \
        sum##_odd = sum##_odd * (z * z) + terms[i];                                      \
        sum##_even = sum##_even * (z * z) + terms[i + 1];                                \
    }                                                                                    \
    const reals sum = sum##_odd * z + sum##_even

// Returns the natural logarithm. `x` must not be subnormal, and no value that comes from a sample is.
INLINE reals logarithm(const reals x) {
#pragma OPENCL FP_CONTRACT ON
    const real terms[] = {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                          2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};
    // x is split into a power of two and a mantissa between the roots of a half and of two.
    const long root_half = 0x3fe6a09e667f3bcdL;
    const longs raised = (BITS_OF(x) & 0x7fffffffffffffffL) + (0x3ff0000000000000L - root_half);
    const reals exponent = FROM_BITS(((raised >> 52) & 0xfffL) + as_long(WHOLE_SHIFT)) - (WHOLE_SHIFT + 1023.0);
    const reals mantissa = FROM_BITS((raised & 0xfffffffffffffL) + root_half);
    const reals s = (mantissa - 1.0) / (mantissa + 1.0), z = s * s;
    HORNER_IN_PAIRS(sum, z, terms);
    const reals value = exponent * LN2_HIGH + (2.0 * s + (s * z * sum + exponent * LN2_LOW));
    return x > 0.0 ? (x < (real)INFINITY ? value : x) : x == 0.0 ? ALL(-INFINITY) : ALL(NAN);
}

// This holds e to some power, in the form `scale * (1 + rest)`. The scale is a power of two.
typedef struct {
    reals scale, rest;
} Growth;

INLINE Growth growth(const reals unlimited) {
#pragma OPENCL FP_CONTRACT ON
    const real terms[] = {1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
                          1.0 / 5040,       1.0 / 720,       1.0 / 120,      1.0 / 24,      1.0 / 6,      1.0 / 2};
    const reals x = smaller(ALL(700), larger(ALL(-700), unlimited));
    const reals shifted = x * M_LOG2E + WHOLE_SHIFT, doublings = shifted - WHOLE_SHIFT;
    const reals r = x - doublings * LN2_HIGH - doublings * LN2_LOW;
    HORNER_IN_PAIRS(sum, r, terms);
    const Growth parts = {FROM_BITS(((BITS_OF(shifted) + 1023L) & 0x7ffL) << 52), r + r * r * sum};
    return parts;
}

INLINE reals exponential(const reals x) {
    const Growth parts = growth(x);
    return x < -700.0 ? ALL(0) : parts.scale + parts.scale * parts.rest;
}

// Returns `x` to the power `exponent`. `x` must not be negative. The host's `pow` is exact wherever its result fits a
// double, which could put a sample on a rounding tie. The exponents for which that is likely have cases of their own.
INLINE reals raised_to(const reals x, const real exponent) {
    if (exponent == 0) return ALL(1);
    if (exponent == 1) return x;
    if (exponent == 2) return x * x;
    if (exponent == 0.5) return roots(x);
    return exponential(exponent * logarithm(x));
}

INLINE reals hyperbolic_tangent(const reals x) {
    const Growth parts = growth(-2.0 * magnitude(x));
    const reals rest = parts.scale * parts.rest, less_one = rest + (parts.scale - 1.0);
    // Far from zero the result is close to 1, so it is more accurate to compute its distance from 1.
    const reals ratio = (magnitude(x) < 1.0 ? -less_one : 2.0 * (parts.scale + rest)) / (less_one + 2.0);
    const reals size = magnitude(x) < 1.0 ? ratio : 1.0 - ratio;
    return x < 0.0 ? -size : size;
}

// `x` must lie between -1 and 1.
INLINE reals hyperbolic_arctangent(const reals x) {
    const reals excess = 2.0 * magnitude(x) / (1.0 - magnitude(x)), ratio = 1.0 + excess;
    // Adding 1 to a small `excess` has rounded away its last bits. The second term makes up for them.
    const reals size = 0.5 * (logarithm(ratio) + (excess - (ratio - 1.0)) / ratio);
    return x < 0.0 ? -size : size;
}

// Returns the cube root, nearly always correctly rounded. With `is_a_power` it is `pow(x, 1.0 / 3)` instead, whose
// exponent is a little under a third. The hue of a gray in LCHab hangs on such last bits.
INLINE reals cube_root(const reals signed_x, const bool is_a_power) {
#pragma OPENCL FP_CONTRACT ON
    const reals x = magnitude(signed_x);
    // A double's upper half is roughly a linear function of its logarithm, which gives a guess at 1 / root.
    const reals upper = FROM_BITS(((BITS_OF(x) >> 32) & 0x7fffffffL) + as_long(WHOLE_SHIFT)) - WHOLE_SHIFT;
    reals inverse = FROM_BITS((BITS_OF((WHOLE_SHIFT + 0x553ef0ff) - upper * (1.0 / 3)) & 0x7fffffffL) << 32);
    const reals third = x * (1.0 / 3);
    UNROLLED(iteration, 2) inverse = inverse * (4.0 / 3) - (third * inverse) * (inverse * inverse * inverse);
    // With 17 bits, the cube of this root is exact. A binomial series makes up the difference.
    const reals rough = FROM_BITS(BITS_OF(x * inverse * inverse) & ~0xfffffffffL), cube = rough * rough * rough;
    const reals r = (x - cube) / cube;
    reals share = r * (1.0 / 3 + r * (-1.0 / 9 + r * (5.0 / 81 - r * (10.0 / 243))));
    if (is_a_power) share -= (upper - 0x3fef1000) * (1.850371707708594e-17 * M_LN2 / 0x100000);
    const reals root = rough + rough * share;
    return (x > 0.0) & (x < (real)INFINITY) ? (signed_x < 0.0 ? -root : root) : signed_x;
}
