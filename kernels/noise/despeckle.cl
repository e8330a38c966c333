// This file removes speckles with Crimmins' hulls, as `Hull` does under `DespeckleImage`. It follows strips.cl.
// HULL_REACH, HULL_RING, SEGMENT and PADDING are generated from crates/plans/src/ops/noise/strips.rs.
//
// A hull is one call of `Hull`. It moves samples towards their neighbours, a "rung" of 1/255 of the range at a time. It
// looks along an offset e, either rises or falls, and has two stages. A rising hull turns the plane A into G, and G
// into the new A:
//
//   G(p) = A(p) + rung   where A(p + e) >= A(p) + 2 rungs
//   A(p) = G(p) + rung   where G(p - e) >= G(p) + 2 rungs and G(p + e) > G(p)
//
// Other samples keep their values, and a falling hull is the mirror image. For example, a rising hull turns the 8-bit
// samples 9 5 9 into 9 6 9, and then into 9 7 9.
//
// Each of the four directions d takes four hulls: rising along d and -d, then falling along -d and d. Together, those
// four read six pixels to each side. Everything outside the image is zero at every stage.

// This holds (the set of samples to change, whether floats are treated as ImageMagick 6 treats them).
typedef uint2 Hulls;

// Floats that range from 0 to 1 are scaled to the 16-bit range, where whole rungs add up exactly. A sample in the form
// that the hulls work on is called a tone.
#define RUNG (RANGE == 255 ? 1 : 257)

#if HDRI
#define TONE float
#define TONE_LANES 8
#elif CPU_SCHEDULE
#define TONE ushort
#define TONE_LANES 16
#else
#define TONE int
#endif
typedef TONE tone;

#if CPU_SCHEDULE
typedef JOIN(TONE, TONE_LANES) tones;
#else
typedef TONE tones;
#endif

#if HDRI
// FAR_ABOVE and FAR_BELOW test whether `other` is at least two rungs from `here`.
//
// ImageMagick 7 evaluates `other >= here + 2 rungs` in double. Three tests in float give the same answer without
// doubles. Rounding can only make one of them pass when it should fail, never the reverse, and one of them is
// always exact: the first for huge samples, the second for negative ones, and otherwise the third. SLACK is the
// amount that a sum in double drops from a tiny `here`. ImageMagick 6 has only the second test, so infinities make
// the other two pass.
#define GAP (tones)(hulls.s1 ? -INFINITY : 2 * RUNG)
#define SLACK (tones)(hulls.s1 ? INFINITY : RUNG == 1 ? 0x1p-52f : 0x1p-44f)
#define FAR_ABOVE(other) ((other - here >= GAP) & (other >= here + TWO_RUNGS) & (other - TWO_RUNGS + SLACK >= here))
#define FAR_BELOW(other) ((here - other >= GAP) & (other <= here - TWO_RUNGS) & (other + TWO_RUNGS - SLACK <= here))
#else
#define FAR_ABOVE(other) ((other > here) & (other - here >= TWO_RUNGS))
#define FAR_BELOW(other) ((other < here) & (here - other >= TWO_RUNGS))
#endif
#define TWO_RUNGS (tones)(2 * RUNG)

INLINE tones first_stage(const Hulls hulls, const bool rising, const tones here, const tones ahead) {
    if (rising) return FAR_ABOVE(ahead) ? here + (tones)RUNG : here;
    return FAR_BELOW(ahead) ? here - (tones)RUNG : here;
}

INLINE tones second_stage(const Hulls hulls, const bool rising, const tones behind, const tones here,
                          const tones ahead) {
    if (rising) return (FAR_ABOVE(behind) & (ahead > here)) ? here + (tones)RUNG : here;
    return (FAR_BELOW(behind) & (ahead < here)) ? here - (tones)RUNG : here;
}

// Converts a sample to a tone. ImageMagick 6 casts a float to a 64-bit integer. That drops the fraction, which a
// float from 2^23 on does not have. For NaN and whatever does not fit, see CASTS_SATURATE.
INLINE tone to_tone(const Hulls hulls, const sample value) {
#if RANGE == 1
    return value * 65535.0f;
#elif HDRI
    if (hulls.s1 && CASTS_SATURATE && !(value < 0x1p63f)) return value != value ? 0 : 0x1p63f;
    if (hulls.s1 && !(value >= -0x1p63f && value < 0x1p63f)) return -0x1p63f;
    return hulls.s1 && value > -0x1p23f && value < 0x1p23f ? (float)(int)value : value;
#else
    return value;
#endif
}

