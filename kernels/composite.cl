// This file lays a source image on a canvas. The Operator_* names are generated from
// crates/plans/src/ops/composite.rs, and the Alpha_* names from crates/plans/src/image.rs.
//
// Each formula keeps the order of operations of the host that it comes from, so that it rounds alike, and works on
// all samples of a pixel at once. These short names are used throughout:
//
//   s, d       The samples of the source and of the canvas (the destination).
//   sa, da     Their alphas, from 0 to 1.
//   sca, dca   Their samples, scaled to lie from 0 to 1 and multiplied by their alphas.

#if CHANNELS <= 2
#define PIXEL_LANES 2
#elif CHANNELS <= 4
#define PIXEL_LANES 4
#else
#define PIXEL_LANES 8
#endif
typedef JOIN(REAL, PIXEL_LANES) colours;
typedef union {
    colours all;
    real lane[PIXEL_LANES];
} Pixel;

// This mirrors `Choices` in crates/plans/src/ops/composite.rs, and selects the operator and the host's version of
// its formula.
//
//   mode                   The operator.
//   clamps                 Float results are limited to the range.
//   fades_outside          The canvas's alpha is multiplied by `canvas_factor` outside the source too.
//   by_channel             Multiply and Screen treat each channel alone, as ImageMagick 6 does without Sync.
//   uses_opacity           The formulas are ImageMagick 6's.
//   multiplies_alphas      Multiply gives the product of the alphas, as ImageMagick 7 does before 7.1.0-14.
//   unpremultiplies        Multiply, Screen and ColorDodge have the formulas of 7.1.2-16 and later.
//   screen_adds_the_rest   Screen has the formula of 7.1.2-28 and later.
typedef struct {
    int mode, clamps, fades_outside, by_channel;
    int uses_opacity, multiplies_alphas, unpremultiplies, screen_adds_the_rest;
} Choices;

typedef struct {
    Format format;
    int mode;
    Choices choices;
    real source_factor, canvas_factor;
} Rules;

