// This file has the formulas of the compositing operators, for composite.cl. It follows batch.cl. The Operator_* names
// are generated from crates/plans/src/ops/composite/mod.rs. A program has one of three sets: ImageMagick 6's if
// USES_OPACITY is 1, those of 7.1.2-16 and later if UNPREMULTIPLIES is 1, and otherwise those of earlier releases of 7.
//
// Each formula keeps the order of operations of the host that it comes from, so that it rounds alike. An operator such
// as DstOver is its plain form with the two images exchanged, which composite.cl has done by now. These short names are
// used throughout:
//
//   s, d       One colour of the source and of the canvas (the destination).
//   sa, da     Their alphas, from 0 to 1.
//   sca, dca   Their colours, scaled to lie from 0 to 1 and multiplied by their alphas.

// This mirrors `Composite::choices`. The fields are explained in `Parameters` beside it, and in `Quirks` in
// crates/base/src/release/quirks.rs.
typedef struct {
    int mode, exchanges, outside, clamps, by_channel;
    int multiplies_alphas, src_copies, screen_adds_the_rest, blends_are_limited, copies_intensity;
} Choices;

// What all colours of a batch share. `last` is the result's alpha or opacity sample, and `gain` is what its colours
// are multiplied by.
typedef struct {
    reals sa, da, alpha, gain, last;
} Coverage;

INLINE reals unit(const reals x) { return clipped(x, 1); }

// Says whether `x` is 1 in every lane, so that a division by it can be skipped. Most images are opaque in most places,
// and a division takes longer than all the rest.
#define IS_WHOLE(x) (!ANY((x) != (real)1))

// `both` is the colour of the part of a pixel where the source and the canvas overlap. This adds the parts that
// only one of them covers.
#define WITH_THE_REST(both) ((both) + sca * (1 - da) + dca * (1 - sa))

// These return the overlapping part, as hosts before 7.1.2-16 compute it.
INLINE reals old_dodge(const Format format, const reals sca, const reals sa, const reals dca, const reals da) {
    return sca * da + dca * sa >= sa * da ? sa * da : dca * sa * sa * reciprocals(format, sa - sca);
}

INLINE reals old_hard_light(const reals sca, const reals sa, const reals dca, const reals da) {
    return 2 * sca < sa ? 2 * sca * dca : sa * da - 2 * (da - dca) * (sa - sca);
}

INLINE reals old_soft_light(const Format format, const reals sca, const reals sa, const reals dca, const reals da) {
    const reals t = IS_WHOLE(da) ? dca : dca * reciprocals(format, da), k = 2 * sca - sa;
    // The host's root is a `pow`. Next to 1, where a white canvas puts it, that rounds as this line does.
    const reals root = magnitude(t - 1) < (real)5e-16 ? 1 + (real)0.5 * (t - 1) : roots(t);
    const reals rise = (2 * sca > sa) & (4 * dca <= da) ? 4 * t * (4 * t + 1) * (t - 1) + 7 * t : root - t;
    return 2 * sca < sa ? dca * (sa + k * (1 - t)) : dca * sa + da * k * rise;
}

INLINE reals old_divide(const reals quotient, const reals sca, const reals sa, const reals dca, const reals da) {
    return magnitude(dca) < EPSILON ? (magnitude(sca) < EPSILON ? ALL(0) : sa * da) : quotient;
}

#if USES_OPACITY

