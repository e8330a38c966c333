// This file has the sums of resize_rows.cl for ImageMagick 6's usual pixels, which are four samples of 16 bits with no
// weighting by alpha. It follows resize.cl, and gives the same samples about twice as soon.
//
// Converting a whole number to a double costs more than the product and the sum that it feeds. Here nothing is converted. A
// pixel is one lane of 64 bits. Masking a sample x of it, and setting the exponent's bits, gives the double 2^52 + x. A fused
// `(2^52 + x) * w - 2^52 * w` is then `x * w` rounded once, which is the host's own product. Green and red are left 16 and 32
// bits up, so their sums are larger by a power of two, which changes no rounding.

#if CPU_SCHEDULE && EXACT && !defined(FUSED) && SAMPLE_BYTES == 2 && CHANNELS == 4 && defined(__clang__) && \
    defined(__ENDIAN_LITTLE__) && (defined(__FMA__) || defined(__aarch64__))
#define PACKED

typedef VECTOR_OF(ulong) packed;
typedef ulong __attribute__((aligned(1))) one_packed;

#define LOAD_PACKED(from) LOAD_VECTOR(ulong, LANES, from)
#define STORE_PACKED(to, pixels) STORE_VECTOR(ulong, LANES, to, pixels)
#define BIAS 0x1p52

// Whether this file serves a format. ImageMagick 6 filters even an opacity that is not in use.
#define IS_PACKED(format) (!(format).weighted && (format).update == (1u << CHANNELS) - 1)

// Gives `others`, but with sample `c` of each pixel from `own`. That is one instruction, unless `others` is a constant.
typedef ushort packed_samples __attribute__((ext_vector_type(CHANNELS * LANES)));
#define PICK(c, i) ((i) + ((i) % CHANNELS == (c) ? CHANNELS * LANES : 0))
#define PICK_8(c, i) PICK(c, i), PICK(c, i + 1), PICK(c, i + 2), PICK(c, i + 3), PICK(c, i + 4), PICK(c, i + 5), PICK(c, i + 6), PICK(c, i + 7)
#define WITH_SAMPLE(others, c, own)                                                                              \
    as_ulong8(__builtin_shufflevector(__builtin_astype(others, packed_samples), __builtin_astype(own, packed_samples), \
                                      PICK_8(c, 0), PICK_8(c, 8), PICK_8(c, 16), PICK_8(c, 24)))

// Returns `sum` plus `weight` times what each lane has beyond BIAS.
INLINE reals add_biased(const reals sum, const packed biased, const real weight) {
    return sum + fma(as_double8(biased), (reals)weight, (reals)(-BIAS * weight));
}

// Does what `narrow` does for a sum that is `shift` bits up. Each sample comes out as many bits up in its lane.
INLINE packed pack_sum(const reals sum, const int shift) {
    const real unit = 1.0 / (1ul << shift);
    const reals raised = fma(sum, (reals)unit, (reals)0.5), low = raised > (reals)0 ? raised : (reals)0;
    return as_ulong8(FLOOR(low < (reals)(Q + 0.5) ? low : (reals)(Q + 0.5)) + BIAS * unit);
}

// Does what `resize_pixel` does, for the LANES pixels that each slot of `line` starts with.
INLINE packed resize_packed(const Line line, const int4 span, __global const real *weights) {
    const volatile ulong hidden_bias = as_ulong(BIAS);
    const packed bias = hidden_bias;
    reals blue = 0, green = 0, red = 0;
    ulong4 seen = 0;
    for (long t = 0; t < COUNT(span); t++) {
        const packed pixels = LOAD_PACKED(line_at(line, FIRST(span) + t));
        const real weight = weights[OFFSET(span) + t];
        blue = add_biased(blue, WITH_SAMPLE(bias, 0, pixels), weight);
        green = add_biased(green, WITH_SAMPLE(bias, 1, pixels), weight);
        red = add_biased(red, WITH_SAMPLE(bias, 2, pixels), weight);
        seen |= pixels.lo | pixels.hi;
    }
    packed made = WITH_SAMPLE(pack_sum(blue, 0) ^ bias, 1, pack_sum(green, 16));
    made = WITH_SAMPLE(made, 2, pack_sum(red, 32));
    // The last sample is an opacity that is not in use, and so is nearly always zero.
    if (any((seen >> 48) != 0)) {
        reals opacity = 0;
        _Pragma("nounroll") for (long t = 0; t < COUNT(span); t++) {
            const packed pixels = LOAD_PACKED(line_at(line, FIRST(span) + t));
            opacity = add_biased(opacity, pixels >> 48 | bias, weights[OFFSET(span) + t]);
        }
        made |= pack_sum(opacity, 0) << 48;
    }
    return made;
}

#endif
