// This file converts between sRGB and the other colourspaces, as `TransformImageColorspace` does. It follows
// any_layout.cl, exponential.cl, hue.cl and intensity.cl. The Space_* names are generated from
// crates/plans/src/ops/colour/colorspace.rs. TO_SRGB chooses the direction that a program is built for.

// The numbers that differ between spaces or releases. `first` and `second` are the matrices that a colour goes through.
typedef struct {
    real first[9], second[9], white[3];
    // LCHab multiplies its two axes by the first of these, and divides their length by the second.
    real chroma_factor, chroma_divisor;
    // Oklab multiplies linear samples by this before its first matrix, or after its last.
    real scale;
} Constants;

// `space` is a Space_* name. The others come from `Quirks` in crates/base/src/release/quirks.rs: `Conversion::record`
// says which is which.
typedef struct {
    int space, mixes_first, lifts, saturation_divides, full_turn_is_black;
} Choices;

// The CIE's constants for where Lab's curve becomes a line, and for that line's slope.
#define LAB_KNEE (216.0 / 24389.0)
#define LAB_SLOPE (24389.0 / 27.0)

INLINE Colours triple(const reals first, const reals second, const reals third) {
    const Colours c = {first, second, third};
    return c;
}

INLINE Colours scaled(const real factor, const Colours c) {
    return triple(factor * c.red, factor * c.green, factor * c.blue);
}

// Adds `by` to the second and third channels. In a space such as Lab those can be negative, so they are stored with a
// half added.
INLINE Colours shifted(const Colours c, const real by) {
    return triple(c.red, c.green + by, c.blue + by);
}

INLINE reals row_times(__global const real *row, const Colours c) {
    return row[0] * c.red + row[1] * c.green + row[2] * c.blue;
}

INLINE Colours through(__global const real *matrix, const Colours c) {
    return triple(row_times(matrix, c), row_times(matrix + 3, c), row_times(matrix + 6, c));
}

INLINE Colours gray_of(__global const Numbers *numbers, const Colours c) {
    const reals gray = row_times(numbers->weights, c);
    return triple(gray, gray, gray);
}

// Takes linear light to sRGB or back. For linear gray it also mixes the three colours into one, before the curve or
// after it, as the host does.
INLINE Colours transferred(const int curve, __global const Numbers *numbers, const Choices choices, Colours c) {
    const bool is_gray = choices.space == Space_LinearGray;
    if (is_gray && choices.mixes_first) c = gray_of(numbers, c);
    const reals red = transfer(curve, numbers, c.red);
    if (is_gray && choices.mixes_first) return triple(red, red, red);
    c = triple(red, transfer(curve, numbers, c.green), transfer(curve, numbers, c.blue));
    return is_gray ? gray_of(numbers, c) : c;
}

INLINE bool is_linear_light(const int space) {
    return space == Space_Rgb || space == Space_LinearGray || space == Space_Xyz || space == Space_Lab ||
           space == Space_Lch || space == Space_Oklab;
}

#if !TO_SRGB

INLINE reals lab_curve(const reals value, const real white) {
    const reals share = value / white, root = cube_root(share, true);
    // Only the deepest shadows lie on the curve's straight part, so most batches can skip its two divisions.
    if (!ANY(!(share > LAB_KNEE))) return root;
    return share > LAB_KNEE ? root : (LAB_SLOPE * value / white + 16.0) / 116.0;
}

INLINE Colours lab_of(__global const Constants *k, const Colours xyz) {
    const reals x = lab_curve(xyz.red, k->white[0]), y = lab_curve(xyz.green, 1), z = lab_curve(xyz.blue, k->white[2]);
    return shifted(triple((116.0 * y - 16.0) / 100.0, 500.0 * (x - y) / 255.0, 200.0 * (y - z) / 255.0), 0.5);
}

INLINE Colours lch_of(__global const Constants *k, const Colours lab) {
    const reals a = k->chroma_factor * (lab.green - 0.5), b = k->chroma_factor * (lab.blue - 0.5);
    const reals near = (a == 0.0) & (b == 0.0) ? ALL(0) : slope_angle(b, magnitude(a));
    const reals angle = a < 0.0 ? (b < 0.0 ? ALL(-M_PI) : ALL(M_PI)) - near : near, hue = 180.0 * angle / M_PI / 360.0;
    return triple(lab.red, roots(a * a + b * b) / k->chroma_divisor + 0.5, hue < 0.0 ? hue + 1.0 : hue);
}

INLINE Pixels cmyk_of(const Format format, Pixels pixels) {
    const Colours raw = pixels.colours, u = scaled(Q_SCALE, raw);
    const Colours ink = triple(1.0 - u.red, 1.0 - u.green, 1.0 - u.blue);
    const reals black = smaller(ink.blue, smaller(ink.green, ink.red)), gain = reciprocals(format, 1.0 - black);
#define UNLESS_BLACK(usual, of_black) \
    ((magnitude(u.red) < EPSILON) & (magnitude(u.green) < EPSILON) & (magnitude(u.blue) < EPSILON) \
         ? (of_black) : (usual))
    pixels.colours = triple(UNLESS_BLACK(Q * (gain * (ink.red - black)), raw.red),
                            UNLESS_BLACK(Q * (gain * (ink.green - black)), raw.green),
                            UNLESS_BLACK(Q * (gain * (ink.blue - black)), raw.blue));
    pixels.black = narrow(UNLESS_BLACK(Q * black, ALL(Q)));
    return pixels;
}

