// This file averages the pixels within an ellipse, as `ResamplePixelColor` does. It follows interpolate.cl.
// WEIGHT_COUNT is generated from crates/plans/src/ops/resample/distort/plan.rs.
//
// A tap's weight comes from a table, by the square of its distance. The weight jumps from one entry to the next, and
// simple scales put many taps exactly on such a jump. So every sum here is made in the host's order, and from the
// host's recurrences.

// A tap that is (x, y) from the centre has the entry a x x + b x y + c y y of the table. `reach` is half the ellipse's
// width and height. `half_row` is half its longest row, and each row starts `slope` further right than the one above.
#define ELLIPSE_OF(type) struct { type a, b, c, reach_x, reach_y, half_row, slope; }
typedef ELLIPSE_OF(real) Ellipse;
typedef ELLIPSE_OF(reals) Ellipses;

// Returns the ellipses for maps that have these derivatives: du/dX, du/dY, dv/dX and dv/dY. Their axes are the singular
// values, raised to at least one pixel. This mirrors `ScaleResampleFilter`.
INLINE Ellipses ellipses_of(const reals ux, const reals uy, const reals vx, const reals vy, const real support) {
    const reals across = ux * ux + uy * uy, down = vx * vx + vy * vy, mixed = ux * vx + uy * vy;
    const reals area = ux * vy - uy * vx, both = across + down, gap = (both + (area + area)) * (both - (area + area));
    const reals root = roots(larger(gap, ALL(0))), long_square = 0.5 * (both + root);
    const reals short_square = 0.5 * (both - root);
    const reals over_across = long_square - across, over_down = long_square - down;
    const reals along_x = over_across * over_across >= over_down * over_down ? mixed : over_down;
    const reals along_y = over_across * over_across >= over_down * over_down ? over_across : mixed;
    const reals norm = roots(along_x * along_x + along_y * along_y);
    const reals unit_x = norm > ALL(0) ? along_x / norm : ALL(1), unit_y = norm > ALL(0) ? along_y / norm : ALL(0);
    const reals major = roots(larger(ALL(1), long_square)), minor = roots(larger(ALL(1), short_square));
    const reals px = unit_x * major, py = unit_y * major, qx = -unit_y * minor, qy = unit_x * minor;
    const reals a = py * py + qy * qy, b = -2.0 * (px * py + qx * qy), c = px * px + qx * qx;
    const reals rim = major * minor * (major * minor) * support * support, divisor = a * c - 0.25 * b * b;
    const reals scale = (real)WEIGHT_COUNT / rim;
    const Ellipses ellipses = {a * scale, b * scale, c * scale, roots(c * rim / divisor), roots(a * rim / divisor),
                               roots(rim / a), -b / (2.0 * a)};
    return ellipses;
}

// Sets `result` to the rounded average of the ellipse around (u, v). Returns false if that holds no weight. A tap
// counts if its entry is above `least`.
INLINE bool average_ellipse(SOURCE(src), const Format format, const Border border, const Ellipse e, const real u,
                            const real v, const real least, __global const real *weights, real *result) {
    const real top = -FLOOR(-(v - e.reach_y)), bend = 2 * e.a;
    const int rows = (int)(FLOOR(v + e.reach_y) - top) + 1, count = (int)(2 * e.half_row + 1);
    const int first_row = within_reach(top, border.y, HEIGHT(src));
    Sum sum = sum_start(0);
    real total = 0, start = u + (top - v) * e.slope - e.half_row, row = top;
    _Pragma("nounroll") for (int y = first_row; y < first_row + rows; y++, row += 1, start += e.slope) {
        const real column = -FLOOR(-start), dx = column - u, dy = row - v;
        real entry = (e.a * dx + e.b * dy) * dx + e.c * dy * dy, growth = e.a * (2 * dx + 1) + e.b * dy;
        const int first = within_reach(column, border.x, WIDTH(src));
        const bool is_inside = (uint)y < (uint)HEIGHT(src) && first >= 0 && first + count <= WIDTH(src);
        _Pragma("nounroll") for (int x = first; x < first + count; x++, entry += growth, growth += bend) {
            if (!(entry > least && entry < WEIGHT_COUNT)) continue;
            real pixel[CHANNELS];
            if (is_inside) {
                load_pixel(ROW(src, y), x, pixel);
            } else {
                load_virtual(PASS(src), border, x, y, pixel);
            }
            const real weight = weights[(int)entry];
            const real covered = format.weighted ? weight * alpha_of(format, pixel[LAST]) : weight;
            FOR_CHANNELS(c) sum.channel[c] += (c == LAST ? weight : covered) * pixel[c];
            sum.coverage += covered;
            total += weight;
        }
    }
    if (total <= EPSILON || sum.coverage <= EPSILON) return false;
    const real of_colour = 1 / sum.coverage, of_last = 1 / total;
    FOR_CHANNELS(c) result[c] = to_sample((c == LAST ? of_last : of_colour) * sum.channel[c]);
    return true;
}

