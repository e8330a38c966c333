// This file adds or removes contrast. It follows hue.cl and trigonometry.cl.

// Pulls each pixel's HSB brightness towards an S-shaped curve, or pushes it away, as `ContrastImage` does. `pull`
// is 0.5 to add contrast, and -0.5 to remove it.
__kernel void contrast(SOURCE(source), TARGET(target), const int2 rows, const Format format, const real pull) {
    FOR_BATCHES(x, y, WIDTH(source), rows) {
        samples pixels[CHANNELS];
        read_batch(ROW(source, y), x, WIDTH(source), pixels);
        Tones t = to_hsb(colours_of(format, pixels));
        t.level += pull * (0.5 * (sine(M_PI * (t.level - 0.5)) + 1.0) - t.level);
        t.level = larger(ALL(0), smaller(ALL(1), t.level));
        set_colours(format, pixels, from_hsb(t));
        write_batch(ROW(target, y), x, WIDTH(source), pixels);
    }
}
