// This file mirrors `EnhanceImage`. It follows any_layout.cl. Its Rust side is crates/plans/src/ops/noise/enhance.rs.
//
// A pixel becomes the weighted mean of those in its 5×5 window whose squared distance from it is under a limit. The
// image is made in tiles, whose samples are first converted to reals. On the GPU schedule a tile is a single pixel.

#define SIDE 5
#define REACH 2
#define DISTANCE_LIMIT 0.069
#define ALL_WEIGHTS 444

static __constant real weights[SIDE][SIDE] = {
    {5, 8, 10, 8, 5}, {8, 20, 40, 20, 8}, {10, 40, 80, 40, 10}, {8, 20, 40, 20, 8}, {5, 8, 10, 8, 5}};

#if CPU_SCHEDULE
#define TILE_WIDTH (8 * BATCH)
#define TILE_HEIGHT 16
#define PITCH (TILE_WIDTH + BATCH)
#define FOR_TILES(x, y, columns, rows)                                                       \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y += TILE_HEIGHT) \
        for (int x = 0; x < (columns); x += TILE_WIDTH)
#define ROWS_END(rows) share_of(rows).s1
typedef reals __attribute__((aligned(8))) unaligned_reals;
#else
#define TILE_WIDTH 1
#define TILE_HEIGHT 1
#define PITCH SIDE
#define FOR_TILES FOR_EACH
#define ROWS_END(rows) (rows).s1
typedef real unaligned_reals;
#endif

#define ROLLED _Pragma("nounroll")

// The planes of a tile. A set of planes also holds FRACTIONS, unless all samples are whole numbers within the range.
enum { RED, GREEN, BLUE, BLACK, ALPHA, FRACTIONS };

#define PLANE_SIZE ((TILE_HEIGHT + SIDE - 1) * PITCH)

// These take the top left corner of a batch's window in the tile's first plane.
#define AT(corner, plane, u, v) (*(unaligned_reals *)((corner) + (plane) * PLANE_SIZE + (v) * PITCH + (u)))
#define OWN(corner, plane) AT(corner, plane, REACH, REACH)

// Reads a batch at any position, whether it is inside the image or not.
INLINE Pixels read_virtual(SOURCE(image), LAYOUT(image), const Border border, const int x, const int y) {
    samples planes[MOST_PLANES];
    if ((uint)y < (uint)HEIGHT(image) && x >= 0 && x + BATCH <= WIDTH(image)) {
        read_planes(ROW(image, y), x, x + BATCH, image_channels, planes);
    } else {
        LANES_OF(SAMPLE) lanes[MOST_PLANES];
        UNROLLED(c, MOST_PLANES) lanes[c].all = (samples)0;
        ROLLED for (int i = 0; i < BATCH; i++) {
            const int2 place = locate(border, WIDTH(image), HEIGHT(image), x + i, y);
            UNROLLED(c, MOST_PLANES) if (c < image_channels) {
                lanes[c].lane[i] =
                    place.s0 < 0 ? (sample)border.fill[c] : ROW(image, place.s1)[place.s0 * image_channels + c];
            }
        }
        UNROLLED(c, MOST_PLANES) planes[c] = lanes[c].all;
    }
    const Pixels pixels = {colours_in(planes, image_format), planes[3], last_plane(planes, PASS_LAYOUT(image))};
    return pixels;
}

// Returns zero for a whole number within the range, and something greater, or NaN, for any other sample.
INLINE reals fraction_of(const reals value) {
    return HDRI ? magnitude(value - CAST(REAL, CAST(int, smaller(larger(value, ALL(0)), ALL(Q))))) : ALL(0);
}

