// This file lays a source image on a canvas, as `CompositeImage` does. It follows any_layout.cl, intensity.cl and
// operators.cl. The Outside_* names are generated from crates/plans/src/ops/composite/mod.rs.
//
// Two switches choose a program. COPIES_ALPHA is 1 for CopyAlpha, which needs the intensity and none of the formulas.
// IS_OPAQUE is 1 if neither image has alpha, which lets the compiler drop half of the arithmetic.

// Visits a band in batches that stop at the columns `edges`, and declares `end` as where the batch must stop.
#define EDGE_AFTER(x, edges, width) ((x) < (edges).s0 ? (edges).s0 : (x) < (edges).s1 ? (edges).s1 : (width))
#if CPU_SCHEDULE
#define FOR_PARTS(x, end, y, edges, width, rows)                                   \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y++) \
        for (int x = 0, end; end = EDGE_AFTER(x, edges, width), x < (width); x = x + BATCH < end ? x + BATCH : end)
// A loop over the colours keeps one copy of the formulas. A GPU needs it unrolled, to keep the samples in registers.
#define FOR_COLOURS(c, count) _Pragma("nounroll") for (int c = 0; c < (count); c++)
#else
#define FOR_PARTS(x, end, y, edges, width, rows) \
    const int end = (width);                     \
    FOR_EACH(x, y, width, rows)
#define FOR_COLOURS(c, count) UNROLLED(c, MOST_PLANES) if (c < (count))
#endif

// - `offset` is where the source's top left corner lies, and `edges` are the first column that it covers and the
//   one after the last.
// - The target has the canvas's layout, except that CopyAlpha may have given it alpha.
// - `p` and `q` are what Blend and Dissolve multiply the source's and the canvas's alpha by.
__kernel void composite(SOURCE(canvas), SOURCE(source), TARGET(target), const int2 rows, LAYOUT(canvas), LAYOUT(source),
                        LAYOUT(target), const int2 offset, const int2 edges, const Choices choices, const real p,
                        const real q
#if COPIES_ALPHA
                        , INTENSITY
#endif
) {
    const Format format = target_format;
    const bool clamps = HDRI && choices.clamps, source_has_alpha = !IS_OPAQUE && HAS_ALPHA(source_format);
    // ImageMagick 6 inverts CMYK samples before it composes them, and again afterwards.
    const bool inverts = USES_OPACITY && format.colours == 4;
    // ImageMagick 7's Over takes the colours that are not selected from the source, and always makes the alpha.
    const bool is_over = !USES_OPACITY && choices.mode == Operator_Over;
    const real opaque = USES_OPACITY ? 0 : Q, transparent = Q - opaque;
#define INVERTED(value) (inverts ? Q - (value) : (value))
#define STORED(value) narrow(clamps ? clipped(value, Q) : (value))

    FOR_PARTS(x, end, y, edges, WIDTH(target), rows) {
        samples under[MOST_PLANES], over[MOST_PLANES];
        read_planes(ROW(canvas, y), x, end, canvas_channels, under);
        const bool gains_alpha = COPIES_ALPHA && !HAS_ALPHA(canvas_format);
        samples last = gains_alpha ? (samples)((sample)opaque) : last_plane(under, PASS_LAYOUT(canvas));
        const reals canvas_last = !IS_OPAQUE && HAS_ALPHA(canvas_format) ? widen(last) : ALL(opaque);
        const int row = y - offset.s1;

        if (x >= edges.s0 && x < edges.s1 && (uint)row < (uint)HEIGHT(source)) {
            read_planes(ROW(source, row), x - offset.s0, end - offset.s0, source_channels, over);
            const reals source_last = source_has_alpha ? widen(last_plane(over, PASS_LAYOUT(source))) : ALL(opaque);
            if (source_format.colours == 1) over[1] = over[2] = over[0];
#if COPIES_ALPHA
            const Colours raw = colours_in(over, format);
            const Colours colours = {INVERTED(raw.red), INVERTED(raw.green), INVERTED(raw.blue)};
            reals made_last = USES_OPACITY ? source_last : Q * (Q_SCALE * source_last);
            if (!source_has_alpha || choices.copies_intensity) made_last = mix_colours(colours, formula, numbers);
            if (!source_has_alpha && USES_OPACITY) made_last = Q - widen(narrow(made_last));
#else
            const bool turn = choices.exchanges;
            const Coverage cover =
                coverage(format, choices, turn ? canvas_last : source_last, turn ? source_last : canvas_last, p, q);
            const reals made_last = cover.last;
#endif
            FOR_COLOURS(c, format.colours) {
                const reals s = INVERTED(widen(over[c])), d = INVERTED(widen(under[c]));
                reals made = d;
#if !COPIES_ALPHA
                if (HAS(format.update, c)) made = composed(format, choices, cover, turn ? d : s, turn ? s : d, p, q);
#endif
                // ImageMagick 6 passes even the colours that are not selected through its store.
                if (USES_OPACITY || HAS(format.update, c)) under[c] = STORED(INVERTED(made));
                else if (is_over) under[c] = over[c];
            }
            if (is_over || HAS(format.update, format.colours)) last = STORED(made_last);
            else if (USES_OPACITY) last = STORED(canvas_last);
        } else if (choices.outside != Outside_Kept) {
            UNROLLED(c, MOST_PLANES) {
                const reals kept = choices.outside == Outside_Cleared ? ALL(0) : INVERTED(widen(under[c]));
                under[c] = STORED(INVERTED(kept));
            }
            // ImageMagick 7 changes only the channels that both images have.
            if (USES_OPACITY ? HAS_ALPHA(format) : source_has_alpha) {
                last = STORED(choices.outside == Outside_Faded ? Q - q * (Q - canvas_last) : ALL(transparent));
            }
        }
        UNROLLED(c, MOST_PLANES) if (c == format.colours) under[c] = last;
        write_planes(ROW(target, y), x, end, target_channels, under);
    }
}
