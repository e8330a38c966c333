// This file averages the pixels within an ellipse, as `ResamplePixelColor` does. It follows interpolate.cl. STEPS is
// generated from crates/plans/src/ops/distort/plan.rs.
//
// A tap's weight comes from a table, by the square of its distance. That table is a staircase, and simple scales put
// many taps exactly on its steps. So every sum here is made in the host's order, and from the host's recurrences.

typedef struct {
    // A tap that is (x, y) from the centre has the entry a x x + b x y + c y y of the table.
    real a, b, c;
    // `reach` is half the ellipse's width and height. `half_row` is half its longest row, and each row starts
    // `slope` further right than the one above.
    real reach_x, reach_y, half_row, slope;
} Ellipse;

// Returns the ellipse for a map that has these derivatives: du/dX, du/dY, dv/dX and dv/dY. Its axes are their
// singular values, raised to at least one pixel. This mirrors `ScaleResampleFilter`.
INLINE Ellipse ellipse_of(const real ux, const real uy, const real vx, const real vy, const real support) {
    const real across = ux * ux + uy * uy, down = vx * vx + vy * vy, mixed = ux * vx + uy * vy;
    const real area = ux * vy - uy * vx, both = across + down, gap = (both + (area + area)) * (both - (area + area));
    const real root = sqrt(gap > 0 ? gap : 0), larger = 0.5 * (both + root), smaller = 0.5 * (both - root);
    const bool by_across = (larger - across) * (larger - across) >= (larger - down) * (larger - down);
    const real along_x = by_across ? mixed : larger - down, along_y = by_across ? larger - across : mixed;
    const real norm = sqrt(along_x * along_x + along_y * along_y);
    const real unit_x = norm > 0 ? along_x / norm : 1, unit_y = norm > 0 ? along_y / norm : 0;
    const real major = larger <= 1 ? 1 : sqrt(larger), minor = smaller <= 1 ? 1 : sqrt(smaller);
    const real px = unit_x * major, py = unit_y * major, qx = -unit_y * minor, qy = unit_x * minor;
    const real a = py * py + qy * qy, b = -2 * (px * py + qx * qy), c = px * px + qx * qx;
    const real rim = major * minor * (major * minor) * support * support, divisor = a * c - 0.25 * b * b;
    const real scale = STEPS / rim;
    const Ellipse ellipse = {a * scale, b * scale, c * scale, sqrt(c * rim / divisor), sqrt(a * rim / divisor),
                             sqrt(rim / a), -b / (2 * a)};
    return ellipse;
}

typedef struct {
    Sum sum;
    real weight;
} Taps;

INLINE void add_tap(Taps *taps, const Format format, const bool has_alpha, const real weight, const real *pixel) {
    const real covered = has_alpha ? weight * alpha_of(format, pixel[LAST]) : weight;
    taps->weight += weight;
    taps->sum.coverage += covered;
    FOR_CHANNELS(c) taps->sum.channel[c] += (c == LAST ? weight : covered) * pixel[c];
}

// Adds a row of taps that lies within the image. `entry` is the first tap's place in the table, and `growth` what the
// second has more. A tap counts if its entry is above `least`. `weights` ends with a pixel's worth of zeros.
INLINE void add_row(Taps *taps, const Format format, const bool has_alpha, __global const sample *row, const int x,
                    const int count, real entry, real growth, const real bend, const real least,
                    __global const real *weights) {
    _Pragma("nounroll") for (int i = x; i < x + count; i++, entry += growth, growth += bend) {
        const bool counts = (entry > least) & (entry < STEPS);
        real pixel[CHANNELS];
#if CPU_SCHEDULE
        // A branch here would often be mispredicted, so a tap that does not count adds zeros instead.
        load_pixel(counts ? row + i * CHANNELS : (__global const sample *)(weights + STEPS), 0, pixel);
#else
        if (!counts) continue;
        load_pixel(row, i, pixel);
#endif
        add_tap(taps, format, has_alpha, weights[(int)(counts ? entry : STEPS)], pixel);
    }
}

// Sets `result` to the rounded average of the ellipse around (u, v). Returns false if that holds no weight.
INLINE bool average_ellipse(SOURCE(src), const Format format, const Border border, const Ellipse e, const real u,
                            const real v, const real least, __global const real *weights, real *result) {
    const real top = -FLOOR(-(v - e.reach_y)), bend = 2 * e.a;
    const int rows = (int)(FLOOR(v + e.reach_y) - top) + 1, count = (int)(2 * e.half_row + 1);
    const int first_row = within_reach(top, border.y, HEIGHT(src));
    Taps taps = {sum_start(0), 0};
    real start = u + (top - v) * e.slope - e.half_row, row = top;
    _Pragma("nounroll") for (int y = first_row; y < first_row + rows; y++, row += 1, start += e.slope) {
        const real column = -FLOOR(-start), dx = column - u, dy = row - v;
        real entry = (e.a * dx + e.b * dy) * dx + e.c * dy * dy, growth = e.a * (2 * dx + 1) + e.b * dy;
        const int x = within_reach(column, border.x, WIDTH(src));
        if ((uint)y < (uint)HEIGHT(src) && x >= 0 && x + count <= WIDTH(src)) {
            if (CHANNELS != 1 && CHANNELS != 3 && format.weighted) {
                add_row(&taps, format, true, ROW(src, y), x, count, entry, growth, bend, least, weights);
            } else {
                add_row(&taps, format, false, ROW(src, y), x, count, entry, growth, bend, least, weights);
            }
            continue;
        }
        _Pragma("nounroll") for (int i = x; i < x + count; i++, entry += growth, growth += bend) {
            if (!(entry > least && entry < STEPS)) continue;
            real pixel[CHANNELS];
            load_virtual(PASS(src), border, i, y, pixel);
            add_tap(&taps, format, format.weighted, weights[(int)entry], pixel);
        }
    }
    if (taps.weight <= EPSILON || taps.sum.coverage <= EPSILON) return false;
    const real of_colour = 1 / taps.sum.coverage, of_last = 1 / taps.weight;
    FOR_CHANNELS(c) result[c] = to_sample((c == LAST ? of_last : of_colour) * taps.sum.channel[c]);
    return true;
}
