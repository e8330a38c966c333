// This file has selective blur, bilateral blur and oil paint. It follows intensity.cl. Its Rust side is
// crates/plans/src/ops/noise/guided.rs, which explains the planes, and from which the Guide_* names are generated.
//
// The window of pixel (x, y) starts at column x of row y of the planes. Plane c is `c * pitch` further on.

#define GUIDE CHANNELS
#define BRIGHTNESS (CHANNELS + 1)

#if CPU_SCHEDULE
#define PLANE(here, c) LOAD_REALS((here) + (c) * pitch)
#define SET_PLANE(here, c, values) STORE_REALS((here) + (c) * pitch, values)
#else
#define PLANE(here, c) ((here)[(c) * pitch])
#define SET_PLANE(here, c, values) ((here)[(c) * pitch] = (values))
#endif

// Mirrors `ScaleQuantumToChar`. With float samples, the host works in float unless `in_double`.
INLINE reals byte_of(const reals value, const bool in_double) {
    const reals scaled = value / (RANGE / 255);
    const reals raised = HDRI && !in_double ? widen(narrow(widen(narrow(scaled)) + 0.5)) : scaled + 0.5;
    return CAST(REAL, CAST(int, smaller(larger(raised, ALL(0)), ALL(255))));
}

// Lays a band out as planes. `layout` is (pitch, the window's columns left of its pixel, its rows above, the channels
// of `copy`), and `guide` is (a Guide_* name, `in_double` for `byte_of`). `gray_formula` and `gray_numbers` give the
// intensity of the gray copy that a selective blur compares with. Where that copy's border has its fill colour, the
// intensity is `gray_fill`.
__kernel void lay_out(SOURCE(src), SOURCE(copy), SURFACE(real, planes), const int2 rows, const Format format,
                      const Border border, const int4 layout, const int2 guide, INTENSITY, const int2 gray_formula,
                      __global const Numbers *restrict gray_numbers, const real gray_fill) {
    const int pitch = layout.s0;
    FOR_BATCHES(x, y, WIDTH(planes), rows) {
        LANES_OF(SAMPLE) lanes[CHANNELS], given = {(samples)0};
        LANES_OF(REAL) is_filled = {ALL(0)};
        samples pixels[CHANNELS];
        const int column = x - layout.s1, row = y - layout.s2;
        if (guide.s0 != Guide_Given && (uint)row < (uint)HEIGHT(src) && column >= 0 && column + BATCH <= WIDTH(src)) {
            read_batch(ROW(src, row), column, column + BATCH, pixels);
        } else {
            _Pragma("nounroll") for (int i = 0; i < BATCH; i++) {
                const int2 place = locate(border, WIDTH(src), HEIGHT(src), column + i, row);
                is_filled.lane[i] = place.s0 < 0;
                FOR_CHANNELS(c) {
                    lanes[c].lane[i] =
                        place.s0 < 0 ? (sample)border.fill[c] : ROW(src, place.s1)[place.s0 * CHANNELS + c];
                }
                if (guide.s0 == Guide_Given && place.s0 >= 0) given.lane[i] = ROW(copy, place.s1)[place.s0 * layout.s3];
            }
            FOR_CHANNELS(c) pixels[c] = lanes[c].all;
        }
        const Colours colours = colours_of(format, pixels);
        const reals brightness = mix_colours(colours, formula, numbers);
        reals guiding = brightness;
        if (guide.s0 <= Guide_TruncatedByte) {
            guiding = byte_of(HDRI || guide.s0 == Guide_Byte ? widen(narrow(brightness)) : FLOOR(brightness), guide.s1);
        } else if (guide.s0 != Guide_Own) {
            const reals luma = 0.212656 * colours.red + 0.715158 * colours.green + 0.072186 * colours.blue;
            const reals gray = widen(guide.s0 == Guide_Given ? given.all : narrow(luma));
            const Colours grays = {gray, gray, gray};
            guiding = is_filled.all != ALL(0) ? ALL(gray_fill) : mix_colours(grays, gray_formula, gray_numbers);
        }
        __global real *here = ROW(planes, y) + x;
        FOR_CHANNELS(c) SET_PLANE(here, c, widen(pixels[c]));
        SET_PLANE(here, GUIDE, guiding);
        SET_PLANE(here, BRIGHTNESS, brightness);
    }
}

