// This file computes a pixel's intensity, for kernels of several families, such as grayscale.cl and tone/histogram.cl.
// It follows batch.cl. Its Rust side is `Intensity` in crates/plans/src/ops/colour/intensity.rs, from which the Mix_*
// and Transfer_* names, SERIES_TERMS, LEAST_EXPONENT and EXPONENTS are generated.

typedef struct {
    // These are the weights of red, green and blue, the divisor for a sum of squares or its root, and the slope of
    // the transfer curve's straight part.
    real weights[3], divisor, slope;
    // `series` is a Chebyshev series that raises a mantissa to the curve's power. `scales` holds that power of each
    // power of two, from the exponent LEAST_EXPONENT on.
    real series[SERIES_TERMS], scales[EXPONENTS];
} Numbers;

// Declares the arguments that choose an intensity. `formula` is (a Mix_* name that says how the colours are
// combined, a Transfer_* name for the curve that they pass through first).
#define INTENSITY const int2 formula, __global const Numbers *restrict numbers

// Raises `x` to the curve's power, which is 5/12 to encode and 7/5 to decode. Like the host, it splits `x` into a
// mantissa and a power of two, and uses a series for the mantissa. A true power would differ in the last bits.
INLINE reals power(__global const Numbers *numbers, const reals x) {
    const longs bits = JOIN(as_, BATCH_OF(long))(x);
    const reals mantissa = JOIN(as_, BATCH_OF(double))((bits & 0xfffffffffffffL) | (1022L << 52));
    // `x - x` is 0 for a finite x, but turns an infinity into NaN, as the host's series does.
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

// Applies the sRGB transfer curve in either direction: Transfer_Encode goes from linear light to sRGB, and
// Transfer_Decode goes back.
INLINE reals transfer(const int curve, __global const Numbers *numbers, const reals value) {
    const reals x = curve == Transfer_Encode ? Q_SCALE * value : (Q_SCALE * value + 0.055) / 1.055;
    const reals raised = power(numbers, x);
    if (curve == Transfer_Encode) {
        return value <= 0.0031306684425005883 * Q ? numbers->slope * value : Q * (1.055 * raised - 0.055);
    }
    return value <= 0.0404482362771076 * Q ? value / numbers->slope : Q * (x * raised);
}

// Returns the intensities of a batch, as `GetPixelIntensity` computes them.
INLINE reals mix_colours(Colours c, INTENSITY) {
    if (formula.s0 == Mix_First) return c.red;
    if (formula.s1 != Transfer_None) {
        // Each round transfers one colour and rotates the three, so that the curve's code is compiled only once.
        _Pragma("nounroll") for (int i = 0; i < 3; i++) {
            const Colours turned = {c.green, c.blue, transfer(formula.s1, numbers, c.red)};
            c = turned;
        }
    }
    reals value;
    if (formula.s0 == Mix_Weighted) {
        value = numbers->weights[0] * c.red + numbers->weights[1] * c.green + numbers->weights[2] * c.blue;
    } else if (formula.s0 == Mix_Average) {
        value = (c.red + c.green + c.blue) / 3.0;
    } else if (formula.s0 == Mix_Brightness || formula.s0 == Mix_Lightness) {
        value = larger(larger(c.red, c.green), c.blue);
        if (formula.s0 == Mix_Lightness) value = (smaller(smaller(c.red, c.green), c.blue) + value) * 0.5;
    } else {
        value = c.red * c.red + c.green * c.green + c.blue * c.blue;
        value = (formula.s0 == Mix_Root ? sqrt(value) : value) / numbers->divisor;
    }
    return value;
}

// Returns the same for a batch of pixels, rounded to samples.
INLINE samples intensity_of(const Format format, const samples *pixels, INTENSITY) {
    return formula.s0 == Mix_First ? pixels[0] : narrow(mix_colours(colours_of(format, pixels), formula, numbers));
}
