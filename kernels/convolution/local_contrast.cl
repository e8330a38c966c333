// This file mirrors `LocalContrastImage`, which scales each pixel by how far its luma stands out from that of its
// surroundings. It follows vector.cl. Three kernels run in turn: the first makes a plane of luma, the second takes
// its mean down the columns, and the third takes the mean of that along the rows and scales the pixels.
//
// Both planes hold floats, and start `reach` columns to the left of the image.
// crates/plans/src/ops/convolution/local_contrast.rs defines FLOAT_SUMS as 1 for the hosts that do this arithmetic in
// float rather than double.

#if FLOAT_SUMS
#define TERM float
#else
#define TERM double
#endif
typedef TERM term;

// A work-item makes the sums for a run of neighbouring pixels, which it holds as PARTS values of WIDE lanes each.
#if CPU_SCHEDULE
#define PARTS 4
#define WIDE LANES
#define WIDE_OF VECTOR_OF
#define CAST CONVERT
#define LOAD_FLOATS(from) LOAD_VECTOR(float, LANES, from)
#else
#define PARTS 1
#define WIDE 1
#define WIDE_OF(type) type
#define CAST(type, value) ((type)(value))
#define LOAD_FLOATS(from) (*(from))
#endif
#define RUN (PARTS * WIDE)
#define FOR_PARTS(p) _Pragma("unroll") for (int p = 0; p < PARTS; p++)
typedef WIDE_OF(TERM) terms;

// OpenCL allows a float division to be rounded loosely. Dividing in double and then narrowing gives the host's
// result.
INLINE terms divide(const terms a, const terms b) {
    return CAST(TERM, CAST(double, a) / CAST(double, b));
}

INLINE float luma_of(const Format format, const real *pixel) {
    const term first = pixel[0];
#if CHANNELS < 3
    const term red = first, green = first, blue = first;
#else
    const bool gray = format.colours < 3;
    const term green = gray ? first : (term)pixel[1], third = gray ? first : (term)pixel[2];
    const term red = format.bgr ? third : first, blue = format.bgr ? first : third;
#endif
    return (term)0.212656 * red + (term)0.715158 * green + (term)0.072186 * blue;
}

// Computes the weighted means for a run, from taps that start at `from` and lie `stride` floats apart.
//
// The weights form the host's lopsided triangle: they rise from 1 to reach + 1, but fall only to 3. With a reach of
// 3, for example, they are 1 2 3 4 3. The divisor is still the sum of the whole triangle, which is 16 in that case.
INLINE void triangle(__global const float *from, const long stride, const int reach, terms *mean) {
    FOR_PARTS(p) mean[p] = 0;
    term weight = 1;
    for (int i = 0; i < reach; i++, from += stride, weight += 1) {
        FOR_PARTS(p) mean[p] += weight * CAST(TERM, LOAD_FLOATS(from + p * WIDE));
    }
    for (int i = 1; i < reach; i++, from += stride, weight -= 1) {
        FOR_PARTS(p) mean[p] += weight * CAST(TERM, LOAD_FLOATS(from + p * WIDE));
    }
    const term total = (float)((reach + 1) * (reach + 1));
    FOR_PARTS(p) mean[p] = divide(mean[p], (terms)total);
}

// Fills `luma` with each pixel's luma, as `GetPixelLuma` gives it to `LocalContrastImage`. Rows beyond the image
// follow `border`. Columns are always reflected without repeating the edge, so that column -1 is column 1.
__kernel void local_contrast_luma(SOURCE(src), SURFACE(float, luma), const int2 rows, const Format format,
                                  const Border border, const int reach) {
    const int last = WIDTH(src) - 1;
    FOR_EACH(i, y, WIDTH(luma), rows) {
        const int x = i - reach;
        real pixel[CHANNELS];
        if ((uint)x <= (uint)last && (uint)y < (uint)HEIGHT(src)) {
            load_pixel(ROW(src, y), x, pixel);
        } else {
            // The plane's rows are padded to whole runs. The columns of that padding may hold any pixel.
            load_virtual(PASS(src), border, x < 0 ? -x : x <= last ? x : x < 2 * last ? 2 * last - x : 0, y, pixel);
        }
        ROW(luma, y)[i] = luma_of(format, pixel);
    }
}

// Fills `down` with the means of `luma` along the columns, which is the vertical pass of `LocalContrastImage`.
__kernel void local_contrast_down(SURFACE(const float, luma), SURFACE(float, down), const int2 rows,
                                  const int reach) {
#if CPU_SCHEDULE
    // The worker finishes one column of runs before the next, so that a run's taps stay in the nearest cache.
    const int2 runs = share_of((int2)(0, WIDTH(down) / RUN));
    for (int x = runs.s0 * RUN; x < runs.s1 * RUN; x += RUN)
        for (int y = rows.s0; y < rows.s1; y++)
#else
    FOR_EACH(x, y, WIDTH(down), rows)
#endif
    {
        terms mean[PARTS];
        triangle(ROW(luma, y - reach) + x, STRIDE(luma), reach, mean);
        FOR_PARTS(p) ((__global WIDE_OF(float) *)(ROW(down, y) + x))[p] = CAST(float, mean[p]);
    }
}

// Takes the means of `down` along the rows, which is the horizontal pass of `LocalContrastImage`, and multiplies
// each pixel's colours by (luma + (luma - mean) * strength) / luma. `strength` is a fraction, not a percentage.
__kernel void local_contrast_across(SOURCE(src), SURFACE(const float, luma), SURFACE(const float, down),
                                    TARGET(dst), const int2 rows, const Format format, const int reach,
                                    const real strength) {
    const uint scaled = format.update & (format.colours < 3 ? 1 : 7);
    FOR_EACH(run, y, (WIDTH(dst) + RUN - 1) / RUN, rows) {
        const int x = run * RUN;
        union { terms part[PARTS]; term lane[RUN]; } gain;
        terms mean[PARTS];
        triangle(ROW(down, y) + x, 1, reach, mean);
        FOR_PARTS(p) {
            const terms own = CAST(TERM, LOAD_FLOATS(ROW(luma, y) + reach + x + p * WIDE));
            gain.part[p] = divide(own + CAST(TERM, CAST(double, own - mean[p]) * strength), own);
        }
        for (int i = 0; i < RUN && x + i < WIDTH(dst); i++) {
            real pixel[CHANNELS];
            load_pixel(ROW(src, y), x + i, pixel);
            FOR_CHANNELS(c) {
                if (c < 3 && HAS(scaled, c)) pixel[c] *= gain.lane[i];
            }
            store_pixel(ROW(dst, y), x + i, pixel);
        }
    }
}
