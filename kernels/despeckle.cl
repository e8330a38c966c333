// Despeckle. Follows strips.cl.
//
// A hull step along e, rising or falling, has two stages. Rising, with a rung of 1/255:
//   G(p) = A(p) + rung   where A(p + e) >= A(p) + 2 rungs
//   A(p) = G(p) + rung   where G(p - e) >= G(p) + 2 rungs and G(p + e) > G(p)
// Each direction d takes four: rising along d and -d, then falling along -d and d. They read six
// pixels to each side. Everything outside the image is zero at every stage.

// (the samples to change, whether floats are treated as ImageMagick 6 does)
typedef uint2 Hulls;

// Floats from 0 to 1 are scaled to 16 bits, where whole rungs add up exactly.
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
// ImageMagick 7's `other >= here + 2 rungs` in double, without doubles. Rounding can only make a test
// pass, and one is always exact: the first for huge samples, the second for negative ones, else the
// third, whose slack is what a double's sum drops from a tiny `here`. ImageMagick 6 has only the second.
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

INLINE tone to_tone(const Hulls hulls, const sample value) {
#if RANGE == 1
    return value * 65535.0f;
#elif HDRI
    return hulls.s1 && value > -0x1p23f && value < 0x1p23f ? (float)(int)value : value;
#else
    return value;
#endif
}

INLINE sample from_tone(const tone value, __global const sample *original) {
#if RANGE == 1
    return value == *original * 65535.0f ? *original : value / 65535.0f;
#else
    return (sample)value;
#endif
}

#if CPU_SCHEDULE

// As in despeckle.rs. The image's ring covers the steps' lags; each step has three rows of G.
#define HULL_REACH 18
#define HULL_RING 32
#define HULL_LAG 24

LOOSE(TONE, TONE_LANES) loose_tones;
#define GET_TONES(from) GET(loose_tones, TONE_LANES, from)
#define PUT_TONES(to, vector) PUT(loose_tones, TONE_LANES, to, vector)

// Both stages leave zeros after the row.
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

// A row of a ring, or the row of zeros if it lies outside.
INLINE __global tone *hull_row(__global tone *ring, const int size, __global tone *zeros, const int pitch,
                               const Strip *strip, const int y) {
    return within(strip->wide_rows, y) ? ring + y % size * pitch : zeros;
}

// Each new row passes through all sixteen steps, which work in place, each on older rows than the last.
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
#define G(y) hull_row(image + (HULL_RING + 3 * step) * pitch, 3, zeros, pitch, &strip, y)
        for (int newest = strip.wide_rows.s0; newest < strip.rows.s1 + HULL_LAG; newest++) {
            if (newest < strip.wide_rows.s1) {
                __global const sample *from = ROW(src, newest) + strip.wide_columns.s0 * CHANNELS;
                __global tone *restrict to = A(newest);
                VECTOR_LOOP for (int i = 0; i < length; i++) to[i] = to_tone(hulls, from[i]);
                PUT_TONES(to + length, (tones)0);
            }

            int y = newest;
            PLAIN_LOOP for (int step = 0; step < 16; step++) {
                const int direction = step / 4, sign = (step + 1) & 2 ? -1 : 1, lag = direction != 1;
                const int dx = (direction == 3 ? -sign : direction ? sign : 0) * CHANNELS, dy = sign * lag;
                const bool rising = !(step & 2);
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

// Pixels that a work-item makes. As in despeckle.rs.
#define SEGMENT 32

// What a step remembers of the line: its last input, and its last two values of G.
typedef struct {
    tone a, g, older_g;
} Step;

// Feeds a step the next value on the line. It answers for the position two back if it looks
// forwards, else one back. Bit n of `inside` is set if the position n back is in the image.
INLINE tone advance(const Hulls hulls, Step *step, const bool rising, const bool forwards, const tone next,
                    const uint inside) {
    tone g = forwards ? first_stage(hulls, rising, step->a, next) : first_stage(hulls, rising, next, step->a);
    if (!HAS(inside, forwards)) g = 0;
    const tone result = forwards ? second_stage(hulls, rising, step->older_g, step->g, g)
                                 : second_stage(hulls, rising, g, step->g, step->older_g);
    step->a = next, step->older_g = step->g, step->g = g;
    return HAS(inside, forwards + 1) ? result : 0;
}

// All four steps of one direction, in registers. Pass 0 reads the image, and pass 3 writes the result.
__kernel void despeckle_lines(SOURCE(original), SOURCE(src), TARGET(dst), const int2 rows, const Hulls hulls,
                              const int2 direction, const int pass) {
    const int c = get_global_id(0) % CHANNELS, column = get_global_id(0) / CHANNELS, line = get_global_id(1);
    const bool changes = HAS(hulls.s0, c);
    if (!changes && pass < 3) return;
    const int width = WIDTH(src), height = HEIGHT(src), dx = direction.s0, dy = direction.s1;
    const int left = !dy ? column * SEGMENT : dx > 0 ? column - (SEGMENT - 1) : column;
    const int top = rows.s0 + (dy ? line * SEGMENT : line);
    const int count = min(SEGMENT, dy ? rows.s1 - top : width - left);

    // The line's positions in the image are `first` up to `end`, counted from the segment's start.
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
    Step steps[4] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    uint inside = 0;
    sample fetched = *ALONG(src, first);
    for (int i = first; i < min(end, count) + 6; i++) {
        tone value = pass ? (tone)fetched : to_tone(hulls, fetched);
        fetched = i + 1 < end ? *ALONG(src, i + 1) : 0;
        inside = inside << 1 | (i < end);
        value = advance(hulls, &steps[0], true, true, value, inside);
        value = advance(hulls, &steps[1], true, false, value, inside >> 2);
        value = advance(hulls, &steps[2], false, false, value, inside >> 3);
        value = advance(hulls, &steps[3], false, true, value, inside >> 4);
        if (i >= 6 && HAS(inside, 6)) {
            *ALONG(dst, i - 6) = pass < 3 ? (sample)value : from_tone(value, ALONG(original, i - 6));
        }
    }
#undef ALONG
}

#endif
