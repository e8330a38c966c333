// This file mirrors `DistortImage`. It follows ellipse.cl. Its Rust side is crates/plans/src/ops/distort/, where
// `Map` explains the coefficients and the Curve_* names come from.

typedef struct {
    real c[10];
    // These are the fields of `Viewport`, the filter's support, and the product of an ellipse's reaches past which the
    // host takes a shortcut.
    real corner[2], step, shift[2], support, oversize;
    // These are the samples of the sky beyond a horizon, and of the whole image's average.
    real matte[6], average[6];
} Numbers;

// Without `is_filtered`, every pixel is interpolated. `drops_negative` is that of `Sampler`.
typedef struct {
    int curve, interpolation, is_filtered, drops_negative, counts_events;
} Choices;

// Where a point of the result lies in the source, with the derivatives of that. `validity` is 1 on the ground, 0 in
// the sky, and in between on a horizon.
typedef struct {
    real u, v, ux, uy, vx, vy, validity;
} Place;

INLINE Place perspective(__global const real *c, const real step, const real x, const real y) {
    const real p = c[0] * x + c[1] * y + c[2], q = c[3] * x + c[4] * y + c[5], r = c[6] * x + c[7] * y + 1;
    const real tilt = (fabs(c[6]) > fabs(c[7]) ? c[6] : c[7]) * step, s = 1 / r, ss = s * s;
    const real validity = 2 * fabs(r) < fabs(tilt) ? 0.5 - c[8] * r / tilt : r * c[8] < 0 ? 0 : 1;
    const Place place = {p * s, q * s, (r * c[0] - p * c[6]) * ss, (r * c[1] - p * c[7]) * ss,
                         (r * c[3] - q * c[6]) * ss, (r * c[4] - q * c[7]) * ss, validity};
    return place;
}

INLINE Place barrel(__global const real *c, const bool is_inverse, const real at_x, const real at_y) {
    const real x = at_x - c[8], y = at_y - c[9], r = sqrt(x * x + y * y);
    if (!(r > EPSILON)) {
        const Place centre = {at_x, at_y, is_inverse ? 1 / c[3] : c[3], 0, 0, is_inverse ? 1 / c[7] : c[7], 1};
        return centre;
    }
    real fx = ((c[0] * r + c[1]) * r + c[2]) * r + c[3], fy = ((c[4] * r + c[5]) * r + c[6]) * r + c[7];
    real gx = ((3 * c[0] * r + 2 * c[1]) * r + c[2]) / r, gy = ((3 * c[4] * r + 2 * c[5]) * r + c[6]) / r;
    if (is_inverse) {
        fx = 1 / fx, fy = 1 / fy;
        gx *= -fx * fx, gy *= -fy * fy;
    }
    const Place place = {x * fx + c[8], y * fy + c[9], gx * x * x + fx, gx * x * y, gy * x * y, gy * y * y + fy, 1};
    return place;
}

// Whether the host takes the one pixel at (u, v), because all that the ellipse covers has the same colour.
INLINE bool is_plain(const Border border, const int width, const int height, const Ellipse e, const real u, const real v) {
    const bool off_x = u + e.reach_x < 0 || u - e.reach_x > width - 1, off_y = v + e.reach_y < 0 || v - e.reach_y > height - 1;
    if (border.x == Extend_Edge && border.y == Extend_Edge) return off_x && off_y;
    return (off_x && border.x == Extend_Fill) || (off_y && border.y == Extend_Fill);
}

// Mixes a pixel on the horizon with the matte colour, as `CompositePixelInfoBlend` does.
INLINE void mix_with_sky(const Format format, const real validity, __global const real *matte, real *pixel) {
    const bool is_opacity = format.alpha != Alpha_Alpha;
    const real own = format.alpha == Alpha_Unused ? 0 : pixel[LAST];
    const real ground = is_opacity ? 1 - Q_SCALE * (Q - validity * (Q - own)) : Q_SCALE * (validity * own);
    const real sky = is_opacity ? 1 - Q_SCALE * (Q - (1 - validity) * (Q - matte[LAST])) : Q_SCALE * ((1 - validity) * matte[LAST]);
    const real both = ground + sky < 0 ? 0 : ground + sky > 1 ? 1 : ground + sky;
    FOR_CHANNELS(c) pixel[c] = reciprocal(format, both) * (ground * pixel[c] + sky * matte[c]);
    pixel[LAST] = Q * (is_opacity ? 1 - both : both);
}

__kernel void distort(SOURCE(src), TARGET(dst), const int2 rows, const Format format, const Border border,
                      const Choices choices, __global const Numbers *restrict n, __global const real *restrict weights,
                      __global uint *counters) {
    __global const real *c = n->c;
    const real step = n->step, least = choices.drops_negative ? -1e-300 : -1;
    const bool is_affine = choices.curve == Curve_Affine;
    Ellipse e = {0, 0, 0, 0, 0, 0, 0};
    bool has_ellipse = !choices.is_filtered;
    uint undefined = 0;
    FOR_EACH(i, j, WIDTH(dst), rows) {
        const real x = (n->corner[0] + i + 0.5) * step, y = (n->corner[1] + j + 0.5) * step;
        Place at = {c[0] * x + c[1] * y + c[2], c[3] * x + c[4] * y + c[5], c[0], c[1], c[3], c[4], 1};
        if (choices.curve == Curve_Perspective) at = perspective(c, step, x, y);
        else if (!is_affine) at = barrel(c, choices.curve == Curve_BarrelInverse, x, y);
        real u = at.u - n->shift[0] - 0.5, v = at.v - n->shift[1] - 0.5, pixel[CHANNELS];
        if (!has_ellipse) {
            e = ellipse_of(step * at.ux, step * at.uy, step * at.vx, step * at.vy, n->support);
            has_ellipse = is_affine;
        }
        // The host would cast these to integers, or go on with the last pixel's ellipse.
        const bool is_defined = fabs(u) + fabs(v) + e.reach_x + e.reach_y < 1e15;
        if (at.validity <= 0 || !is_defined) {
            undefined += !(at.validity <= 0);
            FOR_CHANNELS(c) pixel[c] = n->matte[c];
            store_pixel(ROW(dst, j), i, pixel);
            continue;
        }

        int method = choices.interpolation;
        bool is_done = false;
        if (!choices.is_filtered) {
        } else if (is_plain(border, WIDTH(src), HEIGHT(src), e, u, v)) {
            method = Interpolation_Integer;
        } else if (e.half_row * e.reach_y <= n->oversize) {
            is_done = average_ellipse(PASS(src), format, border, e, u, v, least, weights, pixel);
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
            interpolate(PASS(src), format, border, method, u, v, pixel);
        }
        if (at.validity < 1) mix_with_sky(format, at.validity, n->matte, pixel);
        store_pixel(ROW(dst, j), i, pixel);
    }
    if (choices.counts_events) count_events(counters, undefined);
}
