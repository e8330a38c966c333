// This file removes noise with a wavelet transform, as `WaveletDenoiseImage` does. It follows strips.cl. DETAIL_RING,
// RUN and PADDING are generated from crates/plans/src/ops/noise/strips.rs.
//
// Each level smooths the result of the level before, first along the rows and then along the columns, with three
// taps that lie a "spacing" apart: 1 pixel at level 0, 2 at level 1, 4 at level 2 and so on. What the smoothing
// removes is that level's detail, which is shrunk towards zero. The result is the sum of the shrunk details and the
// last smooth plane. The planes hold floats, and are reflected at the borders without repeating the edge.

// This holds (the set of samples to change, the number of levels, whether details shrink in double, whether the
// last sum is made in float). The last two depend on the host's version.
typedef uint4 Levels;

#if CPU_SCHEDULE
#define PLANE(type) JOIN(type, 8)
#define AS(type, value) CONVERT_VECTOR(type, 8, value)
#else
#define PLANE(type) type
#define AS(type, value) ((type)(value))
#endif
typedef PLANE(float) floats;
typedef PLANE(REAL) wide_floats;

typedef struct {
    // This is the size of the largest detail that counts as noise. Details up to it are multiplied by `softness`,
    // and larger ones move towards zero by `loss`.
    float limit;
    real loss, softness;
} Shrink;

INLINE Shrink shrink_of(__global const real *terms, const int level) {
    const Shrink shrink = {(float)terms[3 * level], terms[3 * level + 1], terms[3 * level + 2]};
    return shrink;
}

// Smooths with the weights 1/4, 1/2 and 1/4, adding in the order of the host's `HatTransform`.
INLINE floats hat(const floats before, const floats here, const floats after) {
    return 0.25f * (here + here + before + after);
}

INLINE floats shrunk(const Shrink shrink, const bool in_double, const floats detail) {
    // Rounding is symmetric about zero, so a large negative detail can be negated and use the same subtraction.
    const floats size = detail < (floats)(-shrink.limit) ? -detail : detail;
    const floats large = in_double ? AS(float, AS(REAL, size) - shrink.loss) : size - (float)shrink.loss;
    const floats small = in_double ? AS(float, AS(REAL, size) * shrink.softness) : size * (float)shrink.softness;
    const floats result = size > (floats)shrink.limit ? large : small;
    return detail < (floats)(-shrink.limit) ? -result : result;
}

INLINE PLANE(SAMPLE) reconstructed(const Levels levels, const floats details, const floats smooth) {
#if HDRI
    return details + smooth;
#else
    const wide_floats sum = levels.s3 ? AS(REAL, details + smooth) : AS(REAL, details) + AS(REAL, smooth);
    const wide_floats low = sum > (wide_floats)0 ? sum : (wide_floats)0;
    return AS(SAMPLE, AS(int, (low < (wide_floats)Q ? low : (wide_floats)Q) + (real)0.5));
#endif
}

// Returns the position in a range that stands for `i`. For example, in the range of 0 up to 10, -1 gives 1 and 10
// gives 8.
INLINE int reflected(const int2 range, const int i) {
    const int turned = i < range.s0 ? 2 * range.s0 - i : i >= range.s1 ? 2 * range.s1 - 2 - i : i;
    return range.s1 - range.s0 > 1 ? turned : range.s0;
}

#if CPU_SCHEDULE

#define GET_FLOATS(from) LOAD_VECTOR(float, 8, from)
#define PUT_FLOATS(to, vector) STORE_VECTOR(float, 8, to, vector)

// A worker's scratch starts with a ring of DETAIL_RING rows of summed details, and one row for the last smooth plane.
// After those, each level has a ring of its input, and a ring of that input smoothed along the rows.
// crates/plans/src/ops/noise/wavelet.rs has the total number of rows.

