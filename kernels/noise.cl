// Noise from a counter-based generator. Follows vector.cl.
//
// Only the distribution has to match the host's, so the arithmetic is float. The same functions
// serve one sample on the GPU schedule, and a vector of them on the CPU's.

#if CPU_SCHEDULE
#define MANY(type) VECTOR_OF(type)
#define TO_FLOATS(values) CONVERT(float, values)
#else
#define MANY(type) type
#define TO_FLOATS(values) ((float)(values))
#endif
#define AS(type, values) JOIN(as_, MANY(type))(values)
typedef MANY(float) floats;
typedef MANY(uint) uints;
typedef MANY(int) ints;

// `Distribution` in src/ops/noise.rs.
#define UNIFORM 1
#define GAUSSIAN 2
#define MULTIPLICATIVE 3
#define IMPULSE 4
#define LAPLACIAN 5
#define POISSON 6

typedef struct {
    uints a, b;
} Bits;

#define MIX(by) bits.a += bits.b, bits.b = (bits.b << (by) | bits.b >> (32 - (by))) ^ bits.a

// Threefry-2x32 with 20 rounds (Salmon et al., 2011). The counter is the sample's place in its row,
// and the row's number below the number of the draw: rows need only 24 bits.
INLINE Bits draw(const uint2 key, const uints place, const uint row, const uint number) {
    const uint keys[3] = {key.s0, key.s1, key.s0 ^ key.s1 ^ 0x1BD11BDAu};
    Bits bits = {place + keys[0], (uints)((row | number << 24) + keys[1])};
#pragma unroll
    for (uint i = 1; i <= 5; i++) {
        if (i % 2) {
            MIX(13), MIX(15), MIX(26), MIX(6);
        } else {
            MIX(17), MIX(29), MIX(16), MIX(24);
        }
        bits.a += keys[i % 3], bits.b += keys[(i + 1) % 3] + i;
    }
    return bits;
}

// Uniform between 0 and 1, and never 0. The top bit is left for a sign.
INLINE floats unit(const uints bits) {
    return (TO_FLOATS(AS(int, bits & 0x7FFFFFFFu)) + 0.5f) * 0x1p-31f;
}

INLINE floats with_sign(const floats values, const uints bits) {
    return AS(float, AS(uint, values) ^ (bits & 0x80000000u));
}

// For a normal, positive `x`, to about 1e-7. PoCL's own log and cos take longer than the generator.
INLINE floats logarithm(const floats x) {
    // x is m times two to the exponent, with m within a factor of root two from 1.
    const ints exponent = (AS(int, x) - 0x3F3504F3) >> 23;
    const floats m = AS(float, AS(int, x) - exponent * (1 << 23));
    const floats t = (m - 1) / (m + 1), s = t * t;
    return TO_FLOATS(exponent) * M_LN2_F + t * (2 + s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7))));
}

// The Box-Muller transform over a quarter of the circle, with the sine by its series.
INLINE floats normal(const Bits bits) {
    const floats angle = M_PI_2_F * unit(bits.b), s = angle * angle;
    const floats late = 1.0f / 120 - s * (1.0f / 5040 - s * (1.0f / 362880 - s * (1.0f / 39916800)));
    return with_sign(sqrt(-2 * logarithm(unit(bits.a))) * angle * (1 - s * (1.0f / 6 - s * late)), bits.b);
}

INLINE bool any_of(const ints mask) {
#if CPU_SCHEDULE && LANES == 16
    const long4 folded = as_long4(mask.lo | mask.hi);
#elif CPU_SCHEDULE
    const long4 folded = as_long4(mask);
#else
    const long4 folded = mask;
#endif
    const long2 pair = folded.lo | folded.hi;
    return (pair.s0 | pair.s1) != 0;
}

// The host multiplies uniform numbers until they fall below exp(-mean). A double reaches 0 after
// about this many, so larger means count as this one.
#define LARGEST_MEAN 745.0f
// Poisson counts add up, so a large mean is drawn in pieces whose probabilities fit a float.
#define PIECE 32.0f

