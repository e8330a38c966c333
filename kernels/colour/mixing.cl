// This file has the small operations in which a pixel's channels depend on each other, or on a colour. It follows
// any_layout.cl and intensity.cl. The Mixture_* names are generated from crates/plans/src/ops/colour/mixing.rs. A
// program is built for the one that MIXTURE names.
//
// Wherever numbers are given for each channel, their order is red, green, blue, black, and alpha or opacity. `changed`
// is the set of channels to change, with its bits in the same order.

typedef struct {
    reals of[5];
} Channels;

INLINE Channels mixed(const Channels in, LAYOUT(source), __global const real *terms, const int option, INTENSITY) {
    const bool has_opacity = source_format.bgr;
    Channels out;
    switch (MIXTURE) {
    // `ColorizeImage`. The first five terms are 100 minus each channel's percentage, and the next five are the fill
    // colour's samples times those percentages. ImageMagick 6 truncates, which `option` asks for.
    case Mixture_Colorize:
        UNROLLED(c, 5) {
            out.of[c] = (in.of[c] * terms[c] + terms[5 + c]) / 100.0;
            if (!HDRI && option) out.of[c] = FLOOR(out.of[c]);
        }
        break;
    // `ColorMatrixImage`. Each channel has a row of six terms, of which five are factors and the last is a constant to
    // add.
    case Mixture_Matrix: {
        const reals alpha = has_opacity ? Q - in.of[4] : in.of[4];
        const bool has_alpha = HAS_ALPHA(source_format), has_black = source_format.colours == 4;
        UNROLLED(c, 5) {
            __global const real *row = terms + 6 * c;
            out.of[c] = in.of[c];
            if ((c == 3 && !has_black) || (c == 4 && !has_alpha)) continue;
            reals sum = row[0] * in.of[0] + row[1] * in.of[1] + row[2] * in.of[2];
            if (has_alpha && has_opacity) sum += row[4] * alpha;
            if (has_black) sum += row[3] * in.of[3];
            if (has_alpha && !has_opacity) sum += row[4] * alpha;
            out.of[c] = sum + row[5];
        }
        if (has_opacity) out.of[4] = Q - widen(narrow(out.of[4]));
        break;
    }
    // `-alpha remove`. The terms are the background. In CMYK, ImageMagick 6 takes the background's black whatever the
    // alphas are.
    case Mixture_Flatten: {
        const reals own = has_opacity ? 1.0 - Q_SCALE * in.of[4] : Q_SCALE * in.of[4];
        const real under = has_opacity ? 1.0 - Q_SCALE * terms[4] : Q_SCALE * terms[4];
        const reals either = has_opacity ? 1.0 - Q_SCALE * Q_SCALE * in.of[4] * terms[4] : under * -own + under + own;
        const reals gain = reciprocals(source_format, either);
        UNROLLED(c, 4) out.of[c] = gain * (own * in.of[c] + under * terms[c] * (1.0 - own));
        if (has_opacity) out.of[3] = ALL(terms[3]);
        out.of[4] = Q * (has_opacity ? 1.0 - either : either);
        break;
    }
    // `BilevelImage`. The one term is the threshold, and `option` says whether the pixel's intensity is compared with
    // it, rather than each sample.
    case Mixture_Threshold:
        if (option) {
            const Colours colours = {in.of[0], in.of[1], in.of[2]};
            const reals level = mix_colours(colours, formula, numbers) <= terms[0] ? ALL(0) : ALL(Q);
            UNROLLED(c, 5) out.of[c] = level;
        } else {
            UNROLLED(c, 5) out.of[c] = in.of[c] <= terms[0] ? ALL(0) : ALL(Q);
            if (source_format.alpha == Alpha_Opacity) out.of[4] = Q - in.of[4] <= terms[0] ? ALL(Q) : ALL(0);
        }
        break;
    // `NegateImage` for gray pixels only. ImageMagick 7 counts a pixel as gray if its colours differ by less than
    // EPSILON.
    default: {
        const reals first = magnitude(in.of[0] - in.of[1]), second = magnitude(in.of[1] - in.of[2]);
        const real least = has_opacity ? DBL_MIN : EPSILON;
        UNROLLED(c, 5) out.of[c] = (first < least) & (second < least) ? Q - in.of[c] : in.of[c];
    }
    }
    return out;
}

__kernel void mix_channels(RECOLOURING, INTENSITY, __global const real *restrict terms, const int option,
                           const int changed) {
    FOR_BATCHES(x, y, WIDTH(source), rows) {
        const Pixels old = READ_PIXELS(x, y);
        const Channels in = {{old.colours.red, old.colours.green, old.colours.blue, widen(old.black), widen(old.last)}};
        Channels out = mixed(in, PASS_LAYOUT(source), terms, option, formula, numbers);
        UNROLLED(c, 5) if (!HAS(changed, c)) out.of[c] = in.of[c];
        const Pixels made = {{out.of[0], out.of[1], out.of[2]}, narrow(out.of[3]), narrow(out.of[4])};
        WRITE_PIXELS(x, y, made);
    }
}
