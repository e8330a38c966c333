// This file converts an image to gray. It follows batch.cl and intensity.cl.

// Replaces each pixel's colours with their intensity, as `GrayscaleImage` does.
//
// `format` describes the source, and `layout` describes the target as (colours, channels). A target pixel has that
// many copies of the intensity, followed by alpha if a channel is left for it. For example, (1, 2) is gray with
// alpha, and (3, 3) is three equal samples.
__kernel void grayscale(SOURCE(source), TARGET(target), const int2 rows, const Format format, INTENSITY,
                        const int2 layout) {
    const int width = WIDTH(source), colours = layout.s0, channels = layout.s1;
    FOR_BATCHES(x, y, width, rows) {
        samples pixels[CHANNELS];
        read_batch(ROW(source, y), x, width, pixels);
        const samples gray = intensity_of(format, pixels, formula, numbers);
        if (channels == 1) {
            store_some(ROW(target, y) + x, gray, width - x);
        } else if (channels == CHANNELS) {
            FOR_CHANNELS(c) if (c < LAST || colours == CHANNELS) pixels[c] = gray;
            write_batch(ROW(target, y), x, width, pixels);
        } else {
            const LANES_OF(SAMPLE) grays = {gray}, last = {colours < channels ? pixels[LAST] : gray};
            __global sample *to = ROW(target, y) + x * channels;
            _Pragma("nounroll") for (int i = 0; i < BATCH && x + i < width; i++, to += channels) {
                to[0] = grays.lane[i];
                _Pragma("nounroll") for (int c = 1; c < channels - 1; c++) to[c] = grays.lane[i];
                to[channels - 1] = last.lane[i];
            }
        }
    }
}