// Fills the planes for a tile of `size` pixels and its margins. Returns the set of planes that have to be looked at.
// That leaves out green and blue if the tile is gray, and an alpha that is the same all over.
INLINE uint load_tile(real *tile, SOURCE(image), LAYOUT(image), const Border border,
                      const int2 place, const int2 size) {
    reals tints = ALL(0), changes = ALL(0), fractions = ALL(0);
    ROLLED for (int v = 0; v < size.s1 + SIDE - 1; v++) {
        ROLLED for (int u = 0; u < size.s0 + SIDE - 1; u += BATCH) {
            const Pixels pixels =
                read_virtual(PASS(image), PASS_LAYOUT(image), border, place.s0 + u - REACH, place.s1 + v - REACH);
            const Colours colours = pixels.colours;
            AT(tile, RED, u, v) = colours.red;
            fractions += fraction_of(colours.red);
            if (image_format.colours > 1) {
                AT(tile, GREEN, u, v) = colours.green, AT(tile, BLUE, u, v) = colours.blue;
                tints += magnitude(colours.green - colours.red) + magnitude(colours.blue - colours.red);
                fractions += fraction_of(colours.green) + fraction_of(colours.blue);
            }
            if (image_format.colours == 4) {
                AT(tile, BLACK, u, v) = widen(pixels.black);
                fractions += fraction_of(widen(pixels.black));
            }
            if (image_format.alpha != Alpha_None) {
                AT(tile, ALPHA, u, v) = widen(pixels.last);
                changes += magnitude(widen(pixels.last) - tile[ALPHA * PLANE_SIZE]);
                fractions += fraction_of(widen(pixels.last));
            }
        }
    }
    return 1 << RED | (ANY(tints != ALL(0)) ? 1 << GREEN | 1 << BLUE : 0) | (ANY(changes != ALL(0)) ? 1 << ALPHA : 0) |
           (ANY(fractions != ALL(0)) ? 1 << FRACTIONS : 0);
}

// Sums the whole window, in each of the planes in `used`. Returns false, and leaves the sums unfinished, unless every
// pixel is sure to be close enough. That is judged by the widest difference in each plane.
INLINE bool sum_if_calm(const real *corner, const uint used, const real first_alpha, reals *sums) {
    reals bound = ALL(0);
    ROLLED for (int plane = 0; plane < MOST_PLANES; plane++) {
        if (!HAS(used, plane)) continue;
        const reals own = OWN(corner, plane);
        reals sum = ALL(plane == ALPHA ? first_alpha : 0), low = own, high = own;
        UNROLLED(v, SIDE) UNROLLED(u, SIDE) {
            const reals value = AT(corner, plane, u, v);
            sum += weights[v][u] * value, low = smaller(low, value), high = larger(high, value);
        }
        sums[plane] = sum;
        // A gray plane stands for three. The last term passes on a NaN, which `smaller` and `larger` may have dropped.
        const real factor = plane == RED ? (HAS(used, GREEN) ? 4 : 16) : plane == GREEN ? 7 : 5;
        const reals widest = Q_SCALE * larger(high - own, own - low);
        bound += (factor + Q_SCALE * larger(high, -low)) * widest * widest + 0 * sum;
        if (ANY(!(bound < 0.99 * DISTANCE_LIMIT))) return false;
    }
    return true;
}

// Between whole numbers, a squared distance times WHOLE_SCALE is a whole number too, and takes fewer steps to find.
// On that scale the limit ends in .75, which is further from a whole number than the host's rounding errors reach.
#define WHOLE_SCALE (2 * Q * Q * Q)

// Returns one plane's part of the squared distance to the pixel at (u, v): `(base ± mean) * difference²`. Only red's
// base of 4 has the plus. With `is_whole`, the result is multiplied by WHOLE_SCALE.
INLINE reals part_of(const real *corner, const int plane, const int u, const int v, const real base,
                     const bool is_whole) {
    const reals value = AT(corner, plane, u, v), own = OWN(corner, plane);
    const bool adds = base == 4;
    const reals whole_factor = adds ? 2 * Q * base + own + value : 2 * Q * base - own - value;
    if (is_whole) return whole_factor * (value - own) * (value - own);
    const reals mean = Q_SCALE / 2 * (value + own), difference = Q_SCALE * (value - own);
    return (adds ? base + mean : base - mean) * difference * difference;
}

// Finds the weight of each pixel in the window, which is zero unless it is close enough. Returns their sum.
INLINE reals weigh(const real *corner, const uint used, const bool is_whole, reals taken[SIDE][SIDE]) {
    reals total = ALL(0);
    ROLLED for (int v = 0; v < SIDE; v++) {
        ROLLED for (int u = 0; u < SIDE; u++) {
#define PART(plane, base) part_of(corner, plane, u, v, base, is_whole)
            reals distance = HAS(used, GREEN) ? PART(RED, 4) + PART(GREEN, 7) + PART(BLUE, 5)
                             : is_whole       ? PART(RED, 16)
                                              : PART(RED, 4) + PART(RED, 7) + PART(RED, 5);
            if (HAS(used, BLACK)) distance += PART(BLACK, 5);
            if (HAS(used, ALPHA)) distance += PART(ALPHA, 5);
            taken[v][u] = distance < DISTANCE_LIMIT * (is_whole ? WHOLE_SCALE : 1) ? ALL(weights[v][u]) : ALL(0);
            total += taken[v][u];
        }
    }
    return total;
}