// Converts a tone back. If it has not moved, the original sample is returned, as scaling up and down might alter
// it.
INLINE sample from_tone(const tone value, __global const sample *original) {
#if RANGE == 1
    return value == *original * 65535.0f ? *original : value / 65535.0f;
#else
    return (sample)value;
#endif
}

#if CPU_SCHEDULE

// A finished row lies this many rows behind the newest one, as each of the 24 stages that look up or down lags by a
// row. The image's ring has HULL_RING rows, which covers that lag. Each hull also has a ring of three rows of G.
#define HULL_LAG 24

#define GET_TONES(from) LOAD_VECTOR(TONE, TONE_LANES, from)
#define PUT_TONES(to, vector) STORE_VECTOR(TONE, TONE_LANES, to, vector)

// These two functions apply one stage to a row. Both write zeros after its end, to stand for the pixels outside.
INLINE void first_stage_row(const Hulls hulls, const bool rising, __global tone *to, __global const tone *here,
                            __global const tone *ahead, const int length) {
    PLAIN_LOOP for (long i = 0; i < length; i += TONE_LANES) {
        PUT_TONES(to + i, first_stage(hulls, rising, GET_TONES(here + i), GET_TONES(ahead + i)));
    }
    PUT_TONES(to + length, (tones)0);
}

INLINE void second_stage_row(const Hulls hulls, const bool rising, __global tone *to, __global const tone *behind,
                             __global const tone *here, __global const tone *ahead, const int length) {
    PLAIN_LOOP for (long i = 0; i < length; i += TONE_LANES) {
        PUT_TONES(to + i, second_stage(hulls, rising, GET_TONES(behind + i), GET_TONES(here + i), GET_TONES(ahead + i)));
    }
    PUT_TONES(to + length, (tones)0);
}

// Returns row `y` from a ring of `size` rows, or the row of zeros if `y` lies outside the strip and its margins.
INLINE __global tone *hull_row(__global tone *ring, const int size, __global tone *zeros, const int pitch,
                               const Strip *strip, const int y) {
    return within(strip->wide_rows, y) ? ring + y % size * pitch : zeros;
}

// Computes all of `DespeckleImage`, which is sixteen calls of `Hull`, on the CPU schedule. Each new row sets off all
// sixteen. They work in place in one ring, each on older rows than the hull before. HULL_REACH, the width of the
// margins, is how far the hulls read together.
__kernel void despeckle_strips(SOURCE(src), TARGET(dst), const int2 rows, const Hulls hulls, STRIPS) {
    const int pitch = layout.s1;
    __global tone *zeros = (__global tone *)WORKER_SCRATCH + PADDING, *image = zeros + pitch;
    PLAIN_LOOP for (int i = 0; i < pitch; i += TONE_LANES) PUT_TONES(zeros - PADDING + i, (tones)0);
    PLAIN_LOOP for (int row = 0; row < HULL_RING + 3 * 16; row++) {
        PUT_TONES(image + row * pitch - TONE_LANES, (tones)0);
    }

    for (long2 share = strip_share(rows, WIDTH(src), layout.s0); share.s0 < share.s1;) {
        const Strip strip = next_strip(&share, PASS(src), rows, layout.s0, HULL_REACH);
        const int length = strip.length, count = (strip.columns.s1 - strip.columns.s0) * CHANNELS;
#define A(y) hull_row(image, HULL_RING, zeros, pitch, &strip, y)
#define G(y) hull_row(image + (HULL_RING + 3 * hull) * pitch, 3, zeros, pitch, &strip, y)
        for (int newest = strip.wide_rows.s0; newest < strip.rows.s1 + HULL_LAG; newest++) {
            if (newest < strip.wide_rows.s1) {
                __global const sample *from = ROW(src, newest) + strip.wide_columns.s0 * CHANNELS;
                __global tone *restrict to = A(newest);
                VECTOR_LOOP for (int i = 0; i < length; i++) to[i] = to_tone(hulls, from[i]);
                PUT_TONES(to + length, (tones)0);
            }

            int y = newest;
            PLAIN_LOOP for (int hull = 0; hull < 16; hull++) {
                const int direction = hull / 4, sign = (hull + 1) & 2 ? -1 : 1, lag = direction != 1;
                const int dx = (direction == 3 ? -sign : direction ? sign : 0) * CHANNELS, dy = sign * lag;
                const bool rising = !(hull & 2);
                y -= lag;
                if (within(strip.wide_rows, y)) {
                    __global tone *to = G(y), *here = A(y), *ahead = A(y + dy) + dx;
                    if (rising) first_stage_row(hulls, true, to, here, ahead, length);
                    else first_stage_row(hulls, false, to, here, ahead, length);
                }
                y -= lag;
                if (within(strip.wide_rows, y)) {
                    __global tone *to = A(y), *behind = G(y - dy) - dx, *here = G(y), *ahead = G(y + dy) + dx;
                    if (rising) second_stage_row(hulls, true, to, behind, here, ahead, length);
                    else second_stage_row(hulls, false, to, behind, here, ahead, length);
                }
            }

            if (y < strip.rows.s0) continue;
            __global const tone *from = A(y) + strip.margin;
            __global const sample *original = ROW(src, y) + strip.columns.s0 * CHANNELS;
            __global sample *restrict to = ROW(dst, y) + strip.columns.s0 * CHANNELS;
            VECTOR_LOOP for (int i = 0; i < count; i++) to[i] = from_tone(from[i], original + i);
            keep_others(to, original, count, hulls.s0);
        }
#undef A
#undef G
    }
}