#if CPU_SCHEDULE

// ---- The same for a batch of ellipses that lie within the image, which most do
//
// Vectors work out the table's entry for each tap of the whole batch. Then each pixel adds up its own taps, with its
// channels side by side in a vector. No tap is branched on: one that does not count gets the zero after the table.

// A batch lists this many taps of each ellipse before it adds them up.
#define TAPS_AT_ONCE 64

#if CHANNELS == 1
#define PIXEL_LANES
#elif CHANNELS == 2
#define PIXEL_LANES 2
#elif CHANNELS <= 4
#define PIXEL_LANES 4
#else
#define PIXEL_LANES 8
#endif
typedef JOIN(REAL, PIXEL_LANES) colours;
typedef union {
    colours all;
    real lane[sizeof(colours) / sizeof(real)];
} Pixel;

#define SPARE_LANE (CHANNELS < 3 ? 0 : 3)

// Loads a pixel as one vector. It may read up to three samples past the pixel.
INLINE colours whole_pixel(__global const sample *from) {
#if CHANNELS == 1
    return *from;
#elif HDRI
    return CONVERT_VECTOR(double, PIXEL_LANES, LOAD_VECTOR(SAMPLE, PIXEL_LANES, from));
#else
    return CONVERT_VECTOR(double, PIXEL_LANES,
                          CONVERT_VECTOR(int, PIXEL_LANES, LOAD_VECTOR(SAMPLE, PIXEL_LANES, from)));
#endif
}

// Adds the taps that have been listed to each pixel's sums. Without `has_alpha`, the coverage is the same as the total
// weight, and is not summed apart. With `has_spare_lane`, the lane after three colours adds up the weights.
INLINE void add_taps(__global const sample *image, const Format format, const bool has_alpha,
                     const bool has_spare_lane, const int count,
                     const int (*entries)[BATCH], const int (*places)[BATCH], __global const real *weights, Pixel *sums,
                     real *totals, real *coverages) {
    // Four pixels at a time keep the adder busy, although each sum must wait for its last term.
    _Pragma("nounroll") for (int first = 0; first < BATCH; first += 4) {
        colours sum[4];
        real total[4], coverage[4];
        UNROLLED(i, 4) sum[i] = sums[first + i].all, total[i] = totals[first + i], coverage[i] = coverages[first + i];
        _Pragma("nounroll") for (int t = 0; t < count; t++) {
            UNROLLED(i, 4) {
                const real weight = weights[(uint)entries[t][first + i]];
                Pixel pixel = {whole_pixel(image + (uint)places[t][first + i])};
                if (has_spare_lane) pixel.lane[SPARE_LANE] = 1;
                const real covered = has_alpha ? weight * alpha_of(format, pixel.lane[LAST]) : weight;
                Pixel factors = {(colours)covered};
                if (has_alpha) factors.lane[LAST] = weight, coverage[i] += covered;
                sum[i] += factors.all * pixel.all;
                if (!has_spare_lane) total[i] += weight;
            }
        }
        if (has_spare_lane) {
            UNROLLED(i, 4) total[i] = ((Pixel){sum[i]}).lane[SPARE_LANE];
        }
        UNROLLED(i, 4) {
            sums[first + i].all = sum[i], totals[first + i] = total[i];
            coverages[first + i] = has_alpha ? coverage[i] : total[i];
        }
    }
}

INLINE real most_of(const reals values) {
    const LANES_OF(REAL) lanes = {values};
    real most = lanes.lane[0];
    FOR_LANES(i) most = lanes.lane[i] > most ? lanes.lane[i] : most;
    return most;
}

