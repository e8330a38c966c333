// This file adds noise to an image. It follows vector.cl. The Distribution_* names are generated from
// crates/plans/src/ops/noise/add.rs.
//
// The random numbers come from a counter-based generator, so a sample's noise depends only on the seed and on the
// sample's place, however the work is split. Only the distribution has to match the host's, not the pixels, so the
// arithmetic is in float. The same functions serve one sample on the GPU schedule, and a vector of samples on the
// CPU schedule.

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

typedef struct {
    uints a, b;
} Bits;

#define MIX(by) bits.a += bits.b, bits.b = (bits.b << (by) | bits.b >> (32 - (by))) ^ bits.a

// Returns 64 random bits for each sample, from Threefry-2x32 with 20 rounds (Salmon et al., 2011).
//
// The first word of the counter is the sample's place in its row. A row's number needs only 24 bits, so the second
// word holds it in its low bits, and holds `number` above it, which tells apart several draws for one sample.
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

// Returns a uniform number between 0 and 1 that is never 0. It does not use the top bit, which is left for
// `with_sign`.
INLINE floats unit(const uints bits) {
    return (TO_FLOATS(AS(int, bits & 0x7FFFFFFFu)) + 0.5f) * 0x1p-31f;
}

INLINE floats with_sign(const floats values, const uints bits) {
    return AS(float, AS(uint, values) ^ (bits & 0x80000000u));
}

// Returns the natural logarithm of a positive, normal float, to about 1e-7. This function and `normal` use their
// own series because PoCL's `log` and `cos` take longer than the generator does.
INLINE floats logarithm(const floats x) {
    // This splits x into m * 2^exponent, where m is within a factor of sqrt(2) of 1.
    const ints exponent = (AS(int, x) - 0x3F3504F3) >> 23;
    const floats m = AS(float, AS(int, x) - exponent * (1 << 23));
    const floats t = (m - 1) / (m + 1), s = t * t;
    return TO_FLOATS(exponent) * M_LN2_F + t * (2 + s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7))));
}

// Returns a standard normal number by the Box-Muller transform. The angle covers only a quarter of the circle,
// where a short series gives the sine, and a spare bit supplies the sign.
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

// The host draws a Poisson count by multiplying uniform numbers until the product falls below exp(-mean). A double
// reaches 0 after about this many of them, so any larger mean acts like this one.
#define LARGEST_MEAN 745.0f
// The sum of Poisson counts is a Poisson count, so a large mean is drawn in pieces whose probabilities fit in a
// float. For example, a mean of 70 is drawn as 32 + 32 + 6.
#define PIECE 32.0f

INLINE floats poisson(const floats mean, const uint2 key, const uints place, const uint row, Bits bits) {
    floats left = mean > 0 ? (mean < LARGEST_MEAN ? mean : (floats)LARGEST_MEAN) : (floats)0, count = 0;
    for (uint number = 1;; number++) {
        const floats piece = left < PIECE ? left : (floats)PIECE, wanted = unit(bits.a);
        // This inverts the distribution: it adds the chances of 0, 1, 2 and so on until they reach `wanted`. It
        // also stops once the sum no longer grows, as rounding may leave it short.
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

// Returns `value` with noise added. `terms` holds the distribution's two constants, from `Noise::terms` in
// crates/plans/src/ops/noise/add.rs.
INLINE floats add_noise(const floats value, const int distribution, const float2 terms, const uint2 key,
                        const uints place, const uint row) {
    const Bits bits = draw(key, place, row, 0);
    const floats u = unit(bits.a);
    switch (distribution) {
    case Distribution_Uniform:
        return value + terms.s0 * (u - 0.5f);
    case Distribution_Gaussian:
    case Distribution_Multiplicative: {
        // The host's Gaussian noise has two normal terms, the first of which is scaled by the square root of the
        // sample, and so is NaN for a negative one. Their sum is a single normal term whose variance is the sum of
        // theirs.
        const floats additive = value < 0 ? (floats)NAN : sqrt(value * terms.s0 + terms.s1);
        return value + (distribution == Distribution_Gaussian ? additive : value * terms.s0) * normal(bits);
    }
    case Distribution_Impulse:
        return u < terms.s0 ? (floats)0 : 1 - u < terms.s0 ? (floats)RANGE : value;
    case Distribution_Laplacian:
        return value + terms.s1 + with_sign(terms.s0 * logarithm(u), bits.a);
    case Distribution_Poisson:
        return terms.s1 * poisson(terms.s0 * value, key, place, row, bits);
    default:
        return terms.s0 * u;
    }
}

// Adds noise to each updated sample, with the distributions of `GenerateDifferentialNoise` under `AddNoiseImage`.
// `key` is the seed, and `terms` is as for `add_noise`. If `gray` is set, the first two samples of a pixel repeat
// the third, so that ImageMagick 6's gray images stay gray.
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
        // Every sample of the row has had noise added, so this puts back those that are copied or repeated.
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
        // The loop is not unrolled, so one copy of the generator serves every channel. It selects samples by
        // comparison, because indexing with `turn` would force the pixel out of registers.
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
