/* Times the pixel API on images that are already on the device, in fast precision with no alpha
   weighting: the work that npp.cu gives NPP. usage: resident WIDTH HEIGHT

   Prints a name and median milliseconds on each line. A call that does not run is an error, and so
   is a result more than a step from the exact one. */

#define _POSIX_C_SOURCE 200809L
#include "timing.h"
#include <magick_accel.h>
#include <math.h>

enum { REPEATS = 31 };

static void must(maccel_status status) {
    require(status == MACCEL_OK, maccel_message());
}

static void filter(int work, const maccel_image *source, maccel_image *result, uint32_t precision) {
    const maccel_options options = {.size = sizeof options, .precision = precision, .flags = MACCEL_NO_ALPHA_WEIGHTING};
    int16_t whole[35];
    double weights[35];
    for (int i = 0; i < 35; i++) weights[i] = (whole[i] = 1 + i * i % 11) / 200.0;
    if (work == 0) must(maccel_blur(source, result, 0, 2, &options));
    if (work == 1) must(maccel_blur(source, result, 0, 10, &options));
    if (work == 2) must(maccel_convolve(source, result, &(maccel_kernel){weights, 7, 5, 3, 2, 0}, 1, &options));
    if (work == 3) must(maccel_convolve_rectangle(source, result, whole, 7, 5, 0, NULL));
}

int main(int argc, char **argv) {
    static const char *const names[] = {"separable-17", "separable-79", "convolve-7x5", "rectangle-7x5"};
    require(argc == 3, "usage: resident WIDTH HEIGHT");
    const size_t width = atol(argv[1]), height = atol(argv[2]), count = width * height * 4;
    float *memory = malloc(3 * count * sizeof *memory);
    require(memory != NULL, "out of memory");
    for (size_t i = 0; i < count; i++) memory[i] = (i * 2654435761u % 65536) / 65535.0f;

    for (int work = 0; work < 4; work++) {
        const maccel_format format = work < 3 ? MACCEL_F32 | MACCEL_RGBA : MACCEL_U8 | MACCEL_GRAY;
        maccel_image *host[3], *source, *result;
        for (int i = 0; i < 3; i++) {
            must(maccel_image_wrap(memory + i * count, width, height, width * (work < 3 ? 16 : 1), format, &host[i]));
        }
        must(maccel_image_create(width, height, format, &source));
        must(maccel_image_create(width, height, format, &result));
        must(maccel_copy(host[0], source));
        double times[REPEATS];
        for (int i = 0; i < REPEATS; i++) {
            const double start = now();
            filter(work, source, result, MACCEL_PRECISION_FAST);
            times[i] = now() - start;
        }
        must(maccel_copy(result, host[1]));
        filter(work, host[0], host[2], MACCEL_PRECISION_EXACT);
        const float *ours = memory + count, *exact = ours + count;
        for (size_t i = 0; work < 3 && i < count; i++) require(fabsf(ours[i] - exact[i]) * 65535 <= 1, "wrong pixels");
        require(work < 3 || memcmp(ours, exact, width * height) == 0, "wrong pixels");
        printf("%s %.4f\n", names[work], median(times, REPEATS));
        for (int i = 0; i < 3; i++) maccel_image_free(host[i]);
        maccel_image_free(source);
        maccel_image_free(result);
    }
    free(memory);
    return 0;
}
