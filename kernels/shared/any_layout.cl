// This file reads and writes batches whose number of channels is an argument. It follows batch.cl. A program that uses
// it is built once for all layouts, and its result may have other channels than its source.

// A plane holds one channel of a batch. A pixel is gray, RGB or CMYK and may have alpha, so five planes are enough.
#define MOST_PLANES 5

// Declares the arguments that describe an image: its format, and the number of samples in a pixel. They come from
// `Layout` in crates/plans/src/argument.rs.
#define LAYOUT(name) const Format name##_format, const int name##_channels
#define PASS_LAYOUT(name) name##_format, name##_channels

// A batch takes long enough for the processor's own prefetching to fall behind. This asks for as many cache lines as a
// batch of four channels fills, 1024 bytes ahead.
#define ASK_AHEAD(address) \
    UNROLLED(line, BATCH * SAMPLE_BYTES / 16) READ_SOON((__global const char *)(address) + 1024 + 64 * line)

// These two do what `read_batch` and `write_batch` do, for any number of channels. The planes that the image lacks are
// read as zero.
INLINE void read_planes(__global const sample *row, const int x, const int width, const int channels, samples *planes) {
    UNROLLED(c, MOST_PLANES) planes[c] = (samples)0;
#if CPU_SCHEDULE
    ASK_AHEAD(row + x * channels);
    if (channels == 3) split_batch(row, x, width, 3, planes);
    else if (channels == 4) split_batch(row, x, width, 4, planes);
    else if (channels == 1) split_batch(row, x, width, 1, planes);
    else if (channels == 2) split_batch(row, x, width, 2, planes);
    else split_batch(row, x, width, 5, planes);
#else
    UNROLLED(c, MOST_PLANES) if (c < channels) planes[c] = row[x * channels + c];
#endif
}

INLINE void write_planes(__global sample *row, const int x, const int width, const int channels,
                         const samples *planes) {
#if CPU_SCHEDULE
    ASK_AHEAD(row + x * channels);
    if (channels == 3) join_batch(row, x, width, 3, planes);
    else if (channels == 4) join_batch(row, x, width, 4, planes);
    else if (channels == 1) join_batch(row, x, width, 1, planes);
    else if (channels == 2) join_batch(row, x, width, 2, planes);
    else join_batch(row, x, width, 5, planes);
#else
    UNROLLED(c, MOST_PLANES) if (c < channels) row[x * channels + c] = planes[c];
#endif
}

// Returns alpha or opacity. An image that has neither gives an opaque alpha.
INLINE samples last_plane(const samples *planes, LAYOUT(image)) {
    if (image_format.alpha == Alpha_None) return (samples)RANGE;
    return image_channels > 3 ? (image_channels == 4 ? planes[3] : planes[4])
                              : image_channels == 2 ? planes[1] : planes[2];
}

// This is a batch with its channels named by what they mean, whatever their order in the image. `last` is alpha, or
// ImageMagick 6's opacity.
typedef struct {
    Colours colours;
    samples black, last;
} Pixels;

// In a gray image, the one sample stands for all three colours.
INLINE Colours colours_in(const samples *planes, const Format format) {
    const bool is_gray = format.colours < 3;
    const Colours colours = {widen(format.bgr ? planes[2] : planes[0]), widen(is_gray ? planes[0] : planes[1]),
                             widen(is_gray || format.bgr ? planes[0] : planes[2])};
    return colours;
}

INLINE Pixels read_pixels(SOURCE(image), LAYOUT(image), const int x, const int y) {
    samples planes[MOST_PLANES];
    read_planes(ROW(image, y), x, WIDTH(image), image_channels, planes);
    const Pixels pixels = {colours_in(planes, image_format), planes[3], last_plane(planes, PASS_LAYOUT(image))};
    return pixels;
}

// Rounds the colours and stores the batch. A gray image gets the blue, as in `set_colours`.
INLINE void write_pixels(TARGET(image), LAYOUT(image), const int x, const int y, const Pixels pixels) {
    const bool is_gray = image_format.colours < 3, bgr = image_format.bgr;
    const samples red = narrow(pixels.colours.red), blue = narrow(pixels.colours.blue);
    const samples planes[MOST_PLANES] = {is_gray || bgr ? blue : red,
                                         is_gray ? pixels.last : narrow(pixels.colours.green), bgr ? red : blue,
                                         image_format.colours == 4 ? pixels.black : pixels.last, pixels.last};
    write_planes(ROW(image, y), x, WIDTH(image), image_channels, planes);
}

// Declares the first arguments of a kernel that makes each pixel from the same pixel of `source`. They come from
// `Change::launch` in crates/plans/src/ops/colour/change.rs.
#define RECOLOURING SOURCE(source), TARGET(target), const int2 rows, LAYOUT(source), LAYOUT(target)
#define READ_PIXELS(x, y) read_pixels(PASS(source), PASS_LAYOUT(source), x, y)
#define WRITE_PIXELS(x, y, pixels) write_pixels(PASS(target), PASS_LAYOUT(target), x, y, pixels)