// Sets `results` to the batch's samples, and returns true, if nothing about it is unusual. Otherwise its pixels must
// be taken one by one.
INLINE bool average_batch(SOURCE(src), const Format format, const Ellipses e, const reals u, const reals v,
                          const real least, __global const real *weights, samples *results) {
    const reals top = -FLOOR(-(v - e.reach_y)), bottom = FLOOR(v + e.reach_y), counts = FLOOR(2.0 * e.half_row + 1.0);
    const real most_counts = most_of(counts);
    // A row's middle is no further from the centre than the ellipse reaches. `whole_pixel` needs a margin too.
    const reals side = e.reach_x + most_counts + 4.0;
    const longs is_between_sides = (u > side) & (u + side < ALL(WIDTH(src)));
    if (ANY(~(is_between_sides & (top >= ALL(0)) & (bottom >= top) & (bottom < ALL(HEIGHT(src)))))) return false;
    const real highest = -most_of(-top);
    if ((most_of(bottom) - highest + 1) * STRIDE(src) > INT_MAX) return false;
    __global const sample *image = ROW(src, (int)highest);
    const int rows = (int)most_of(bottom - top) + 1, count = (int)most_counts;

    union { ints all[TAPS_AT_ONCE]; int lane[TAPS_AT_ONCE][BATCH]; } entries, places;
    Pixel sums[BATCH];
    LANES_OF(REAL) totals = {ALL(0)}, coverages = {ALL(0)};
    FOR_LANES(i) sums[i].all = (colours)0;
    const bool is_last_unused = CHANNELS == 4 && format.alpha == Alpha_Unused;
    // The next row of the result will most likely read the row below.
    READ_SOON(ROW(src, (int)bottom.s0 + 1) + (int)u.s0 * CHANNELS);
    READ_SOON(ROW(src, (int)bottom.s4 + 1) + (int)u.s4 * CHANNELS);
    const reals bend = 2.0 * e.a;
    reals start = u + (top - v) * e.slope - e.half_row, row = top;
    int listed = 0;
    _Pragma("nounroll") for (int j = 0; j < rows; j++, row += 1.0, start += e.slope) {
        const reals column = -FLOOR(-start), dx = column - u, dy = row - v;
        reals entry = (e.a * dx + e.b * dy) * dx + e.c * dy * dy, growth = e.a * (2.0 * dx + 1.0) + e.b * dy;
        // An ellipse that is smaller than the others reads its own last row for the rows that it lacks.
        const ints length = CAST(int, row <= bottom ? counts : ALL(0));
        ints place = CAST(int, (smaller(row, bottom) - highest) * (real)STRIDE(src) +
                                   (row <= bottom ? column : FLOOR(u)) * (real)CHANNELS);
        _Pragma("nounroll") for (int i = 0; i < count; i++, entry += growth, growth += bend, place += CHANNELS) {
            const ints counted =
                (length > i) & CAST(int, entry > ALL(least)) ? CAST(int, smaller(entry, ALL(WEIGHT_COUNT)))
                                                             : (ints)WEIGHT_COUNT;
            entries.all[listed] = counted, places.all[listed] = place;
            // A tap that counts for no pixel is left out.
            listed += ANY(counted != WEIGHT_COUNT);
            if (listed < TAPS_AT_ONCE && (j + 1 < rows || i + 1 < count)) continue;
#define ADD_TAPS(has_alpha, has_spare_lane) \
    add_taps(image, format, has_alpha, has_spare_lane, listed, entries.lane, places.lane, weights, sums, totals.lane, \
             coverages.lane)
            if (CHANNELS != 1 && CHANNELS != 3 && format.weighted) ADD_TAPS(true, false);
            else if (CHANNELS == 3 || is_last_unused) ADD_TAPS(false, true);
            else ADD_TAPS(false, false);
            listed = 0;
        }
    }

    const reals of_colour = 1.0 / coverages.all, of_last = 1.0 / totals.all;
    // Zero times a sample that is not finite would have spoilt a sum.
    reals spoilt = ALL(0);
    FOR_CHANNELS(c) {
        LANES_OF(REAL) sum;
        FOR_LANES(i) sum.lane[i] = sums[i].lane[c];
        results[c] = narrow((c == LAST ? of_last : of_colour) * sum.all);
        if (c == LAST && format.alpha == Alpha_Unused) results[c] = (samples)0;
        spoilt += sum.all - sum.all;
    }
    return !ANY((totals.all <= ALL(EPSILON)) | (coverages.all <= ALL(EPSILON)) | (spoilt != ALL(0)));
}

#endif
