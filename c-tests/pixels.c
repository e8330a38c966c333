// Calls every function of the pixel API from C, on buffers of exactly the images' size so that a
// sanitizer sees any access beyond them. tests/pixels/ compares the results with ImageMagick's.
#include <magick_accel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 41, HEIGHT = 35, ROW = WIDTH * 3, BYTES = ROW * HEIGHT };

#define CHECK(condition)                                                        \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%d: %s: %s\n", __LINE__, #condition, maccel_message()); \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

static const maccel_format RGB = MACCEL_U8 | MACCEL_RGB;
static uint8_t *source, *result;
static maccel_image *from, *to;

// The call succeeds, and the result, which starts as a copy of the source, changes.
#define CHANGES(call)                                         \
    do {                                                      \
        memcpy(result, source, BYTES);                        \
        CHECK((call) == MACCEL_OK && !*maccel_message());     \
        CHECK(memcmp(result, source, BYTES) != 0);            \
    } while (0)

static void operations(void) {
    const double line[] = {0.5, 0.1};
    CHANGES(maccel_blur(from, to, 0, 1, NULL));
    CHANGES(maccel_gaussian_blur(from, to, 0, 1, NULL));
    CHANGES(maccel_sharpen(from, to, 0, 1, NULL));
    CHANGES(maccel_edge(from, to, 1, NULL));
    CHANGES(maccel_resize(from, to, MACCEL_FILTER_GAUSSIAN, NULL));
    CHANGES(maccel_unsharp_mask(from, to, 0, 1, 1, 0.05, NULL));
    CHANGES(maccel_motion_blur(from, to, 0, 2, 30, NULL));
    CHANGES(maccel_rotational_blur(from, to, 10, NULL));
    CHANGES(maccel_local_contrast(from, to, 50, 30, NULL));
    CHANGES(maccel_despeckle(from, to, NULL));
    CHANGES(maccel_wavelet_denoise(from, to, 0.1, 0, NULL));
    CHANGES(maccel_add_noise(from, to, MACCEL_NOISE_GAUSSIAN, 1, 7, NULL));
    CHANGES(maccel_contrast(from, to, 1, NULL));
    CHANGES(maccel_contrast_stretch(from, to, 0.02, 0.01, MACCEL_HISTOGRAM_INTENSITY, NULL));
    CHANGES(maccel_equalize(from, to, MACCEL_HISTOGRAM_INTENSITY, NULL));
    CHANGES(maccel_function(from, to, MACCEL_FUNCTION_POLYNOMIAL, line, 2, NULL));
    CHANGES(maccel_grayscale(from, to, MACCEL_INTENSITY_REC709_LUMA, NULL));
    CHANGES(maccel_modulate(from, to, 100, 50, 100, MACCEL_MODEL_HSL, NULL));
    CHANGES(maccel_composite(from, to, from, 3, -2, MACCEL_COMPOSE_SCREEN, NULL));
    CHANGES(maccel_blend(from, to, from, 3, -2, 0.5, 0.5, NULL));
    CHANGES(maccel_dissolve(from, to, from, 3, -2, 0.5, 1, NULL));
}

// A kernel that moves the picture a pixel to the right, through an image on the device.
static void device_images_and_options(void) {
    const double values[] = {0, 1};
    const maccel_kernel shift = {.values = values, .width = 2, .height = 1};
    const maccel_options options = {.size = sizeof options, .border = MACCEL_BORDER_CONSTANT, .fill = {1, 2, 3}};
    maccel_image *resident;
    CHECK(maccel_image_create(WIDTH, HEIGHT, RGB, &resident) == MACCEL_OK);
    CHECK(maccel_image_width(resident) == WIDTH && maccel_image_height(resident) == HEIGHT);
    CHECK(maccel_image_format(resident) == RGB);
    CHECK(maccel_copy(from, resident) == MACCEL_OK);
    CHECK(maccel_convolve(resident, resident, &shift, 1, &options) == MACCEL_OK);
    CHECK(maccel_copy(resident, to) == MACCEL_OK);
    for (int y = 0; y < HEIGHT; y++) {
        CHECK(!memcmp(result + y * ROW, "\1\2\3", 3) && !memcmp(result + y * ROW + 3, source + y * ROW, ROW - 3));
    }
    maccel_image_free(resident);

    // A program built against a later header, which leaves its new fields at their defaults.
    const struct { maccel_options known; uint64_t added; } later = {.known.size = sizeof later};
    CHANGES(maccel_blur(from, to, 0, 1, &later.known));
}

