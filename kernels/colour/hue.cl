// This file converts colours to and from the hue-based models. It follows batch.cl. Results often fall on rounding
// ties, so every part of the arithmetic is the same as the host's.
//
// crates/plans/src/ops/colour/hue.rs does the same for the entries of a colormap.

// This is a colour in HSB, HSL or HSV. The hue is in turns, and `level` is the brightness, lightness or value.
typedef struct {
    reals hue, saturation, level;
} Tones;

// Returns the hue in sixths of a turn from red, from -1 to 5: yellow is 1, green is 2 and blue is 4. `top` is the
// highest of the colours, and `chroma` is that minus the lowest. `wrap` is added where red is highest and blue
// exceeds green, which is where the result would be negative.
INLINE reals sixths(const Colours c, const reals top, const reals chroma, const real wrap) {
    const reals red_gap = magnitude(top - c.red), green_gap = magnitude(top - c.green);
    const reals other = green_gap < EPSILON ? c.blue - c.red : c.red - c.green;
    const reals offset = red_gap < EPSILON ? (c.green < c.blue ? ALL(wrap) : ALL(0))
                                           : (green_gap < EPSILON ? ALL(2) : ALL(4));
    return offset + (red_gap < EPSILON ? c.green - c.blue : other) / chroma;
}

// Assigns the highest, middle and lowest values to red, green and blue, according to the sixth of a turn in which
// the hue lies. In sector 0, for example, which runs from red to yellow, red is highest and blue is lowest. A
// sector other than 1 to 5 counts as 0.
INLINE Colours arrange(const reals sector, const reals high, const reals middle, const reals low) {
    const Colours c = {
        Q * ((sector == 1.0) | (sector == 4.0) ? middle : (sector == 2.0) | (sector == 3.0) ? low : high),
        Q * ((sector == 1.0) | (sector == 2.0) ? high : (sector == 4.0) | (sector == 5.0) ? low : middle),
        Q * ((sector == 3.0) | (sector == 4.0) ? high : (sector == 2.0) | (sector == 5.0) ? middle : low),
    };
    return c;
}

INLINE Tones to_hsb(const Colours c) {
    const reals top = larger(c.blue, larger(c.red, c.green));
    const reals chroma = top - smaller(c.blue, smaller(c.red, c.green));
    const reals turn = sixths(c, top, chroma, 0) / 6.0, size = magnitude(top);
    const Tones tones = {
        (size < EPSILON) | (magnitude(chroma) < EPSILON) ? ALL(0) : turn < 0.0 ? turn + 1.0 : turn,
        size < EPSILON ? ALL(0) : chroma / top,
        size < EPSILON ? ALL(0) : Q_SCALE * top,
    };
    return tones;
}

INLINE Colours from_hsb(const Tones t) {
    const reals h = 6.0 * (t.hue - FLOOR(t.hue)), sector = FLOOR(h), part = h - sector;
    const reals away = (sector == 1.0) | (sector == 3.0) | (sector == 5.0) ? part : 1.0 - part;
    const reals vivid = magnitude(t.saturation);
    const reals middle = vivid < EPSILON ? t.level : t.level * (1.0 - t.saturation * away);
    return arrange(sector, t.level, middle, vivid < EPSILON ? t.level : t.level * (1.0 - t.saturation));
}

// Returns twice the lightness's distance from black or white, whichever is nearer. That is the most chroma that a
// colour of this lightness can have.
INLINE reals headroom(const reals lightness) {
    return lightness <= 0.5 ? 2.0 * lightness : 2.0 - 2.0 * lightness;
}

INLINE Tones to_hsl_or_hsv(const Format format, const Colours raw, const bool hsl, const bool divides) {
    const Colours c = {Q_SCALE * raw.red, Q_SCALE * raw.green, Q_SCALE * raw.blue};
    const reals top = larger(c.red, larger(c.green, c.blue));
    const reals bottom = smaller(c.red, smaller(c.green, c.blue)), chroma = top - bottom;
    const reals level = hsl ? (top + bottom) * 0.5 : top, most = hsl ? headroom(level) : top;
    const reals saturation = divides ? chroma / most : chroma * reciprocals(format, most);
    const Tones tones = {
        chroma <= 0.0 ? ALL(0) : sixths(c, top, chroma, 6) * (60.0 / 360.0),
        chroma <= 0.0 ? ALL(0) : saturation,
        level,
    };
    return tones;
}

INLINE Colours from_hsl_or_hsv(const Tones t, const bool hsl, const bool full_turn_is_black) {
    const reals chroma = (hsl ? headroom(t.level) : t.level) * t.saturation;
    const reals low = t.level - (hsl ? 0.5 : 1.0) * chroma, degrees = t.hue * 360.0;
    const reals h = (degrees - 360.0 * FLOOR(degrees / 360.0)) / 60.0, sector = FLOOR(h);
    const reals rise = chroma * (1.0 - magnitude(h - 2.0 * FLOOR(h * 0.5) - 1.0));
    Colours c = arrange(sector, low + chroma, low + rise, low);
    if (full_turn_is_black) {
        c.red = (sector >= 0.0) & (sector <= 5.0) ? c.red : ALL(0);
        c.green = (sector >= 0.0) & (sector <= 5.0) ? c.green : ALL(0);
        c.blue = (sector >= 0.0) & (sector <= 5.0) ? c.blue : ALL(0);
    }
    return c;
}