// Writes `spacing` reflected pixels into the padding at each end of a row, so that smoothing needs no border tests.
INLINE void reflect_ends(__global float *row, const int pixels, const int spacing) {
    const int2 range = (int2)(0, pixels);
    PLAIN_LOOP for (int i = 1; i <= spacing; i++) {
        const int last = pixels - 1 + i, left = reflected(range, -i), right = reflected(range, last);
        FOR_CHANNELS(c) {
            row[-i * CHANNELS + c] = row[left * CHANNELS + c];
            row[last * CHANNELS + c] = row[right * CHANNELS + c];
        }
    }
}

// Finishes one row of a level. It smooths `above`, `here` and `below` into `coarse`, and adds the shrunk difference
// between `fine` and that to `details`. The first level sets `details` instead of adding to it.
INLINE void split_row(const Shrink shrink, const bool in_double, const bool first, __global float *coarse,
                      __global float *details, __global const float *fine, __global const float *above,
                      __global const float *here, __global const float *below, const int length) {
    for (long i = 0; i < length; i += 8) {
        const floats smooth = hat(GET_FLOATS(above + i), GET_FLOATS(here + i), GET_FLOATS(below + i));
        const floats detail = shrunk(shrink, in_double, GET_FLOATS(fine + i) - smooth);
        PUT_FLOATS(coarse + i, smooth);
        PUT_FLOATS(details + i, first ? detail : GET_FLOATS(details + i) + detail);
    }
}

// Computes all of `WaveletDenoiseImage` on the CPU schedule. `terms` holds the three numbers of a `Shrink` for each
// level. Each new row sets off all the levels, and each level finishes a row that lies its spacing behind the
// newest row of its input.
__kernel void wavelet_strips(SOURCE(src), TARGET(dst), const int2 rows, __global const real *terms,
                             const Levels levels, STRIPS) {
    const int pitch = layout.s1, reach = (1 << levels.s1) - 1;
    __global float *details = (__global float *)WORKER_SCRATCH + PADDING, *last = details + DETAIL_RING * pitch;

    for (long2 share = strip_share(rows, WIDTH(src), layout.s0); share.s0 < share.s1;) {
        const Strip strip = next_strip(&share, PASS(src), rows, layout.s0, reach);
        const int length = strip.length, count = (strip.columns.s1 - strip.columns.s0) * CHANNELS;
        for (int newest = strip.wide_rows.s0; newest < strip.rows.s1 + reach; newest++) {
            __global float *input = last + pitch;
            if (newest < strip.wide_rows.s1) {
                __global const sample *from = ROW(src, newest) + strip.wide_columns.s0 * CHANNELS;
                __global float *restrict to = input + newest % 2 * pitch;
                VECTOR_LOOP for (int i = 0; i < length; i++) to[i] = from[i];
            }

            int y = newest;
            PLAIN_LOOP for (int level = 0; level < (int)levels.s1; level++) {
                const int spacing = 1 << level, size = 2 * spacing + 1;
                __global float *across = input + (spacing + 1) * pitch, *output = across + size * pitch;
#define ACROSS(y) (across + reflected(strip.wide_rows, y) % size * pitch)
                if (within(strip.wide_rows, y)) {
                    __global float *from = input + y % (spacing + 1) * pitch, *to = ACROSS(y);
                    reflect_ends(from, length / CHANNELS, spacing);
                    __global const float *before = from - spacing * CHANNELS, *after = from + spacing * CHANNELS;
                    for (long i = 0; i < length; i += 8) {
                        PUT_FLOATS(to + i, hat(GET_FLOATS(before + i), GET_FLOATS(from + i), GET_FLOATS(after + i)));
                    }
                }
                y -= spacing;
                if (within(strip.wide_rows, y)) {
                    split_row(shrink_of(terms, level), levels.s2, !level,
                              level + 1 < (int)levels.s1 ? output + y % size * pitch : last,
                              details + y % DETAIL_RING * pitch, input + y % (spacing + 1) * pitch,
                              ACROSS(y - spacing), ACROSS(y), ACROSS(y + spacing), length);
                }
#undef ACROSS
                input = output;
            }

            if (y < strip.rows.s0) continue;
            __global const float *sum = details + y % DETAIL_RING * pitch + strip.margin, *smooth = last + strip.margin;
            __global sample *to = ROW(dst, y) + strip.columns.s0 * CHANNELS;
            for (int i = 0; i < count; i += 8) {
                const union {
                    PLANE(SAMPLE) all;
                    sample lane[8];
                } result = {reconstructed(levels, GET_FLOATS(sum + i), GET_FLOATS(smooth + i))};
                if (i + 8 <= count) STORE_VECTOR(SAMPLE, 8, to + i, result.all);
                else PLAIN_LOOP for (int j = i; j < count; j++) to[j] = result.lane[j - i];
            }
            keep_others(to, ROW(src, y) + strip.columns.s0 * CHANNELS, count, levels.s0);
        }
    }
}