#else

// This is what a hull remembers of the line that it walks along: its last input, and its last two values of G.
typedef struct {
    tone a, g, older_g;
} HullState;

// Feeds a hull the next value on the line, and returns its result for an earlier position: two back if the hull looks
// forwards, and one back otherwise. Bit n of `inside` is set if the position n back is in the image.
INLINE tone advance(const Hulls hulls, HullState *hull, const bool rising, const bool forwards, const tone next,
                    const uint inside) {
    tone g = forwards ? first_stage(hulls, rising, hull->a, next) : first_stage(hulls, rising, next, hull->a);
    if (!HAS(inside, forwards)) g = 0;
    const tone result = forwards ? second_stage(hulls, rising, hull->older_g, hull->g, g)
                                 : second_stage(hulls, rising, g, hull->g, hull->older_g);
    hull->a = next, hull->older_g = hull->g, hull->g = g;
    return HAS(inside, forwards + 1) ? result : 0;
}

// Computes the four calls of `Hull` that `DespeckleImage` makes for one `direction`, on the GPU schedule. A work-item
// walks along SEGMENT pixels of one line, in one channel, and keeps all four hulls in registers.
//
// `pass` counts the directions. Pass 0 reads the image and pass 3 writes the result; the images between them hold
// tones. `original` is the input image, from which pass 3 takes the samples that do not change.
__kernel void despeckle_lines(SOURCE(original), SOURCE(src), TARGET(dst), const int2 rows, const Hulls hulls,
                              const int2 direction, const int pass) {
    const int c = get_global_id(0) % CHANNELS, column = get_global_id(0) / CHANNELS, line = get_global_id(1);
    const bool changes = HAS(hulls.s0, c);
    if (!changes && pass < 3) return;
    const int width = WIDTH(src), height = HEIGHT(src), dx = direction.s0, dy = direction.s1;
    const int left = !dy ? column * SEGMENT : dx > 0 ? column - (SEGMENT - 1) : column;
    const int top = rows.s0 + (dy ? line * SEGMENT : line);
    const int count = min(SEGMENT, dy ? rows.s1 - top : width - left);

    // Counted from the segment's start, the positions from `first` up to `end` are those that are read and that lie
    // in the image.
    int first = dy ? max(-6, -top) : -6, end = dy ? min(count + 6, height - top) : count + 6;
    if (dx) {
        first = max(first, dx > 0 ? -left : left - width + 1);
        end = min(end, dx > 0 ? width - left : left + 1);
    }
    if (end <= max(first, 0) || first >= count || (!dx && left >= width)) return;
#define ALONG(name, i) (ROW(name, top + (i) * dy) + ((left + (i) * dx) * CHANNELS + c))

    if (!changes) {
        for (int i = max(first, 0); i < min(end, count); i++) *ALONG(dst, i) = *ALONG(original, i);
        return;
    }
    HullState states[4] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    uint inside = 0;
    sample fetched = *ALONG(src, first);
    for (int i = first; i < min(end, count) + 6; i++) {
        tone value = pass ? (tone)fetched : to_tone(hulls, fetched);
        fetched = i + 1 < end ? *ALONG(src, i + 1) : 0;
        inside = inside << 1 | (i < end);
        value = advance(hulls, &states[0], true, true, value, inside);
        value = advance(hulls, &states[1], true, false, value, inside >> 2);
        value = advance(hulls, &states[2], false, false, value, inside >> 3);
        value = advance(hulls, &states[3], false, true, value, inside >> 4);
        if (i >= 6 && HAS(inside, 6)) {
            *ALONG(dst, i - 6) = pass < 3 ? (sample)value : from_tone(value, ALONG(original, i - 6));
        }
    }
#undef ALONG
}

#endif
