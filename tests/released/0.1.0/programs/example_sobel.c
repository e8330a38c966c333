// The horizontal gradient of a rectangle within a gray picture, in signed 16-bit samples.
#include <magick_accel.h>
#include <stdio.h>

int main(void) {
    static uint8_t gray[480][640] = {[120][250] = 100};
    static int16_t gradient[100][200];
    const int16_t sobel[] = {-1, 0, 1, -2, 0, 2, -1, 0, 1};
    const maccel_options black = {.size = sizeof black, .border = MACCEL_BORDER_CONSTANT};
    maccel_image *in = NULL, *out = NULL;
    // A rectangle is its first pixel, its own size, and the whole picture's stride.
    const int failed = maccel_image_wrap(&gray[100][200], 200, 100, sizeof gray[0], MACCEL_U8 | MACCEL_GRAY, &in)
        || maccel_image_wrap(gradient, 200, 100, sizeof gradient[0], MACCEL_S16 | MACCEL_GRAY, &out)
        || maccel_convolve_rectangle(in, out, sobel, 3, 3, 1, &black);
    if (failed) fprintf(stderr, "%s\n", maccel_message());
    else printf("beside the dot: %d and %d\n", gradient[20][49], gradient[20][51]);
    maccel_image_free(in);
    maccel_image_free(out);
    return failed;
}