// `so` and `dop` are the two opacity samples, and `p` and `q` the factors of Blend and Dissolve.
INLINE Coverage coverage(const Format format, const Choices choices, reals so, reals dop, const real p, const real q) {
    const int mode = choices.mode;
    if (!IS_OPAQUE && (mode == Operator_Blend || mode == Operator_Dissolve)) {
        so = Q - p * (Q - so), dop = Q - q * (Q - dop);
    }
    const reals sa = 1 - Q_SCALE * so, da = 1 - Q_SCALE * dop, either = sa + da - sa * da;
    Coverage c = {sa, da, unit(either), ALL(1), ALL(0)};
    reals divisor = c.alpha;
    switch (mode) {
    case Operator_Over: case Operator_DstOver: case Operator_Dissolve: divisor = either; break;
    case Operator_Blend: case Operator_Plus: divisor = c.alpha = unit(sa + da); break;
    case Operator_In: case Operator_DstIn: divisor = c.alpha = sa * da; break;
    case Operator_Out: case Operator_DstOut: divisor = c.alpha = sa * (1 - da); break;
    case Operator_Darken: case Operator_Lighten: divisor = 1 - Q_SCALE * (Q_SCALE * so * dop); break;
    }
    if (choices.by_channel) c.alpha = mode == Operator_Multiply ? sa * da : either;
    c.last = mode == Operator_Copy || mode == Operator_Src         ? so
             : mode == Operator_Atop || mode == Operator_DstAtop   ? dop
             : mode == Operator_Darken || mode == Operator_Lighten ? Q_SCALE * so * dop
                                                                   : Q * (1 - c.alpha);
    const bool is_scaled = mode >= Operator_Multiply;
    if (IS_WHOLE(divisor)) c.gain = ALL(is_scaled ? Q : 1);
    else c.gain = is_scaled ? Q / larger(ALL(EPSILON), divisor) : reciprocals(format, divisor);
    return c;
}

INLINE reals composed(const Format format, const Choices choices, const Coverage c, const reals s, const reals d,
                      const real p, const real q) {
    const reals sa = c.sa, da = c.da, sca = Q_SCALE * s * sa, dca = Q_SCALE * d * da;
    const reals over = sa * s + da * d * (1 - sa), under = da * d + sa * s * (1 - da);
    switch (choices.mode) {
    case Operator_Over: case Operator_DstOver: case Operator_Dissolve: return c.gain * over;
    case Operator_Copy: case Operator_Src: return s;
    case Operator_In: case Operator_DstIn: return c.gain * (sa * s * da);
    case Operator_Out: case Operator_DstOut: return c.gain * (sa * s * (1 - da));
    case Operator_Atop: case Operator_DstAtop: return s * sa + d * (1 - sa);
    case Operator_Blend: case Operator_Plus: case Operator_LinearDodge: return c.gain * (sa * s + da * d);
    case Operator_MinusDst: case Operator_MinusSrc: return c.gain * (s * sa + d * da - 2 * (d * da) * sa);
    case Operator_Difference: return c.gain * (sa * s + da * d - sa * da * 2 * smaller(s, d));
    case Operator_Darken: return c.gain * (s < d ? over : under);
    case Operator_Lighten: return c.gain * (s > d ? over : under);
    case Operator_Multiply: return choices.by_channel ? Q_SCALE * s * d : c.gain * WITH_THE_REST(sca * dca);
    case Operator_Screen: {
        const reals x = choices.by_channel ? Q_SCALE * s : s * (sa * Q_SCALE);
        const reals y = choices.by_channel ? Q_SCALE * d : d * (da * Q_SCALE);
        return (choices.by_channel ? ALL(Q) : c.gain) * (x + y - x * y);
    }
    case Operator_ColorDodge: return c.gain * WITH_THE_REST(old_dodge(format, sca, sa, dca, da));
    case Operator_ColorBurn: {
        const reals burnt = sa * da - sa * smaller(da, (da - dca) * (sa * reciprocals(format, sca)));
        const reals of_black = (magnitude(sca) < EPSILON) & (magnitude(dca - da) < EPSILON) ? sa * da : ALL(0);
        return c.gain * (sca < EPSILON ? of_black + dca * (1 - sa) : WITH_THE_REST(burnt));
    }
    case Operator_HardLight: case Operator_Overlay: return c.gain * WITH_THE_REST(old_hard_light(sca, sa, dca, da));
    case Operator_SoftLight: return c.gain * WITH_THE_REST(old_soft_light(format, sca, sa, dca, da));
    default: return c.gain * WITH_THE_REST(old_divide(sca * da * da * (1 / dca), sca, sa, dca, da));
    }
}

