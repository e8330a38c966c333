// This file looks colours up in a Hald table, as `HaldClutImage` does. It follows any_layout.cl. CHANNELS is the
// table's, USES_OPACITY is 1 for ImageMagick 6's pixels, and IS_OPAQUE is `Hald::is_opaque`.
//
// A table of `side` entries along each axis holds the entry for (r, g, b) at the offset r + side * g + side * side * b,
// counted along its rows. The host interpolates along red at four offsets, and then blends those along green and blue.

// This is a batch of the table's entries: three colours in the host's order, and then alpha or opacity.
typedef struct {
    reals of[4];
} Entries;

#define HAS_LAST (CHANNELS % 2 == 0 && !IS_OPAQUE)
#define OPAQUE (USES_OPACITY ? 0 : Q)

// Returns which sample of a pixel of the table holds `of[c]`. A gray table has one sample for all three colours.
#define PLACE(c) ((c) == 3 ? LAST : CHANNELS < 3 ? 0 : (c))

// For each lane in turn, this holds the samples of two entries that lie side by side in the table.
typedef union {
    sample of[BATCH][2 * CHANNELS];
    samples part[2 * CHANNELS];
    uint words[BATCH][CHANNELS];
} Pairs;

// Reads the entries at (`column`, `row`), and those to their right.
INLINE void fetch(SOURCE(table), const Border border, const reals column, const reals row, Entries *pair) {
    const real width = WIDTH(table), height = HEIGHT(table);
    Pairs found;
    if (!ANY(!((column >= 0.0) & (column < width - 1) & (row >= 0.0) & (row < height) &
               (row * (real)STRIDE(table) < 2e9)))) {
        const LANES_OF(int) starts = {CAST(int, row * (real)STRIDE(table) + column * CHANNELS)};
#if SAMPLE_BYTES == 2 && CHANNELS == 4 && CPU_SCHEDULE
        FOR_LANES(i) found.part[i] = LOAD_SAMPLES(ROW(table, 0) + starts.lane[i]);
#else
        FOR_LANES(i) UNROLLED(k, 2 * CHANNELS) found.of[i][k] = (ROW(table, 0) + starts.lane[i])[k];
#endif
    } else {
#define WHOLE(v) CAST(int, smaller(larger(v, ALL(-1e9)), ALL(1e9)))
        const LANES_OF(int) columns = {WHOLE(column)}, rows = {WHOLE(row)};
        Pairs rare;
        _Pragma("nounroll") for (int n = 0; n < 2 * BATCH; n++) {
            const int2 at = locate(border, WIDTH(table), HEIGHT(table), columns.lane[n / 2] + n % 2, rows.lane[n / 2]);
            FOR_CHANNELS(c) rare.of[n / 2][n % 2 * CHANNELS + c] =
                at.s0 < 0 ? border.fill[c] : ROW(table, at.s1)[at.s0 * CHANNELS + c];
        }
        UNROLLED(k, 2 * CHANNELS) found.part[k] = rare.part[k];
    }
    UNROLLED(k, 2) UNROLLED(c, 4) {
        LANES_OF(SAMPLE) plane;
        FOR_LANES(i) plane.lane[i] = found.of[i][k * CHANNELS + PLACE(c)];
        pair[k].of[c] = widen(plane.all);
#if SAMPLE_BYTES == 2 && CPU_SCHEDULE && defined(__ENDIAN_LITTLE__)
        // Moving two samples at a time as one 32-bit word, and then shifting them apart, takes far fewer instructions.
        const int place = k * CHANNELS + PLACE(c);
        LANES_OF(int) words;
        FOR_LANES(i) words.lane[i] = found.words[i][place / 2];
        pair[k].of[c] = CAST(double, (words.all >> place % 2 * 16) & 0xffff);
#endif
        if (c == 3 && !HAS_LAST) pair[k].of[c] = ALL(OPAQUE);
    }
}