INLINE Colours converted(const Format format, const Choices choices, __global const Numbers *numbers,
                         __global const Constants *k, Colours c) {
    const int space = choices.space;
    if (space == Space_Gray) return gray_of(numbers, c);
    if (space == Space_YCbCr) return scaled(Q, shifted(scaled(Q_SCALE, through(k->first, c)), 0.5));
    if (!is_linear_light(space)) {
        const Tones t =
            space == Space_Hsb ? to_hsb(c) : to_hsl_or_hsv(format, c, space == Space_Hsl, choices.saturation_divides);
        return scaled(Q, triple(t.hue, t.saturation, t.level));
    }
    c = transferred(Transfer_Decode, numbers, choices, c);
    if (space == Space_Rgb || space == Space_LinearGray) return c;
    c = through(k->first, scaled(k->scale, c));
    if (space == Space_Oklab) {
        c = triple(cube_root(c.red, false), cube_root(c.green, false), cube_root(c.blue, false));
        c = shifted(through(k->second, c), 0.5);
    } else if (space != Space_Xyz) {
        c = lab_of(k, c);
        if (space == Space_Lch) c = lch_of(k, c);
    }
    return scaled(Q, c);
}

#else

// The inverse of `lab_curve`, for a white of 1. `line` is the result on the straight part, times the slope.
#define LAB_INVERSE(is_curved, f, line) (ANY(!(is_curved)) ? ((is_curved) ? f * f * f : (line) / LAB_SLOPE) : f * f * f)

INLINE Colours xyz_of(__global const Constants *k, const bool is_polar, const Colours u) {
    const reals lightness = 100.0 * u.red;
    reals a = 255.0 * (u.green - 0.5), b = 255.0 * (u.blue - 0.5);
    if (is_polar) {
        const Direction hue = direction(M_PI * (360.0 * u.blue) / 180.0);
        b = a * hue.sine, a = a * hue.cosine;
    }
    const reals y = (lightness + 16.0) / 116.0, x = y + a / 500.0, z = y - b / 200.0;
    return triple(k->white[0] * LAB_INVERSE(x * x * x > LAB_KNEE, x, 116.0 * x - 16.0),
                  LAB_INVERSE(lightness > LAB_SLOPE * LAB_KNEE, y, lightness),
                  k->white[2] * LAB_INVERSE(z * z * z > LAB_KNEE, z, 116.0 * z - 16.0));
}

INLINE Pixels cmyk_of(const Format format, Pixels pixels) {
    const reals black = widen(pixels.black);
    const Colours u = scaled(Q_SCALE, pixels.colours);
    pixels.colours = triple(Q - (u.red * (Q - black) + black), Q - (u.green * (Q - black) + black),
                            Q - (u.blue * (Q - black) + black));
    return pixels;
}

INLINE Colours converted(const Format format, const Choices choices, __global const Numbers *numbers,
                         __global const Constants *k, Colours c) {
    const int space = choices.space;
    Colours u = scaled(Q_SCALE, c);
    if (space == Space_Gray) return gray_of(numbers, c);
    if (space == Space_YCbCr) return scaled(Q, through(k->first, shifted(u, -0.5)));
    if (!is_linear_light(space)) {
        const Tones t = {u.red, u.green, u.blue};
        return space == Space_Hsb ? from_hsb(t) : from_hsl_or_hsv(t, space == Space_Hsl, choices.full_turn_is_black);
    }
    if (space == Space_Oklab) {
        const Colours v = through(k->first, shifted(u, -0.5));
        u = triple(v.red * v.red * v.red, v.green * v.green * v.green, v.blue * v.blue * v.blue);
        c = scaled(k->scale, through(k->second, u));
    } else if (space != Space_Rgb && space != Space_LinearGray) {
        c = through(k->first, space == Space_Xyz ? u : xyz_of(k, space == Space_Lch, u));
        if (choices.lifts) {
            const reals least = smaller(c.red, smaller(c.green, c.blue)), lift = least < 0.0 ? least : ALL(0);
            c = triple(c.red - lift, c.green - lift, c.blue - lift);
        }
        c = scaled(Q, c);
    }
    return transferred(Transfer_Encode, numbers, choices, c);
}

#endif

__kernel void colorspace(RECOLOURING, INTENSITY, const Choices choices, __global const Constants *restrict constants) {
    FOR_BATCHES(x, y, WIDTH(source), rows) {
        Pixels pixels = READ_PIXELS(x, y);
        if (choices.space == Space_Cmyk) {
            pixels = cmyk_of(source_format, pixels);
        } else {
            pixels.colours = converted(source_format, choices, numbers, constants, pixels.colours);
        }
        WRITE_PIXELS(x, y, pixels);
    }
}