#else

// `source` and `canvas` are the two alpha samples, and `p` and `q` the factors of Blend and Dissolve.
INLINE Coverage coverage(const Format format, const Choices choices, const reals source, const reals canvas,
                         const real p, const real q) {
    const int mode = choices.mode;
    const reals sa = Q_SCALE * source, da = Q_SCALE * canvas, either = sa + da - sa * da;
    reals alpha;
    switch (mode) {
    case Operator_Over: case Operator_DstOver: alpha = either; break;
    case Operator_Dissolve: alpha = p * sa * (-q * da) + p * sa + q * da; break;
    case Operator_Blend: case Operator_Plus: alpha = unit(p * sa + q * da); break;
    case Operator_In: case Operator_DstIn: alpha = sa * da; break;
    case Operator_Out: case Operator_DstOut: alpha = sa * (1 - da); break;
    case Operator_Copy: case Operator_Src: alpha = sa; break;
    case Operator_Atop: case Operator_DstAtop: alpha = da; break;
    default: alpha = unit(either);
    }
    Coverage c = {sa, da, alpha, IS_WHOLE(alpha) ? ALL(1) : reciprocals(format, alpha), Q * alpha};
    if (mode == Operator_Multiply && choices.multiplies_alphas) c.last = Q * sa * da;
    if (mode == Operator_Difference) c.last = Q * (magnitude(sa - da) + 0);
    return c;
}

#if UNPREMULTIPLIES

// Returns one colour of the result, for the operators that 7.1.2-16 rewrote.
INLINE reals blended(const Format format, const Choices choices, const Coverage c, const reals sca, const reals dca) {
    const reals sa = c.sa, da = c.da, either = sa + da - sa * da, rest = sca * (1 - da) + dca * (1 - sa);
    const reals source = IS_WHOLE(sa) ? sca : sa > 0 ? sca / sa : ALL(0);
    const reals canvas = IS_WHOLE(da) ? dca : da > 0 ? dca / da : ALL(0);
    const bool is_limited = choices.blends_are_limited;
    const reals s = unit(source), d = unit(canvas), x = is_limited ? s : source, y = is_limited ? d : canvas;
    switch (choices.mode) {
    case Operator_Multiply: return Q * WITH_THE_REST(sca * dca);
    case Operator_Screen:
        if (choices.screen_adds_the_rest) return Q * unit(WITH_THE_REST(sa * da * (s + d - s * d)));
        return either > 0 ? Q * unit(either * (source + canvas - source * canvas)) : ALL(0);
    case Operator_ColorDodge: {
        const reals ratio = d / (1 - s);
        return Q * c.gain * WITH_THE_REST(sa * da * ((s >= 1) | (ratio > 1) ? ALL(1) : ratio));
    }
    case Operator_ColorBurn: {
        const reals burnt = (is_limited ? s < EPSILON : s <= 0) ? ALL(0) : unit(1 - (1 - d) / s);
        return Q * c.gain * unit(sa * da * burnt + sa * (1 - da) * s + da * (1 - sa) * d);
    }
    case Operator_Plus: return Q * (is_limited ? sca + dca : unit(either) * unit(source + canvas));
    case Operator_LinearDodge: return Q * c.gain * unit(WITH_THE_REST(sa * da * unit(s + d)));
    case Operator_Difference: return Q * unit(magnitude(source - canvas) + 0);
    case Operator_Darken: return Q * unit(WITH_THE_REST(smaller(sca, dca)));
    case Operator_Lighten: return Q * unit(rest + larger(x, y) * sa * da);
    case Operator_HardLight:
        return Q * c.gain * unit(rest + (x <= (real)0.5 ? 2 * x * y : 1 - 2 * (1 - x) * (1 - y)) * sa * da);
    case Operator_SoftLight: {
        const reals u = unit(sca), v = unit(dca), r = v > (real)0.25 ? roots(v) : ((16 * v - 12) * v + 4) * v;
        const reals lit = u <= (real)0.5 ? v - (1 - 2 * u) * v * (1 - v) : v + (2 * u - 1) * (unit(r) - v);
        return Q * c.gain * (v * sa + da * lit + u * (1 - da) + v * (1 - sa));
    }
    default: return Q * unit(rest + sa * da * (source > 0 ? smaller(ALL(1), canvas / source) : ALL(1)));
    }
}