// Does the host's bilinear interpolation at `offset`. That always lies exactly on a row, so only two entries count.
INLINE Entries along_red(SOURCE(table), const Format format, const Border border, const reals offset) {
    // The column is `fmod`, whose result has the offset's sign, even where the quotient was rounded up.
    const real width = WIDTH(table);
    // Dividing by a power of two is the same as multiplying by its reciprocal.
    const reals row = FLOOR(WIDTH(table) & (WIDTH(table) - 1) ? offset / width : offset * (1 / width));
    reals column = offset - row * width;
    if (ANY((offset < 0.0) | (column < 0.0))) {
        column = offset < 0.0 ? (column > 0.0 ? offset - (row + 1.0) * width : column)
                              : (column < 0.0 ? column + width : column);
    }
    const reals left = FLOOR(column), part = column - left, rest = 1.0 - part;
    Entries pair[2], mixed;
    fetch(PASS(table), border, left, row, pair);
    UNROLLED(c, 4) mixed.of[c] = rest * pair[0].of[c] + part * pair[1].of[c];

    if (HAS_LAST && ANY((pair[0].of[3] != OPAQUE) | (pair[1].of[3] != OPAQUE))) {
        const reals a = Q_SCALE * (USES_OPACITY ? Q - pair[0].of[3] : pair[0].of[3]);
        const reals b = Q_SCALE * (USES_OPACITY ? Q - pair[1].of[3] : pair[1].of[3]);
        const reals gain = reciprocals(format, rest * a + part * b);
        UNROLLED(c, 3) mixed.of[c] = gain * (rest * (a * pair[0].of[c]) + part * (b * pair[1].of[c]));
    }
    return mixed;
}

// Does the host's area blend, which takes `part` of `second` and the rest of `first`, each weighted by its alpha.
INLINE Entries blended(const Format format, const Entries first, const Entries second, const reals part) {
    const reals x = first.of[3], y = second.of[3];
    const reals a = USES_OPACITY ? 1.0 - Q_SCALE * (Q - (1.0 - part) * (Q - x)) : Q_SCALE * ((1.0 - part) * x);
    const reals b = USES_OPACITY ? 1.0 - Q_SCALE * (Q - part * (Q - y)) : Q_SCALE * (part * y);
    const reals both = clipped(a + b, 1), gain = ANY(!(both >= EPSILON)) ? reciprocals(format, both) : 1.0 / both;
    Entries mixed;
    UNROLLED(c, 3) mixed.of[c] = gain * (a * first.of[c] + b * second.of[c]);
    mixed.of[3] = Q * (USES_OPACITY ? 1.0 - both : both);
    return mixed;
}

// The target's `update` says which samples change. The target always has alpha, and has one colour if the table is
// gray. A colour that is NaN, or far beyond the range, counts as an event: the host's result is undefined for it.
__kernel void hald(SOURCE(source), SOURCE(table), TARGET(target), const int2 rows, LAYOUT(source), LAYOUT(target),
                   const Border border, const real side, __global uint *counters) {
    const Format format = target_format;
    uint undefined = 0;
    FOR_BATCHES(x, y, WIDTH(source), rows) {
        samples old[MOST_PLANES];
        read_planes(ROW(source, y), x, WIDTH(source), source_channels, old);
        const samples last = source_format.alpha == Alpha_Unused ? (samples)0 : last_plane(old, PASS_LAYOUT(source));
        if (source_format.colours < 3 || format.colours < 3) old[1] = old[2] = old[0];
        const real scale = Q_SCALE * (side - 1);
        const reals red = scale * widen(USES_OPACITY ? old[2] : old[0]), green = scale * widen(old[1]);
        const reals blue = scale * widen(USES_OPACITY ? old[0] : old[2]);
        const reals near = red + side * FLOOR(green) + side * side * FLOOR(blue);
        if (HDRI && ANY(!(magnitude(near) < 1e9))) undefined = 1;

        Entries faces[2];
        UNROLLED(face, 2) {
            const reals offset = face ? near + side * side : near;
            const Entries low = along_red(PASS(table), format, border, offset);
            const Entries high = along_red(PASS(table), format, border, offset + side);
            faces[face] = blended(format, low, high, green - FLOOR(green));
        }
        const Entries made = blended(format, faces[0], faces[1], blue - FLOOR(blue));

        UNROLLED(c, 3) if (HAS(format.update, c)) old[c] = narrow(made.of[c]);
        old[3] = HAS(format.update, format.colours) ? narrow(made.of[3]) : last;
        if (format.colours == 1) old[1] = old[3];
        write_planes(ROW(target, y), x, WIDTH(target), target_channels, old);
    }
    count_events(counters, undefined);
}