INLINE floats poisson(const floats mean, const uint2 key, const uints place, const uint row, Bits bits) {
    floats left = mean > 0 ? (mean < LARGEST_MEAN ? mean : (floats)LARGEST_MEAN) : (floats)0, count = 0;
    for (uint number = 1;; number++) {
        const floats piece = left < PIECE ? left : (floats)PIECE, wanted = unit(bits.a);
        // Inverts the distribution, and stops where its sum no longer grows.
        floats chance = exp(-piece), below = 0;
        for (float k = 1;; k++) {
            const floats sum = below + chance;
            const ints more = (sum < wanted) & (sum > below);
            if (!any_of(more)) break;
            count += more ? (floats)1 : (floats)0;
            below = sum;
            chance = (more ? chance : (floats)0) * (piece * (1 / k));
        }
        left -= piece;
        if (!any_of(left > 0)) return count;
        bits = draw(key, place, row, number);
    }
}

// `terms` are from `Noise::terms`.
INLINE floats add_noise(const floats value, const int distribution, const float2 terms, const uint2 key,
                        const uints place, const uint row) {
    const Bits bits = draw(key, place, row, 0);
    const floats u = unit(bits.a);
    switch (distribution) {
    case UNIFORM:
        return value + terms.s0 * (u - 0.5f);
    case GAUSSIAN:
    case MULTIPLICATIVE: {
        // The host's two normal terms add up to one. The first has the root of the sample.
        const floats additive = value < 0 ? (floats)NAN : sqrt(value * terms.s0 + terms.s1);
        return value + (distribution == GAUSSIAN ? additive : value * terms.s0) * normal(bits);
    }
    case IMPULSE:
        return u < terms.s0 ? (floats)0 : 1 - u < terms.s0 ? (floats)RANGE : value;
    case LAPLACIAN:
        return value + terms.s1 + with_sign(terms.s0 * logarithm(u), bits.a);
    case POISSON:
        return terms.s1 * poisson(terms.s0 * value, key, place, row, bits);
    default:
        return terms.s0 * u;
    }
}

// With `gray`, the first two samples of a pixel repeat the third.
__kernel void noise(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const uint2 key,
                    const int distribution, const float2 terms, const int gray) {
#if CPU_SCHEDULE
    const int count = WIDTH(dst) * CHANNELS;
    const int2 share = share_of(rows);
    union { uints all; uint lane[LANES]; } lanes;
    _Pragma("unroll") for (int l = 0; l < LANES; l++) lanes.lane[l] = l;
    for (int y = share.s0; y < share.s1; y++) {
        __global const sample *from = ROW(src, y);
        __global sample *to = ROW(dst, y);
        for (int i = 0; i < count; i += LANES) {
            samples values;
            if (i + LANES <= count) {
                values = LOAD_SAMPLES(from + i);
            } else {
                union { samples all; sample lane[LANES]; } rest = {(samples)0};
                _Pragma("nounroll") for (int l = 0; i + l < count; l++) rest.lane[l] = from[i + l];
                values = rest.all;
            }
            const floats noisy = add_noise(TO_FLOATS(values), distribution, terms, key, lanes.all + (uint)i, y);
            store_some(to + i, narrow(CONVERT(REAL, noisy)), count - i);
        }
        _Pragma("nounroll") for (int c = LAST; c >= 0; c--) {
            const bool repeats = CHANNELS >= 3 && gray && c < 2;
            if (HAS(format.update, c) && !repeats) continue;
            __global const sample *kept = repeats ? to + 2 : from + c;
            _Pragma("nounroll") for (int i = 0; i < count; i += CHANNELS) to[i + c] = kept[i];
        }
    }
#else
    FOR_EACH(x, y, WIDTH(dst), rows) {
        real pixel[CHANNELS];
        load_pixel(ROW(src, y), x, pixel);
        // One copy of the generator serves every channel, and the pixel still stays in registers.
        _Pragma("nounroll") for (int turn = gray ? 2 : 0; turn < CHANNELS; turn++) {
            if (!HAS(format.update, turn)) continue;
            real value = 0;
            FOR_CHANNELS(c) value = c == turn ? pixel[c] : value;
            value = add_noise((float)value, distribution, terms, key, x * CHANNELS + turn, y);
            FOR_CHANNELS(c) pixel[c] = c == turn ? value : pixel[c];
        }
#if CHANNELS >= 3
        if (gray) pixel[0] = pixel[1] = pixel[2];
#endif
        store_pixel(ROW(dst, y), x, pixel);
    }
#endif
}