// Declares the first arguments of each filter. `window` is (width, height, columns left of the pixel, rows above it).
#define FILTER SURFACE(const real, planes), TARGET(dst), const int2 rows, const Format format, const int pitch, \
    const int4 window
#define CENTRE(x, y) (ROW(planes, (y) + window.s3) + (x) + window.s2)

// Only ImageMagick 7 weights colours by alpha here. For weighted colours it compares neighbours by the image's own
// intensity, and not by the gray copy's.
#define IS_WEIGHTED(c) (CHANNELS != 1 && CHANNELS != 3 && (c) != LAST && format.weighted)

__kernel void selective_blur(FILTER, __global const real *restrict weights, const real threshold, const real bias) {
    FOR_BATCHES(x, y, WIDTH(dst), rows) {
        const reals own = PLANE(CENTRE(x, y), BRIGHTNESS);
        reals sums[CHANNELS], plain = ALL(0), covered = ALL(0);
        FOR_CHANNELS(c) sums[c] = ALL(bias);
        for (int v = 0; v < window.s1; v++) {
            __global const real *here = ROW(planes, y + v) + x;
            _Pragma("nounroll") for (int u = 0; u < window.s0; u++, here++) {
                const real weight = weights[v * window.s0 + u];
                const reals distance = magnitude(PLANE(here, GUIDE) - own);
                plain = distance < threshold ? plain + weight : plain;
                if (IS_WEIGHTED(0)) {
                    const reals own_distance = magnitude(PLANE(here, BRIGHTNESS) - own), last = PLANE(here, LAST);
                    const reals share = weight * (Q_SCALE * last);
                    covered = own_distance < threshold ? covered + share : covered;
                    UNROLLED(c, LAST) sums[c] = own_distance < threshold ? sums[c] + share * PLANE(here, c) : sums[c];
                    sums[LAST] = distance < threshold ? sums[LAST] + weight * last : sums[LAST];
                } else {
                    FOR_CHANNELS(c) sums[c] = distance < threshold ? sums[c] + weight * PLANE(here, c) : sums[c];
                }
            }
        }
        samples pixels[CHANNELS];
        FOR_CHANNELS(c) {
            // If the weights add up to less than EPSILON, the sample keeps its value. In ImageMagick 6 it does so only
            // if they add up to zero.
            const reals divisor = IS_WEIGHTED(c) ? covered : plain, kept = PLANE(CENTRE(x, y), c);
            const reals blurred =
                magnitude(divisor) < (format.bgr ? 1e-300 : EPSILON) ? kept : reciprocals(format, divisor) * sums[c];
            pixels[c] = narrow(HAS(format.update, c) ? blurred : kept);
        }
        write_batch(ROW(dst, y), x, WIDTH(dst), pixels);
    }
}