// Does what `sum_close` does, in one go, for a tile that has only whole grays.
INLINE reals sum_close_grays(const real *corner, reals *sums) {
    reals sum = ALL(0), total = ALL(0);
    ROLLED for (int v = 0; v < SIDE; v++) UNROLLED(u, SIDE) {
        const reals distance = part_of(corner, RED, u, v, 16, true);
        const reals weight = distance < DISTANCE_LIMIT * WHOLE_SCALE ? ALL(weights[v][u]) : ALL(0);
        sum += weight * AT(corner, RED, u, v), total += weight;
    }
    sums[RED] = sum;
    return total;
}

// Sums the pixels that are close enough, in each of the planes in `used`. Returns the sum of their weights.
INLINE reals sum_close(const real *corner, const uint used, const real first_alpha, reals *sums) {
    if (used == 1 << RED) return sum_close_grays(corner, sums);
    reals taken[SIDE][SIDE];
    const reals total =
        HDRI && HAS(used, FRACTIONS) ? weigh(corner, used, false, taken) : weigh(corner, used, true, taken);
    ROLLED for (int plane = 0; plane < MOST_PLANES; plane++) {
        if (!HAS(used, plane)) continue;
        reals sum = ALL(plane == ALPHA ? first_alpha : 0);
        ROLLED for (int v = 0; v < SIDE; v++) UNROLLED(u, SIDE) {
            // A float that is left out may be a NaN, which a weight of zero would not remove.
            const reals value = AT(corner, plane, u, v);
            sum += taken[v][u] * (HDRI ? (taken[v][u] != ALL(0) ? value : ALL(0)) : value);
        }
        sums[plane] = sum;
    }
    return total;
}

// Returns the weighted mean, raised by a half as the host raises it. A pixel with a NaN is close to none, not even to
// itself, and keeps its samples.
INLINE reals mean_of(const reals sum, const reals total, const reals own, const bool truncates) {
    const reals mean = (sum + total / 2 - (truncates ? 1 : 0)) / total;
    if (!HDRI) return truncates ? FLOOR(mean) : mean;
    return total > ALL(0) ? mean : own;
}

// `truncates` is `Quirks::enhance_truncates`.
__kernel void enhance(SOURCE(src), TARGET(dst), const int2 rows, LAYOUT(src), const Border border,
                      const int truncates) {
    real tile[MOST_PLANES * PLANE_SIZE] __attribute__((aligned(64)));
    const bool has_black = src_format.colours == 4, has_alpha = src_format.alpha != Alpha_None;
    // ImageMagick 7 starts its sum of alphas from opaque.
    const real first_alpha = src_format.alpha == Alpha_Alpha ? Q : 0;
    FOR_TILES(left, top, WIDTH(dst), rows) {
        const int columns = (WIDTH(dst) - left + BATCH - 1) / BATCH * BATCH, lines = ROWS_END(rows) - top;
        const int2 size =
            (int2)(columns < TILE_WIDTH ? columns : TILE_WIDTH, lines < TILE_HEIGHT ? lines : TILE_HEIGHT);
        const uint used = load_tile(tile, PASS(src), PASS_LAYOUT(src), border, (int2)(left, top), size) |
                          (has_black && !truncates ? 1 << BLACK : 0);
        ROLLED for (int y = 0; y < size.s1; y++) ROLLED for (int x = 0; x < size.s0; x += BATCH) {
            const real *corner = tile + y * PITCH + x;
            reals sums[MOST_PLANES], total = ALL(ALL_WEIGHTS);
            if (!sum_if_calm(corner, used, first_alpha, sums)) total = sum_close(corner, used, first_alpha, sums);
#define MEAN(plane) mean_of(sums[plane], total, OWN(corner, plane), truncates)
            const reals red = MEAN(RED);
            Pixels pixels = {{red, red, red}, (samples)0, (samples)0};
            if (HAS(used, GREEN)) {
                pixels.colours.green = MEAN(GREEN), pixels.colours.blue = MEAN(BLUE);
            }
            if (has_black) pixels.black = narrow(truncates ? OWN(corner, BLACK) : MEAN(BLACK));
            if (has_alpha) {
                if (!HAS(used, ALPHA)) sums[ALPHA] = first_alpha + total * OWN(corner, ALPHA);
                pixels.last = narrow(MEAN(ALPHA));
            }
            write_pixels(PASS(dst), PASS_LAYOUT(src), left + x, top + y, pixels);
        }
    }
}
