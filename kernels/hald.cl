// This file looks colours up in a Hald table, as `HaldClutImage` does. It follows any_layout.cl. CHANNELS is the
// table's, and a pixel is one vector here: three colours in the host's order, and then alpha or opacity.
//
// A table of `side` steps along each axis holds the entry for (r, g, b) at offset r + side * g + side * side * b, counted
// along its rows.

typedef JOIN(REAL, 4) real4;

#if CPU_SCHEDULE && defined(__clang__)
#define CONVERT4(type, values) __builtin_convertvector(values, JOIN(type, 4))
#else
#define CONVERT4(type, values) JOIN(convert_, JOIN(type, 4))(values)
#endif

INLINE real4 entry_at(__global const sample *p) {
    const int second = CHANNELS < 3 ? 0 : 1;
    const JOIN(SAMPLE, 4) entry = (JOIN(SAMPLE, 4))(p[0], p[second], p[2 * second], CHANNELS % 2 ? RANGE : p[LAST]);
    return HDRI ? CONVERT4(REAL, entry) : CONVERT4(REAL, CONVERT4(int, entry));
}

INLINE real4 virtual_entry(SOURCE(table), const Border border, const int column, const int row) {
    const int2 place = locate(border, WIDTH(table), HEIGHT(table), column, row);
    if (place.s0 >= 0) return entry_at(ROW(table, place.s1) + place.s0 * CHANNELS);
    const int second = CHANNELS < 3 ? 0 : 1;
    return (real4)(border.fill[0], border.fill[second], border.fill[2 * second], CHANNELS % 2 ? Q : border.fill[LAST]);
}

// The host's bilinear interpolation, on a whole row: `part` of the way from one entry to the next.
INLINE real4 between(const Format format, const real4 left, const real4 right, const real part) {
    const real rest = 1 - part, opaque = format.bgr ? 0 : Q;
    real4 value = rest * left + part * right;
    if (CHANNELS % 2 || (left.w == opaque && right.w == opaque)) return value;
    const real a = Q_SCALE * (format.bgr ? Q - left.w : left.w), b = Q_SCALE * (format.bgr ? Q - right.w : right.w);
    value.xyz = (reciprocal(format, rest * a + part * b) * (rest * (a * left) + part * (b * right))).xyz;
    return value;
}

// The host's area blend, which weights by alpha too.
INLINE real4 blended(const Format format, const real4 first, const real4 second, const real part) {
    const real a = format.bgr ? 1 - Q_SCALE * (Q - (1 - part) * (Q - first.w)) : Q_SCALE * ((1 - part) * first.w);
    const real b = format.bgr ? 1 - Q_SCALE * (Q - part * (Q - second.w)) : Q_SCALE * (part * second.w);
    const real sum = a + b, both = sum < 0 ? 0 : sum > 1 ? 1 : sum;
    real4 value = reciprocal(format, both) * (a * first + b * second);
    value.w = Q * (format.bgr ? 1 - both : both);
    return value;
}

// The target's `update` says which samples change. It always has alpha, and has one colour if the table is gray.
__kernel void hald(SOURCE(source), SOURCE(table), TARGET(target), const int2 rows, LAYOUT(source), LAYOUT(target),
                   const Border border, const real side) {
    const Format format = target_format;
    const bool is_gray = source_format.colours < 3 || format.colours < 3;
    const real width = WIDTH(table), step = Q_SCALE * (side - 1);
    FOR_EACH(x, y, WIDTH(source), rows) {
        __global const sample *from = ROW(source, y) + x * source_channels;
        const sample last = HAS_ALPHA(source_format) ? from[source_channels - 1] : format.bgr ? 0 : RANGE;
        const sample old[] = {from[0], from[is_gray ? 0 : 1], from[is_gray ? 0 : 2], last};
        const real4 point = step * (real4)(old[format.bgr ? 2 : 0], old[1], old[format.bgr ? 0 : 2], 0);
        const real4 cell = FLOOR(point), within = point - cell;
        const real near = point.x + side * cell.y + side * side * cell.z, far = near + side * side;
        const real4 offset = (real4)(near, near + side, far, far + side);

        // This is `fmod`, whose result has the offset's sign, even where the quotient was rounded up.
        const real4 row = FLOOR(offset / width), rest = offset - row * width;
        const real4 column = offset < 0.0 ? (rest > 0.0 ? offset - (row + 1.0) * width : rest)
                                          : (rest < 0.0 ? rest + width : rest);
        const real4 left = FLOOR(column), limit = 1e9;
#define WHOLE(v) CONVERT4(int, (v) > -limit ? ((v) < limit ? (v) : limit) : -limit)
        const union { int4 all; int lane[4]; } columns = {WHOLE(left)}, lines = {WHOLE(row)};
        const union { real4 all; real lane[4]; } parts = {column - left};

        real4 corners[4];
        UNROLLED(i, 4) {
            const int u = columns.lane[i], v = lines.lane[i];
            real4 pair[2];
            if ((uint)u < (uint)WIDTH(table) - 1 && (uint)v < (uint)HEIGHT(table)) {
                UNROLLED(k, 2) pair[k] = entry_at(ROW(table, v) + (u + k) * CHANNELS);
            } else {
                UNROLLED(k, 2) pair[k] = virtual_entry(PASS(table), border, u + k, v);
            }
            corners[i] = between(format, pair[0], pair[1], parts.lane[i]);
        }
        const real4 made = blended(format, blended(format, corners[0], corners[1], within.y),
                                   blended(format, corners[2], corners[3], within.y), within.z);

        __global sample *to = ROW(target, y) + x * target_channels;
        to[0] = HAS(format.update, 0) ? to_sample(made.x) : old[0];
        if (format.colours == 3) {
            to[1] = HAS(format.update, 1) ? to_sample(made.y) : old[1];
            to[2] = HAS(format.update, 2) ? to_sample(made.z) : old[2];
        }
        to[format.colours] = HAS(format.update, format.colours) ? to_sample(made.w) : last;
    }
}