static void rectangle(void) {
    const int16_t top_left[15] = {-1};
    int16_t *sums = calloc(BYTES, sizeof *sums);
    const maccel_options options = {.size = sizeof options, .border = MACCEL_BORDER_UNDEFINED};
    maccel_image *gray, *wide;
    CHECK(maccel_image_wrap_const(source, ROW, HEIGHT, ROW, MACCEL_U8 | MACCEL_GRAY, &gray) == MACCEL_OK);
    CHECK(maccel_image_wrap(sums, ROW, HEIGHT, 2 * ROW, MACCEL_S16 | MACCEL_GRAY, &wide) == MACCEL_OK);
    CHECK(maccel_convolve_rectangle(gray, wide, top_left, 5, 3, 2, &options) == MACCEL_OK);
    for (int i = 0; i < BYTES; i++) {
        const int x = i % ROW, y = i / ROW, inside = x >= 2 && x < ROW - 2 && y >= 1 && y < HEIGHT - 1;
        CHECK(sums[i] == (inside ? -source[i - ROW - 2] / 2 : 0));
    }
    CHECK(maccel_convolve_rectangle(gray, wide, top_left, 4, 3, 2, NULL) == MACCEL_INVALID_ARGUMENT);
    CHECK(!strcmp(maccel_message(), "width is not 3, 5, 7 or 9"));
    maccel_image_free(gray);
    maccel_image_free(wide);
    free(sums);
}

// A chain on the device, whose steps together turn the picture by 180 degrees.
static void geometry_and_formats(void) {
    const maccel_format deep = MACCEL_U16 | MACCEL_BGRA;
    maccel_image *wide, *padded, *turned, *cropped;
    CHECK(maccel_warm(deep, "convert pad orient crop", NULL) == MACCEL_OK);
    CHECK(maccel_warm(deep, "smudge", NULL) == MACCEL_INVALID_ARGUMENT && strstr(maccel_message(), "smudge"));
    CHECK(maccel_image_create(WIDTH, HEIGHT, deep, &wide) == MACCEL_OK);
    CHECK(maccel_image_create(WIDTH + 5, HEIGHT + 3, deep, &padded) == MACCEL_OK);
    CHECK(maccel_image_create(HEIGHT + 3, WIDTH + 5, deep, &turned) == MACCEL_OK);
    CHECK(maccel_image_create(HEIGHT, WIDTH, deep, &cropped) == MACCEL_OK);
    CHECK(maccel_convert(from, wide, NULL) == MACCEL_OK);
    CHECK(maccel_pad(wide, padded, 4, 1, NULL) == MACCEL_OK);
    CHECK(maccel_orient(padded, turned, MACCEL_ORIENTATION_RIGHT_TOP, NULL) == MACCEL_OK);
    CHECK(maccel_crop(turned, cropped, 2, 4, NULL) == MACCEL_OK);
    CHECK(maccel_orient(cropped, wide, MACCEL_ORIENTATION_RIGHT_TOP, NULL) == MACCEL_OK);
    CHECK(maccel_convert(wide, to, NULL) == MACCEL_OK);
    for (int i = 0; i < BYTES; i += 3) CHECK(!memcmp(result + i, source + BYTES - 3 - i, 3));
    maccel_image_free(wide);
    maccel_image_free(padded);
    maccel_image_free(turned);
    maccel_image_free(cropped);
}

static void devices(void) {
    size_t count, current;
    CHECK(maccel_device_count(&count) == MACCEL_OK && maccel_device_current(&current) == MACCEL_OK);
    CHECK(current < count && maccel_device_choose(current) == MACCEL_OK);
    struct { maccel_device_info known; uint64_t added; } later = {.known.size = sizeof later, .added = 1};
    maccel_device_info *info = &later.known;
    CHECK(maccel_device_describe(current, info) == MACCEL_OK);
    CHECK(info->size == sizeof later && later.added == 0);
    CHECK(*info->name && *info->version && info->compute_units && info->largest_image_bytes >= BYTES);
    CHECK(maccel_device_describe(count, info) == MACCEL_INVALID_ARGUMENT);
    info->size = 0;
    CHECK(maccel_device_describe(current, info) == MACCEL_INVALID_ARGUMENT);
    CHECK(maccel_device_count(NULL) == MACCEL_INVALID_ARGUMENT && !strcmp(maccel_message(), "count is NULL"));
}

int main(void) {
    unsigned major, minor, patch;
    CHECK(sscanf(maccel_version(), "%u.%u.%u", &major, &minor, &patch) == 3);
    source = malloc(BYTES);
    result = malloc(BYTES);
    for (int i = 0; i < BYTES; i++) source[i] = (uint8_t)(i * i / 7);
    CHECK(maccel_image_wrap_const(source, WIDTH, HEIGHT, ROW, RGB, &from) == MACCEL_OK);
    CHECK(maccel_image_wrap(result, WIDTH, HEIGHT, ROW, RGB, &to) == MACCEL_OK);
    devices();
    operations();
    device_images_and_options();
    rectangle();
    geometry_and_formats();
    maccel_image_free(from);
    maccel_image_free(to);
    free(source);
    free(result);
    return 0;
}