// Mirrors `BilateralBlurImage`. `weights` has a weight for each tap, and then one for each difference in brightness
// from -255 to 255. With `is_mirrored` the taps are taken backwards, and a difference of 255 counts as an event,
// because such a host leaves its weight unset.
__kernel void bilateral_blur(FILTER, __global const real *restrict weights, const int is_mirrored,
                             __global uint *counters) {
    __global const real *by_difference = weights + window.s0 * window.s1 + 255;
    uint unset = 0;
    FOR_BATCHES(x, y, WIDTH(dst), rows) {
        // Lanes past the end of the row are in the planes' spare room, which holds anything.
        LANES_OF(REAL) inside;
        FOR_LANES(i) inside.lane[i] = x + i < WIDTH(dst);
        const reals own = PLANE(CENTRE(x, y), GUIDE), own_alpha = Q_SCALE * PLANE(CENTRE(x, y), LAST);
        reals sums[CHANNELS], plain = ALL(0), covered = ALL(0), widest = ALL(0);
        FOR_CHANNELS(c) sums[c] = ALL(0);
        for (int v = 0; v < window.s1; v++) {
            _Pragma("nounroll") for (int u = 0; u < window.s0; u++) {
                __global const real *here = is_mirrored ? ROW(planes, y + window.s1 - 1 - v) + x + window.s0 - 1 - u
                                                        : ROW(planes, y + v) + x + u;
                const reals difference = inside.all != ALL(0) ? PLANE(here, GUIDE) - own : ALL(0);
                const LANES_OF(int) entry = {CAST(int, difference)};
                LANES_OF(REAL) likeness;
                FOR_LANES(i) likeness.lane[i] = by_difference[entry.lane[i]];
                const reals weight = likeness.all * weights[v * window.s0 + u];
                FOR_CHANNELS(c) sums[c] += weight * PLANE(here, c);
                plain += weight;
                if (IS_WEIGHTED(0)) covered += weight * own_alpha * (Q_SCALE * PLANE(here, LAST));
                widest = larger(widest, difference);
            }
        }
        samples pixels[CHANNELS];
        FOR_CHANNELS(c) {
            const reals blurred = reciprocals(format, IS_WEIGHTED(c) ? covered : plain) * sums[c];
            pixels[c] = narrow(HAS(format.update, c) ? blurred : PLANE(CENTRE(x, y), c));
        }
        write_batch(ROW(dst, y), x, WIDTH(dst), pixels);
        const LANES_OF(REAL) differences = {widest};
        FOR_LANES(i) unset |= differences.lane[i] == 255;
    }
    if (is_mirrored) count_events(counters, unset);
}

// Mirrors `OilPaintImage`: each pixel becomes a neighbour that has the window's commonest brightness. The taps are
// counted row by row, and the first one to bring a brightness to the highest count wins.
__kernel void oil_paint(FILTER) {
    uint counts[256];
    FOR_EACH(x, y, WIDTH(dst), rows) {
        // Clearing only the counts that will be used is quicker than clearing all.
        for (int v = 0; v < window.s1; v++) {
            _Pragma("nounroll") for (int u = 0; u < window.s0; u++) {
                counts[(int)ROW(planes, y + v)[GUIDE * pitch + x + u]] = 0;
            }
        }
        __global const real *best = CENTRE(x, y);
        uint most = 0;
        for (int v = 0; v < window.s1; v++) {
            __global const real *here = ROW(planes, y + v) + x;
            _Pragma("nounroll") for (int u = 0; u < window.s0; u++, here++) {
                const uint count = ++counts[(int)here[GUIDE * pitch]];
                best = count > most ? here : best;
                most = count > most ? count : most;
            }
        }
        real pixel[CHANNELS];
        FOR_CHANNELS(c) pixel[c] = (HAS(format.update, c) ? best : CENTRE(x, y))[c * pitch];
        store_pixel(ROW(dst, y), x, pixel);
    }
}

// Does what `oil_paint` does for a small window, by counting the earlier taps that are as bright as each.
__kernel void oil_paint_by_pairs(FILTER) {
    FOR_BATCHES(x, y, WIDTH(dst), rows) {
        reals best[CHANNELS], most = ALL(0);
        FOR_CHANNELS(c) best[c] = PLANE(CENTRE(x, y), c);
        for (int v = 0; v < window.s1; v++) {
            _Pragma("nounroll") for (int u = 0; u < window.s0; u++) {
                __global const real *here = ROW(planes, y + v) + x + u;
                const reals own = PLANE(here, GUIDE);
                reals count = ALL(1);
                _Pragma("nounroll") for (int j = 0; j <= v; j++) {
                    __global const real *line = ROW(planes, y + j) + x;
                    _Pragma("nounroll") for (int i = 0; i < (j < v ? window.s0 : u); i++) {
                        count += PLANE(line + i, GUIDE) == own ? ALL(1) : ALL(0);
                    }
                }
                FOR_CHANNELS(c) if (HAS(format.update, c)) best[c] = count > most ? PLANE(here, c) : best[c];
                most = larger(count, most);
            }
        }
        samples pixels[CHANNELS];
        FOR_CHANNELS(c) pixels[c] = narrow(best[c]);
        write_batch(ROW(dst, y), x, WIDTH(dst), pixels);
    }
}
