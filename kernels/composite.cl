// Composite. Each formula keeps its host's order of operations, and works on all samples of a pixel
// at once. `s` and `d` are the source's and the canvas's samples, and `sa` and `da` their alphas from 0 to 1.

// `Operator` and `Dialect` in composite.rs.
#define OVER 0
#define MULTIPLY 1
#define SCREEN 2
#define COLOR_DODGE 3
#define BLEND 4
#define DISSOLVE 5
#define COPY 6

#define UNSYNCED_6 0
#define VERSION_6 1
#define EARLY_7 2
#define MIDDLE_7 3
#define LATE_7 4
#define NEWEST 5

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

typedef struct {
    Format format;
    int mode, dialect;
    real source_factor, canvas_factor;
} Rules;

// NaN passes through these.
INLINE real unit(const real x) {
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

INLINE colours clipped(const colours x, const real most) {
    const colours low = x < (colours)0 ? (colours)0 : x;
    return low > (colours)most ? (colours)most : low;
}

INLINE colours reciprocals(const Format format, const colours x) {
    const colours negative = (colours)(format.signed_reciprocal ? -1 / EPSILON : 1 / EPSILON);
    const colours tiny = x < (colours)0 ? negative : (colours)(1 / EPSILON);
    return ((x >= (colours)EPSILON) | (x <= (colours)(-EPSILON))) ? (real)1 / x : tiny;
}

// `both` is the part where the two overlap. Here and below, `sca` and `dca` are multiplied by their alphas.
INLINE colours with_the_rest(const colours both, const colours sca, const real sa, const colours dca, const real da) {
    return both + sca * (1 - da) + dca * (1 - sa);
}

INLINE colours old_dodge(const Format format, const colours sca, const real sa, const colours dca, const real da) {
    const colours most = (colours)(sa * da);
    return sca * da + dca * sa >= most ? most : dca * sa * sa * reciprocals(format, sa - sca);
}

// Returns the colours, and sets `last` to the alpha.
INLINE colours compose7(const Rules rules, const colours s, const real sa, const colours d, const real da, real *last) {
    const real p = rules.source_factor, q = rules.canvas_factor, either = sa + da - sa * da;
    const real alpha = rules.mode == OVER       ? either
                       : rules.mode == DISSOLVE ? p * sa * (-q * da) + p * sa + q * da
                                                : unit(rules.mode == BLEND ? p * sa + q * da : either);
    const real gamma = reciprocal(rules.format, alpha);
    const colours sca = Q_SCALE * sa * s, dca = Q_SCALE * da * d;
    const bool late = rules.dialect >= LATE_7;
    *last = rules.mode == MULTIPLY && rules.dialect == EARLY_7 ? Q * sa * da : Q * alpha;

    if (rules.mode == OVER) return Q * gamma * (sca + dca * (1 - sa));
    if (rules.mode == BLEND) return gamma * (p * sa * s + q * da * d);
    if (rules.mode == DISSOLVE) return gamma * (p * sa * s - p * sa * q * da * d + q * da * d);
    if (rules.mode == MULTIPLY) return (late ? Q : Q * gamma) * with_the_rest(sca * dca, sca, sa, dca, da);
    if (!late) {
        if (rules.mode == SCREEN) return Q * gamma * (sca + dca - sca * dca);
        return Q * gamma * with_the_rest(old_dodge(rules.format, sca, sa, dca, da), sca, sa, dca, da);
    }

    colours source = sa > 0 ? sca / sa : (colours)0, canvas = da > 0 ? dca / da : (colours)0;
    if (rules.mode == SCREEN && rules.dialect == LATE_7) {
        return either > 0 ? Q * clipped(either * (source + canvas - source * canvas), 1) : (colours)0;
    }
    source = clipped(source, 1), canvas = clipped(canvas, 1);
    if (rules.mode == SCREEN) {
        return Q * clipped(with_the_rest(sa * da * (source + canvas - source * canvas), sca, sa, dca, da), 1);
    }
    const colours ratio = canvas / (1 - source);
    const colours dodged = ((source >= (colours)1) | (ratio > (colours)1)) ? (colours)1 : ratio;
    return Q * gamma * with_the_rest(sa * da * dodged, sca, sa, dca, da);
}

// Takes opacities, and sets `last` to one.
INLINE colours compose6(const Rules rules, const colours s, real so, const colours d, real dop, real *last) {
    if (rules.mode == BLEND || rules.mode == DISSOLVE) {
        so = Q - rules.source_factor * (Q - so);
        dop = Q - rules.canvas_factor * (Q - dop);
    }
    const real sa = 1 - Q_SCALE * so, da = 1 - Q_SCALE * dop;
    const real either = rules.mode == BLEND ? unit(sa + da) : sa + da - sa * da, alpha = unit(either);
    *last = Q * (1 - alpha);

    if (rules.mode == BLEND) return reciprocal(rules.format, either) * (sa * s + da * d);
    if (rules.mode == OVER || rules.mode == DISSOLVE) {
        return reciprocal(rules.format, either) * (sa * s + da * d * (1 - sa));
    }
    if (rules.dialect == UNSYNCED_6) {
        *last = Q * (1 - (rules.mode == MULTIPLY ? sa * da : either));
        const colours source = Q_SCALE * s, canvas = Q_SCALE * d;
        return rules.mode == MULTIPLY ? source * d : Q * (source + canvas - source * canvas);
    }
    const real gamma = Q / (alpha < EPSILON ? EPSILON : alpha);
    if (rules.mode == SCREEN) {
        const colours sca = s * (sa * Q_SCALE), dca = d * (da * Q_SCALE);
        return gamma * (sca + dca - sca * dca);
    }
    const colours sca = Q_SCALE * s * sa, dca = Q_SCALE * d * da;
    const colours both = rules.mode == MULTIPLY ? sca * dca : old_dodge(rules.format, sca, sa, dca, da);
    return gamma * with_the_rest(both, sca, sa, dca, da);
}

// `layer` is the source's (x, y, channels, kind of alpha), and `pairing` its position for each of the
// canvas's samples, or -1. `choices` is (operator, dialect, whether to clamp, whether to fade outside).
__kernel void composite(SOURCE(canvas), SOURCE(source), TARGET(dst), const int2 rows, const Format format,
                        const int4 layer, const int8 pairing, const int4 choices, const real source_factor,
                        const real canvas_factor) {
    const Rules rules = {format, choices.s0, choices.s1, source_factor, canvas_factor};
    const bool version6 = rules.dialect <= VERSION_6, clamps = HDRI && choices.s2;
    const bool inverted = version6 && format.colours == 4;
    const bool source_has_alpha = layer.s3 == ALPHA_ALPHA || layer.s3 == ALPHA_OPACITY;
    const int position[6] = {pairing.s0, pairing.s1, pairing.s2, pairing.s3, pairing.s4, pairing.s5};
    const real opaque = version6 ? 0 : Q;

    FOR_EACH(x, y, WIDTH(dst), rows) {
        Pixel s = {(colours)0}, d = {(colours)0}, result;
        load_pixel(ROW(canvas, y), x, d.lane);
        const real canvas_last = HAS_ALPHA(format) ? d.lane[LAST] : opaque;
        const int column = x - layer.s0, row = y - layer.s1;

        if ((uint)column >= (uint)WIDTH(source) || (uint)row >= (uint)HEIGHT(source)) {
            result = d;
            if (choices.s3) {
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
        if (rules.mode == COPY) {
            result = s;
        } else {
            if (version6) {
                result.all = compose6(rules, inverted ? Q - s.all : s.all, source_last,
                                      inverted ? Q - d.all : d.all, canvas_last, &last);
                if (inverted) result.all = Q - result.all;
            } else {
                result.all = compose7(rules, s.all, Q_SCALE * source_last, d.all, Q_SCALE * canvas_last, &last);
            }
            if (format.alpha != ALPHA_NONE) result.lane[LAST] = last;
            if (clamps) result.all = clipped(result.all, Q);
        }

        if (format.update != (1u << CHANNELS) - 1) {
            // ImageMagick 6 passes unselected samples through its store. 7's Over takes the source's.
            Pixel kept = rules.mode == OVER ? s : d;
            if (inverted) kept.all = Q - (Q - d.all);
            if (version6) kept.lane[LAST] = canvas_last;
            if (version6 && clamps) kept.all = clipped(kept.all, Q);
            if (rules.mode == OVER && format.alpha != ALPHA_NONE) kept.lane[LAST] = result.lane[LAST];
            FOR_CHANNELS(c) result.lane[c] = HAS(format.update, c) ? result.lane[c] : kept.lane[c];
        }
        store_pixel(ROW(dst, y), x, result.lane);
    }
}
