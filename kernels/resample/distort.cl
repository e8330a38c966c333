// This file mirrors `DistortImage`. It follows ellipse.cl. Its Rust side is crates/plans/src/ops/resample/distort/,
// where `Map` explains the coefficients and the Curve_* names come from.

typedef struct {
    real c[10];
    // These are the fields of `Viewport`, the filter's support, and the product of an ellipse's reaches past which the
    // host takes a shortcut.
    real corner[2], pixel_side, shift[2], support, oversize;
    // These are the samples of the sky beyond a horizon, and of the whole image's average.
    real matte[6], average[6];
} Numbers;

// Without `is_filtered`, every pixel is interpolated. `drops_negative` and `averages_start_opaque` are explained at
// `Sampler` in crates/plans/src/ops/resample/distort/plan.rs.
typedef struct {
    int curve, interpolation, is_filtered, drops_negative, averages_start_opaque, counts_events;
} Choices;

// (u, v) is where a point of the result lies in the source, and the next four are its derivatives: `ux` is du/dX, and
// so on. `validity` is 1 on the ground, 0 in the sky, and in between on a horizon.
typedef struct {
    reals u, v, ux, uy, vx, vy, validity;
} Places;

INLINE Places perspective(__global const real *c, const real pixel_side, const reals x, const real y) {
    const reals p = c[0] * x + c[1] * y + c[2], q = c[3] * x + c[4] * y + c[5], r = c[6] * x + c[7] * y + 1.0;
    const real tilt = (fabs(c[6]) > fabs(c[7]) ? c[6] : c[7]) * pixel_side;
    const reals s = 1.0 / r, ss = s * s, side = r * c[8] < ALL(0) ? ALL(0) : ALL(1);
    const reals validity = 2.0 * magnitude(r) < ALL(fabs(tilt)) ? 0.5 - c[8] * r / tilt : side;
    const Places places = {p * s, q * s, (r * c[0] - p * c[6]) * ss, (r * c[1] - p * c[7]) * ss,
                           (r * c[3] - q * c[6]) * ss, (r * c[4] - q * c[7]) * ss, validity};
    return places;
}

INLINE Places barrel(__global const real *c, const bool is_inverse, const reals at_x, const real at_y) {
    const reals x = at_x - c[8], y = ALL(at_y - c[9]), distance = roots(x * x + y * y);
    // The very centre stays where it is, and is only magnified.
    const reals r = distance > ALL(EPSILON) ? distance : ALL(0);
    reals fx = ((c[0] * r + c[1]) * r + c[2]) * r + c[3], fy = ((c[4] * r + c[5]) * r + c[6]) * r + c[7];
    reals gx = r > ALL(0) ? ((3 * c[0] * r + 2 * c[1]) * r + c[2]) / r : ALL(0);
    reals gy = r > ALL(0) ? ((3 * c[4] * r + 2 * c[5]) * r + c[6]) / r : ALL(0);
    if (is_inverse) {
        fx = 1.0 / fx, fy = 1.0 / fy;
        gx *= -fx * fx, gy *= -fy * fy;
    }
    const Places places = {r > ALL(0) ? x * fx + c[8] : at_x, r > ALL(0) ? y * fy + c[9] : ALL(at_y),
                           gx * x * x + fx, gx * x * y, gy * x * y, gy * y * y + fy, ALL(1)};
    return places;
}

// Whether the host takes the one pixel at (u, v), because all that the ellipse covers has the same colour.
INLINE bool is_plain(const Border border, const int width, const int height, const Ellipse e, const real u,
                     const real v) {
    const bool off_x = u + e.reach_x < 0 || u - e.reach_x > width - 1;
    const bool off_y = v + e.reach_y < 0 || v - e.reach_y > height - 1;
    if (border.x == Extend_Edge && border.y == Extend_Edge) return off_x && off_y;
    return (off_x && border.x == Extend_Fill) || (off_y && border.y == Extend_Fill);
}

// Mixes a pixel on the horizon with the matte colour, as `CompositePixelInfoBlend` does.
INLINE void mix_with_sky(const Format format, const real validity, __global const real *matte, real *pixel) {
    const bool is_opacity = format.alpha != Alpha_Alpha;
    const real own = pixel[LAST];
    const real ground = is_opacity ? 1 - Q_SCALE * (Q - validity * (Q - own)) : Q_SCALE * (validity * own);
    const real sky =
        is_opacity ? 1 - Q_SCALE * (Q - (1 - validity) * (Q - matte[LAST])) : Q_SCALE * ((1 - validity) * matte[LAST]);
    const real both = ground + sky < 0 ? 0 : ground + sky > 1 ? 1 : ground + sky;
    FOR_CHANNELS(c) pixel[c] = reciprocal(format, both) * (ground * pixel[c] + sky * matte[c]);
    pixel[LAST] = Q * (is_opacity ? 1 - both : both);
}

