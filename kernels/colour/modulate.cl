// This file changes hue, saturation and brightness. It follows hue.cl. The Model_* names are generated from
// crates/plans/src/ops/colour/hue.rs.

// Changes each pixel's hue, saturation and level in the colour model `model`, as `ModulateImage` does. `turn` is
// added to the hue, and `saturation` and `level` are factors.
//
// The last two arguments reproduce older hosts. With `divides`, the saturation comes from a plain division instead
// of the guarded reciprocal. With `full_turn_is_black`, a hue that rounds to a whole turn gives black.
__kernel void modulate(SOURCE(source), TARGET(target), const int2 rows, const Format format, const int model,
                       const real turn, const real saturation, const real level, const int divides,
                       const int full_turn_is_black) {
    FOR_BATCHES(x, y, WIDTH(source), rows) {
        samples pixels[CHANNELS];
        read_batch(ROW(source, y), x, WIDTH(source), pixels);
        Colours c = colours_of(format, pixels);
        Tones t = model == Model_Hsb ? to_hsb(c) : to_hsl_or_hsv(format, c, model == Model_Hsl, divides);
        t.hue += turn, t.saturation *= saturation, t.level *= level;
        c = model == Model_Hsb ? from_hsb(t) : from_hsl_or_hsv(t, model == Model_Hsl, full_turn_is_black);
        set_colours(format, pixels, c);
        write_batch(ROW(target, y), x, WIDTH(source), pixels);
    }
}
