// Local contrast: a plane of luma, its mean down the columns, then the mean of that along the rows.
// Follows vector.cl.
//
// Both planes hold floats, and start `reach` columns left of the image. FLOAT_SUMS is 1 for the
// hosts that do this arithmetic in float.

#if FLOAT_SUMS
#define TERM float
#else
#define TERM double
#endif
typedef TERM term;

// A work-item sums a run of neighbours, as PARTS values of WIDE lanes each.
#if CPU_SCHEDULE
#define PARTS 4
#define WIDE LANES
#define WIDE_OF VECTOR_OF
#define CAST CONVERT
#ifdef __clang__
typedef VECTOR_OF(float) __attribute__((aligned(4))) loose_floats;
#define LOAD_FLOATS(from) (*(__global const loose_floats *)(from))
#else
#define LOAD_FLOATS LOAD_REALS
#endif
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

// OpenCL may round a float division loosely. Through double it is rounded as the host's is.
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

// The host's lopsided triangle: weights that rise from 1 to reach + 1, and fall only to 3.
INLINE void triangle(__global const float *from, const long step, const int reach, terms *mean) {
    FOR_PARTS(p) mean[p] = 0;
    term weight = 1;
    for (int i = 0; i < reach; i++, from += step, weight += 1) {
        FOR_PARTS(p) mean[p] += weight * CAST(TERM, LOAD_FLOATS(from + p * WIDE));
    }
    for (int i = 1; i < reach; i++, from += step, weight -= 1) {
        FOR_PARTS(p) mean[p] += weight * CAST(TERM, LOAD_FLOATS(from + p * WIDE));
    }
    const term total = (float)((reach + 1) * (reach + 1));
    FOR_PARTS(p) mean[p] = divide(mean[p], (terms)total);
}

// Rows beyond the image follow the border. Columns are reflected, without repeating the edge.
__kernel void local_contrast_luma(SOURCE(src), SURFACE(float, luma), const int2 rows, const Format format,
                                  const Border border, const int reach) {
    const int last = WIDTH(src) - 1;
    FOR_EACH(i, y, WIDTH(luma), rows) {
        const int x = i - reach;
        real pixel[CHANNELS];
        if ((uint)x <= (uint)last && (uint)y < (uint)HEIGHT(src)) {
            load_pixel(ROW(src, y), x, pixel);
        } else {
            // The columns that only round the row up to whole runs may hold any pixel.
            load_virtual(PASS(src), border, x < 0 ? -x : x <= last ? x : x < 2 * last ? 2 * last - x : 0, y, pixel);
        }
        ROW(luma, y)[i] = luma_of(format, pixel);
    }
}

__kernel void local_contrast_down(SURFACE(const float, luma), SURFACE(float, down), const int2 rows,
                                  const int reach) {
#if CPU_SCHEDULE
    // Column by column, so that a run's taps stay in the nearest cache.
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

// `strength` is a share, not a percentage.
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