// Sets `pixel` to the result at (u, v), whatever is unusual about that place. Returns false if the host leaves it
// undefined, or lets it spill into later pixels.
INLINE bool resample(SOURCE(src), const Format format, const Border border, const Choices choices,
                     __global const Numbers *n, __global const real *weights, const real least, const Ellipse e, real u,
                     real v, const real validity, real *pixel) {
    // Past this size the host's result is undefined: it casts numbers that no integer holds, or goes on with the
    // previous pixel's ellipse.
    if (validity <= 0 || !(fabs(u) + fabs(v) + e.reach_x + e.reach_y < 1e15)) {
        FOR_CHANNELS(c) pixel[c] = n->matte[c];
        return validity <= 0;
    }
    int method = choices.interpolation;
    bool is_done = false;
    if (!choices.is_filtered) {
    } else if (is_plain(border, WIDTH(src), HEIGHT(src), e, u, v)) {
        method = Interpolation_Integer;
    } else if (e.half_row * e.reach_y <= n->oversize) {
        is_done = average_ellipse(PASS(src), format, border, e, u, v, least, weights, pixel);
        if (format.alpha == Alpha_Unused) pixel[LAST] = 0;
    } else if (border.x == Extend_Fill || border.y == Extend_Fill) {
        method = Interpolation_Integer;
        if (border.x != border.y) u = v = -1;
    } else if (border.x == Extend_Edge || border.y == Extend_Edge) {
        method = Interpolation_Average;
    } else {
        FOR_CHANNELS(c) pixel[c] = n->average[c];
        is_done = true;
    }
    if (is_done) {
    } else if (method == Interpolation_Integer) {
        // This is quicker than `interpolate`, and the corners of a rotated image are all like this.
        const int column = within_reach(FLOOR(u), border.x, WIDTH(src));
        load_virtual(PASS(src), border, column, within_reach(FLOOR(v), border.y, HEIGHT(src)), pixel);
    } else {
        interpolate(PASS(src), format, border, method, choices.averages_start_opaque, u, v, pixel);
    }
    if (validity < 1) mix_with_sky(format, validity, n->matte, pixel);
    // In an image without transparency, ImageMagick 6 does not set the opacity of a pixel that is averaged over an
    // ellipse. That opacity starts each row as zero, but any other value that a pixel gives it carries on to later
    // pixels.
    return !(choices.is_filtered && format.alpha == Alpha_Unused && pixel[LAST] != 0);
}

#if CPU_SCHEDULE
#define LANE(values, i) (((const real *)&(values))[i])
#else
#define LANE(values, i) (values)
#endif

__kernel void distort(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                      const Choices choices, __global const Numbers *restrict n, __global const real *restrict weights,
                      __global uint *counters) {
    __global const real *c = n->c;
    const real pixel_side = n->pixel_side, least = choices.drops_negative ? -1e-300 : -1;
    const bool is_affine = choices.curve == Curve_Affine;
    Ellipses e = {ALL(0), ALL(0), ALL(0), ALL(0), ALL(0), ALL(0), ALL(0)};
    bool has_ellipses = !choices.is_filtered;
    uint undefined = 0;
    FOR_BATCHES(first, j, WIDTH(dst), rows) {
        // Lanes past the end of the row repeat its last pixel, so that they read nothing else.
        LANES_OF(REAL) lanes;
        FOR_LANES(i) lanes.lane[i] = i;
        const reals x = (n->corner[0] + smaller(ALL(first) + lanes.all, ALL(WIDTH(dst) - 1)) + 0.5) * pixel_side;
        const real y = (n->corner[1] + j + 0.5) * pixel_side;
        Places at = {c[0] * x + c[1] * y + c[2], c[3] * x + c[4] * y + c[5], ALL(c[0]), ALL(c[1]), ALL(c[3]),
                     ALL(c[4]), ALL(1)};
        if (choices.curve == Curve_Perspective) at = perspective(c, pixel_side, x, y);
        else if (!is_affine) at = barrel(c, choices.curve == Curve_BarrelInverse, x, y);
        const reals u = at.u - n->shift[0] - 0.5, v = at.v - n->shift[1] - 0.5, validity = at.validity;
        if (!has_ellipses) {
            e = ellipses_of(pixel_side * at.ux, pixel_side * at.uy, pixel_side * at.vx, pixel_side * at.vy, n->support);
            has_ellipses = is_affine;
        }
#if CPU_SCHEDULE
        samples batch[CHANNELS];
        if (choices.is_filtered && !ANY(validity != ALL(1)) &&
            average_batch(PASS(src), format, e, u, v, least, weights, batch)) {
            write_batch(ROW(dst, j), first, WIDTH(dst), batch);
            continue;
        }
#endif
        const Ellipses each = e;
        _Pragma("nounroll") for (int i = 0; i < BATCH && first + i < WIDTH(dst); i++) {
            const Ellipse own = {LANE(each.a, i),       LANE(each.b, i),        LANE(each.c, i),
                                 LANE(each.reach_x, i), LANE(each.reach_y, i),  LANE(each.half_row, i),
                                 LANE(each.slope, i)};
            real pixel[CHANNELS];
            undefined += !resample(PASS(src), format, border, choices, n, weights, least, own, LANE(u, i), LANE(v, i),
                                   LANE(validity, i), pixel);
            store_pixel(ROW(dst, j), first + i, pixel);
        }
    }
    if (choices.counts_events) count_events(counters, undefined);
}