// `unit` limits a value to lie from 0 to 1, and `clipped` from 0 to `most`. Both let NaN pass through.
INLINE real unit(const real x) {
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

INLINE colours clipped(const colours x, const real most) {
    const colours low = x < (colours)0 ? (colours)0 : x;
    return low > (colours)most ? (colours)most : low;
}

INLINE colours reciprocals(const Format format, const colours x) {
    const colours negative = (colours)(format.signed_reciprocal ? -1 / EPSILON : 1 / EPSILON);
    const colours of_nan = (colours)(format.signed_reciprocal ? 1 / EPSILON : NAN);
    const colours tiny = x < (colours)0 ? negative : x == x ? (colours)(1 / EPSILON) : of_nan;
    return ((x >= (colours)EPSILON) | (x <= (colours)(-EPSILON))) ? (real)1 / x : tiny;
}

// `both` is the colour of the part of a pixel where the source and the canvas overlap. This adds the parts that
// only one of them covers.
INLINE colours with_the_rest(const colours both, const colours sca, const real sa, const colours dca, const real da) {
    return both + sca * (1 - da) + dca * (1 - sa);
}

// Returns the overlapping part of ColorDodge, as hosts before 7.1.2-16 compute it.
INLINE colours old_dodge(const Format format, const colours sca, const real sa, const colours dca, const real da) {
    const colours most = (colours)(sa * da);
    return sca * da + dca * sa >= most ? most : dca * sa * sa * reciprocals(format, sa - sca);
}

// Applies ImageMagick 7's formulas. It returns the colours, and sets `last` to the alpha sample.
INLINE colours compose7(const Rules rules, const colours s, const real sa, const colours d, const real da, real *last) {
    const real p = rules.source_factor, q = rules.canvas_factor, either = sa + da - sa * da;
    const real alpha = rules.mode == Operator_Over       ? either
                       : rules.mode == Operator_Dissolve ? p * sa * (-q * da) + p * sa + q * da
                                                : unit(rules.mode == Operator_Blend ? p * sa + q * da : either);
    const real gamma = reciprocal(rules.format, alpha);
    const colours sca = Q_SCALE * sa * s, dca = Q_SCALE * da * d;
    const bool late = rules.choices.unpremultiplies;
    *last = rules.mode == Operator_Multiply && rules.choices.multiplies_alphas ? Q * sa * da : Q * alpha;

    if (rules.mode == Operator_Over) return Q * gamma * (sca + dca * (1 - sa));
    if (rules.mode == Operator_Blend) return gamma * (p * sa * s + q * da * d);
    if (rules.mode == Operator_Dissolve) return gamma * (p * sa * s - p * sa * q * da * d + q * da * d);
    if (rules.mode == Operator_Multiply) return (late ? Q : Q * gamma) * with_the_rest(sca * dca, sca, sa, dca, da);
    if (!late) {
        if (rules.mode == Operator_Screen) return Q * gamma * (sca + dca - sca * dca);
        return Q * gamma * with_the_rest(old_dodge(rules.format, sca, sa, dca, da), sca, sa, dca, da);
    }

    colours source = sa > 0 ? sca / sa : (colours)0, canvas = da > 0 ? dca / da : (colours)0;
    if (rules.mode == Operator_Screen && !rules.choices.screen_adds_the_rest) {
        return either > 0 ? Q * clipped(either * (source + canvas - source * canvas), 1) : (colours)0;
    }
    source = clipped(source, 1), canvas = clipped(canvas, 1);
    if (rules.mode == Operator_Screen) {
        return Q * clipped(with_the_rest(sa * da * (source + canvas - source * canvas), sca, sa, dca, da), 1);
    }
    const colours ratio = canvas / (1 - source);
    const colours dodged = ((source >= (colours)1) | (ratio > (colours)1)) ? (colours)1 : ratio;
    return Q * gamma * with_the_rest(sa * da * dodged, sca, sa, dca, da);
}

// Applies ImageMagick 6's formulas, which take the opacity samples `so` and `dop` in place of alphas. It returns
// the colours, and sets `last` to the opacity sample.
INLINE colours compose6(const Rules rules, const colours s, real so, const colours d, real dop, real *last) {
    if (rules.mode == Operator_Blend || rules.mode == Operator_Dissolve) {
        so = Q - rules.source_factor * (Q - so);
        dop = Q - rules.canvas_factor * (Q - dop);
    }
    const real sa = 1 - Q_SCALE * so, da = 1 - Q_SCALE * dop;
    const real either = rules.mode == Operator_Blend ? unit(sa + da) : sa + da - sa * da, alpha = unit(either);
    *last = Q * (1 - alpha);

    if (rules.mode == Operator_Blend) return reciprocal(rules.format, either) * (sa * s + da * d);
    if (rules.mode == Operator_Over || rules.mode == Operator_Dissolve) {
        return reciprocal(rules.format, either) * (sa * s + da * d * (1 - sa));
    }
    if (rules.choices.by_channel) {
        *last = Q * (1 - (rules.mode == Operator_Multiply ? sa * da : either));
        const colours source = Q_SCALE * s, canvas = Q_SCALE * d;
        return rules.mode == Operator_Multiply ? source * d : Q * (source + canvas - source * canvas);
    }
    const real gamma = Q / (alpha < EPSILON ? EPSILON : alpha);
    if (rules.mode == Operator_Screen) {
        const colours sca = s * (sa * Q_SCALE), dca = d * (da * Q_SCALE);
        return gamma * (sca + dca - sca * dca);
    }
    const colours sca = Q_SCALE * s * sa, dca = Q_SCALE * d * da;
    const colours both = rules.mode == Operator_Multiply ? sca * dca : old_dodge(rules.format, sca, sa, dca, da);
    return gamma * with_the_rest(both, sca, sa, dca, da);
}

// Writes the canvas to `dst` with the source laid on it, as `CompositeImage` does.
//
// - `format` describes the canvas. `layer` describes the source, as (x offset, y offset, channels, kind of alpha).
// - `pairing` holds, for each sample of a canvas pixel, the position of the sample that it meets in a source pixel,
//   or -1 if there is none.
// - `source_factor` and `canvas_factor` are what Blend and Dissolve multiply the two alphas by.
__kernel void composite(SOURCE(canvas), SOURCE(source), TARGET(dst), const int2 rows, const Format format,
                        const int4 layer, const int8 pairing, const Choices choices, const real source_factor,
                        const real canvas_factor) {
    const Rules rules = {format, choices.mode, choices, source_factor, canvas_factor};
    const bool version6 = choices.uses_opacity, clamps = HDRI && choices.clamps;
    // ImageMagick 6 inverts CMYK samples before it composes them, and again afterwards.
    const bool inverted = version6 && format.colours == 4;
    const bool source_has_alpha = layer.s3 == Alpha_Alpha || layer.s3 == Alpha_Opacity;
    const int position[6] = {pairing.s0, pairing.s1, pairing.s2, pairing.s3, pairing.s4, pairing.s5};
    const real opaque = version6 ? 0 : Q;

    FOR_EACH(x, y, WIDTH(dst), rows) {
        Pixel s = {(colours)0}, d = {(colours)0}, result;
        load_pixel(ROW(canvas, y), x, d.lane);
        const real canvas_last = HAS_ALPHA(format) ? d.lane[LAST] : opaque;
        const int column = x - layer.s0, row = y - layer.s1;

        if ((uint)column >= (uint)WIDTH(source) || (uint)row >= (uint)HEIGHT(source)) {
            result = d;
            if (choices.fades_outside) {
                if (inverted) result.all = Q - (Q - d.all);
                result.lane[LAST] = Q - canvas_factor * (Q - canvas_last);
                if (clamps) result.all = clipped(result.all, Q);
                if (!HAS_ALPHA(format)) result.lane[LAST] = d.lane[LAST];
            }
            store_pixel(ROW(dst, y), x, result.lane);
            continue;
        }

        __global const sample *from = ROW(source, row) + column * layer.s2;
        FOR_CHANNELS(c) s.lane[c] = position[c] < 0 ? 0 : from[position[c]];
        const real source_last = source_has_alpha ? from[layer.s2 - 1] : opaque;
        real last;
        if (rules.mode == Operator_Copy) {
            result = s;
        } else {
            if (version6) {
                result.all = compose6(rules, inverted ? Q - s.all : s.all, source_last,
                                      inverted ? Q - d.all : d.all, canvas_last, &last);
                if (inverted) result.all = Q - result.all;
            } else {
                result.all = compose7(rules, s.all, Q_SCALE * source_last, d.all, Q_SCALE * canvas_last, &last);
            }
            if (format.alpha != Alpha_None) result.lane[LAST] = last;
            if (clamps) result.all = clipped(result.all, Q);
        }

        if (format.update != (1u << CHANNELS) - 1) {
            // Some channels are not selected. ImageMagick 6 still passes their samples through its store, so they
            // are inverted twice and clamped like the others. ImageMagick 7's Over takes them from the source.
            Pixel kept = rules.mode == Operator_Over ? s : d;
            if (inverted) kept.all = Q - (Q - d.all);
            if (version6) kept.lane[LAST] = canvas_last;
            if (version6 && clamps) kept.all = clipped(kept.all, Q);
            if (rules.mode == Operator_Over && format.alpha != Alpha_None) kept.lane[LAST] = result.lane[LAST];
            FOR_CHANNELS(c) result.lane[c] = HAS(format.update, c) ? result.lane[c] : kept.lane[c];
        }
        store_pixel(ROW(dst, y), x, result.lane);
    }
}