#else

// Computes one level of `WaveletDenoiseImage` on the GPU schedule. It smooths the plane `fine` into `rows` of the
// plane `coarse`, and adds the shrunk details to `details` for the rows of `band`. `band` is the range of output
// rows, and `rows` also covers what the later levels read around it. `terms` is as for `wavelet_strips`.
//
// The first level reads the image instead of `fine`, and the last writes the result instead of `coarse`. A
// work-item makes one sample in each of RUN rows. Those rows lie a spacing apart, so that they share their
// horizontal sums.
__kernel void wavelet_level(SOURCE(src), TARGET(dst), SURFACE(const float, fine), SURFACE(float, coarse),
                            SURFACE(float, details), const int2 band, const int2 rows, __global const real *terms,
                            const Levels levels, const int level) {
    const int i = get_global_id(0), x = i / CHANNELS, c = i % CHANNELS, spacing = 1 << level;
    const int run = get_global_id(1), top = rows.s0 + (run >> level) * RUN * spacing + (run & (spacing - 1));
    const int end = min(rows.s1, top + RUN * spacing);
    const bool last = level + 1 == (int)levels.s1;
    if (x >= WIDTH(src) || top >= end) return;
    if (!HAS(levels.s0, c)) {
        for (int y = top; last && y < end; y += spacing) ROW(dst, y)[i] = ROW(src, y)[i];
        return;
    }
    const int2 columns = (int2)(0, WIDTH(src)), all_rows = (int2)(0, HEIGHT(src));
    const int left = reflected(columns, x - spacing) * CHANNELS + c;
    const int right = reflected(columns, x + spacing) * CHANNELS + c;

    // All loads come before the first store, so that their waits for memory overlap.
    float centre[RUN + 2], across[RUN + 2], earlier[RUN];
    _Pragma("unroll") for (int j = 0; j < RUN + 2; j++) {
        const int y = reflected(all_rows, min(top + (j - 1) * spacing, end - 1 + spacing));
#define AT(i) (level ? ROW(fine, y)[i] : (float)ROW(src, y)[i])
        centre[j] = AT(i);
        across[j] = hat(AT(left), centre[j], AT(right));
#undef AT
    }
    _Pragma("unroll") for (int j = 0; j < RUN; j++) {
        const int y = top + j * spacing;
        earlier[j] = level && y >= band.s0 && y < band.s1 ? ROW(details, y)[i] : 0;
    }
    const Shrink shrink = shrink_of(terms, level);
    _Pragma("unroll") for (int j = 0; j < RUN; j++) {
        const int y = top + j * spacing;
        const float smooth = hat(across[j], across[j + 1], across[j + 2]);
        if (!last && y < end) ROW(coarse, y)[i] = smooth;
        if (y < band.s0 || y >= band.s1) continue;
        const float sum = earlier[j] + shrunk(shrink, levels.s2, centre[j + 1] - smooth);
        if (last) ROW(dst, y)[i] = reconstructed(levels, sum, smooth);
        else ROW(details, y)[i] = sum;
    }
}

#endif
