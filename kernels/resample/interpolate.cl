// This file samples an image between its pixels, as `InterpolatePixelInfo` does. It follows batch.cl. The
// Interpolation_* names are generated from crates/plans/src/ops/resample/distort/plan.rs.

// Returns an int that stands for the same pixel as the whole number `i` does, on an axis of length `n`. Near a
// horizon, positions grow past any int.
INLINE int within_reach(const real i, const int mode, const int n) {
    const real far = 1 << 29;
    if (i > -far && i < far) return (int)i;
    const real period = 2.0 * n;
    const real near = mode == Extend_Tile || mode == Extend_Mirror ? i - period * FLOOR(i / period) : i;
    return (int)(near > -far ? near < far ? near : far : -far);
}

// Sets the weights of the taps along one axis, for a position that lies `s` past a pixel. Returns the range of taps
// that count, numbered from that pixel. Tap i has `weights[i + 1]`.
INLINE int2 weigh_axis(const int method, const real s, real *weights) {
    const real rest = 1 - s;
    if (method == Interpolation_Catrom || method == Interpolation_Spline) {
        const real bend = -0.5 * s * rest, sixth = 1.0 / 6.0;
        weights[0] = method == Interpolation_Catrom ? rest * bend : sixth * rest * rest * rest;
        weights[3] = method == Interpolation_Catrom ? s * bend : sixth * s * s * s;
        weights[1] = rest - weights[0] + (weights[3] - weights[0]);
        weights[2] = s - weights[3] - (weights[3] - weights[0]);
        return (int2)(-1, 3);
    }
    weights[0] = weights[3] = 1;
    weights[1] = method == Interpolation_Bilinear ? rest : 1;
    weights[2] = method == Interpolation_Bilinear ? s : 1;
    if (method == Interpolation_Blend) return (int2)(s >= 0.75 ? 1 : 0, s > 0.25 ? 2 : 1);
    if (method == Interpolation_Average9) return (int2)(-1, 2);
    if (method == Interpolation_Average16) return (int2)(-1, 3);
    return (int2)(0, method == Interpolation_Integer || method == Interpolation_Nearest ? 1 : 2);
}

// Sets `result` to the samples at (u, v), which are not rounded yet.
INLINE void interpolate(SOURCE(src), const Format format, const Border border, const int method,
                        const bool averages_start_opaque, const real u, const real v, real *result) {
    const real nudge = method == Interpolation_Nearest || method == Interpolation_Average9 ? 0.5 : 0;
    const real left = FLOOR(u + nudge), top = FLOOR(v + nudge);
    const int x = within_reach(left, border.x, WIDTH(src)), y = within_reach(top, border.y, HEIGHT(src));
    const bool is_blend = method == Interpolation_Blend;
    const bool is_average = method >= Interpolation_Average && method <= Interpolation_Average16;
    const bool is_copy = method == Interpolation_Integer || method == Interpolation_Nearest;
    // Blend adds down the columns first, and the others along the rows.
    real inner_weights[4], outer_weights[4];
    const int2 inner = weigh_axis(method, is_blend ? v - top : u - left, inner_weights);
    const int2 outer = weigh_axis(method, is_blend ? u - left : v - top, outer_weights);
    // The host's other sums start with their first term, so they keep a negative zero.
    const real nothing = is_average ? 0.0f : -0.0f;
    Sum total = sum_start(nothing);
    if (is_average && averages_start_opaque) total.channel[LAST] = Q;
    real total_weight = 0;
    _Pragma("nounroll") for (int j = outer.s0; j < outer.s1; j++) {
        // An average is one long sum, which each line carries on.
        Sum line = is_average ? total : sum_start(nothing);
        real line_weight = 0;
        _Pragma("nounroll") for (int i = inner.s0; i < inner.s1; i++) {
            real pixel[CHANNELS];
            load_virtual(PASS(src), border, x + (is_blend ? j : i), y + (is_blend ? i : j), pixel);
            const real alpha = format.weighted && !is_copy ? alpha_of(format, pixel[LAST]) : 1;
            const real weight = inner_weights[i + 1], colour_weight = is_average ? reciprocal(format, alpha) : weight;
            FOR_CHANNELS(c) {
                line.channel[c] += c < format.colours ? colour_weight * (alpha * pixel[c]) : weight * pixel[c];
            }
            line.coverage += weight * alpha;
            line_weight += weight;
        }
        const real weight = outer_weights[j + 1];
        FOR_CHANNELS(c) total.channel[c] = is_average ? line.channel[c] : total.channel[c] + weight * line.channel[c];
        total.coverage += weight * line.coverage;
        total_weight += weight * line_weight;
    }
    // The cubics leave their colours multiplied by alpha.
    const bool is_cubic = method == Interpolation_Catrom || method == Interpolation_Spline;
    const real of_alpha = is_cubic ? 1 : reciprocal(format, total_weight);
    const real of_colour = is_cubic || is_average ? of_alpha : reciprocal(format, total.coverage);
    FOR_CHANNELS(c) result[c] = (c < format.colours ? of_colour : of_alpha) * total.channel[c];
#if CHANNELS == 5
    // In CMYK, ImageMagick 6's cubic interpolations leave the black at zero.
    if (is_cubic && format.bgr) result[3] = 0;
#endif
}