#else

INLINE reals blended(const Format format, const Choices choices, const Coverage c, const reals sca, const reals dca) {
    const reals sa = c.sa, da = c.da, gain = Q * c.gain, over = sca + dca * (1 - sa), under = dca + sca * (1 - da);
    switch (choices.mode) {
    case Operator_Multiply: return gain * WITH_THE_REST(sca * dca);
    case Operator_Screen: return gain * (sca + dca - sca * dca);
    case Operator_ColorDodge: return gain * WITH_THE_REST(old_dodge(format, sca, sa, dca, da));
    case Operator_ColorBurn: {
        const reals depth = (1 - dca * reciprocals(format, da)) * (sa * reciprocals(format, sca));
        const reals of_black = (dca == da ? sa * da : ALL(0)) + dca * (1 - sa);
        return gain * (sca == 0 ? of_black : WITH_THE_REST(sa * da - sa * da * smaller(ALL(1), depth)));
    }
    case Operator_Plus: return Q * (sca + dca);
    case Operator_Difference: return gain * (sca + dca - 2 * smaller(sca * da, dca * sa));
    case Operator_Darken: return Q * (sca * da < dca * sa ? over : under);
    case Operator_Lighten: return Q * (sca * da > dca * sa ? over : under);
    case Operator_HardLight: return gain * WITH_THE_REST(old_hard_light(sca, sa, dca, da));
    case Operator_SoftLight: return gain * WITH_THE_REST(old_soft_light(format, sca, sa, dca, da));
    case Operator_DivideDst: return gain * WITH_THE_REST(old_divide(sca * da * da / dca, sca, sa, dca, da));
    default: return gain * WITH_THE_REST(old_divide(sca * da * (da * (1 / dca)), sca, sa, dca, da));
    }
}

#endif

INLINE reals composed(const Format format, const Choices choices, const Coverage c, const reals s, const reals d,
                      const real p, const real q) {
    const reals sa = c.sa, da = c.da, sca = Q_SCALE * sa * s, dca = Q_SCALE * da * d;
    switch (choices.mode) {
    case Operator_Over: case Operator_DstOver: return Q * c.gain * (sca + dca * (1 - sa));
    case Operator_Blend: return c.gain * (p * sa * s + q * da * d);
    case Operator_Dissolve: return c.gain * (p * sa * s - p * sa * q * da * d + q * da * d);
    case Operator_Copy: return Q * sca;
    case Operator_Src: return choices.src_copies ? s : Q * sca;
    case Operator_In: return Q * (sca * da);
    case Operator_DstIn: return Q * c.gain * (sca * da);
    case Operator_Out: return Q * (sca * (1 - da));
    case Operator_DstOut: return Q * c.gain * (sca * (1 - da));
    case Operator_Atop: case Operator_DstAtop: return Q * (sca * da + dca * (1 - sa));
    case Operator_MinusDst: case Operator_MinusSrc: return c.gain * (sa * s + da * d - 2 * da * d * sa);
    case Operator_Overlay: return Q * c.gain * WITH_THE_REST(old_hard_light(sca, sa, dca, da));
    case Operator_LinearDodge: if (!choices.blends_are_limited) return c.gain * (sa * s + da * d);
    }
    return blended(format, choices, c, sca, dca);
}

#endif
