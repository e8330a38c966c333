// Makes a watermarked thumbnail, with one upload of the photo and one download of the result:
//
//   thumbnail photo.pam 6 mark.pam out.pam
//
// The files are 8-bit PAM, as from `convert photo.jpg -type TrueColor photo.pam`, and the number is the photo's EXIF
// orientation. The work is done at 16 bits, so an opaque photo gives the same samples as this does in a
// Q16 build without HDRI, such as Debian's:
//
//   convert photo.pam -orient RightTop -auto-orient -resize 320x320 -unsharp 0x0.75+0.75+0.008
//           mark.pam -gravity SouthEast -geometry +8+8 -composite out.pam
//
// ImageMagick 6 resizes a few sizes, such as 980x735, down first where 7 goes across first, and then differs slightly.
//
// On an OpenCL device, the first run spends some seconds compiling kernels, which MAGICK_ACCEL_LOG=1 shows.
#include <errno.h>
#include <magick_accel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 320, MARGIN = 8 };

typedef struct {
    size_t width, height, channels;
    uint8_t *pixels;
} Picture;

static void fail(const char *what, const char *why) {
    fprintf(stderr, "thumbnail: %s: %s\n", what, why);
    exit(1);
}

#define CHECK(call) ((call) == MACCEL_OK ? (void)0 : fail(#call, maccel_message()))

static Picture allocate(size_t width, size_t height, size_t channels) {
    const Picture picture = {width, height, channels, calloc(height, width * channels)};
    if (!picture.pixels) fail("calloc", strerror(errno));
    return picture;
}

static Picture read_pam(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, strerror(errno));
    char line[256], type[16] = "";
    size_t width = 0, height = 0, depth = 0, most = 0;
    if (!fgets(line, sizeof line, file) || strcmp(line, "P7\n")) fail(path, "not a PAM file");
    while (fgets(line, sizeof line, file) && strcmp(line, "ENDHDR\n")) {
        sscanf(line, "WIDTH %9zu", &width);
        sscanf(line, "HEIGHT %9zu", &height);
        sscanf(line, "DEPTH %9zu", &depth);
        sscanf(line, "MAXVAL %9zu", &most);
        sscanf(line, "TUPLTYPE %15s", type);
    }
    if (most != 255 || strcmp(type, depth == 4 ? "RGB_ALPHA" : "RGB") || depth < 3 || depth > 4)
        fail(path, "not 8-bit RGB or RGB_ALPHA");
    if (width - 1 >= 1 << 24 || height - 1 >= 1 << 24) fail(path, "no usable width and height");
    const Picture picture = allocate(width, height, depth);
    if (fread(picture.pixels, width * depth, height, file) != height) fail(path, "too few pixels");
    fclose(file);
    return picture;
}

static void write_pam(const char *path, Picture picture) {
    FILE *file = fopen(path, "wb");
    if (!file) fail(path, strerror(errno));
    fprintf(file, "P7\nWIDTH %zu\nHEIGHT %zu\nDEPTH %zu\nMAXVAL 255\nTUPLTYPE %s\nENDHDR\n", picture.width,
            picture.height, picture.channels, picture.channels == 4 ? "RGB_ALPHA" : "RGB");
    fwrite(picture.pixels, picture.width * picture.channels, picture.height, file);
    if (ferror(file) || fclose(file)) fail(path, strerror(errno));
}

static maccel_format layout(Picture picture) { return picture.channels == 4 ? MACCEL_RGBA : MACCEL_RGB; }

static maccel_image *wrap(Picture picture) {
    maccel_image *image;
    const ptrdiff_t stride = (ptrdiff_t)(picture.width * picture.channels);
    const maccel_format format = MACCEL_U8 | layout(picture);
    CHECK(maccel_image_wrap(picture.pixels, picture.width, picture.height, stride, format, &image));
    return image;
}

static maccel_image *on_device(size_t width, size_t height, maccel_format format) {
    maccel_image *image;
    CHECK(maccel_image_create(width, height, format, &image));
    return image;
}

// The thumbnail's length along one side, when the longer one becomes SIDE.
static size_t shrunk(size_t side, size_t other) {
    const size_t longer = side > other ? side : other, length = (side * SIDE + longer / 2) / longer;
    return length ? length : 1;
}

int main(int argc, char **argv) {
    if (argc != 5) fail("usage", "thumbnail PHOTO.pam ORIENTATION MARK.pam OUT.pam");
    if (strlen(argv[2]) != 1 || !strchr("012345678", *argv[2])) fail(argv[2], "not an EXIF orientation, 0 to 8");
    const uint32_t orientation = (uint32_t)atoi(argv[2]);
    const Picture photo = read_pam(argv[1]), mark = read_pam(argv[3]);
    const int sideways = orientation >= MACCEL_ORIENTATION_LEFT_TOP;
    const size_t width = sideways ? photo.height : photo.width, height = sideways ? photo.width : photo.height;
    const Picture result = allocate(shrunk(width, height), shrunk(height, width), photo.channels);
    const maccel_format bytes = MACCEL_U8 | layout(photo), deep = MACCEL_U16 | layout(photo);

    // Optional. A service would do this as it starts, so that no request waits for the compiler.
    CHECK(maccel_warm(bytes, "orient convert", NULL));
    CHECK(maccel_warm(deep, "resize unsharp_mask composite", NULL));

    maccel_image *in = wrap(photo), *mark_in = wrap(mark), *out = wrap(result);
    maccel_image *upright = on_device(width, height, bytes), *large = on_device(width, height, deep);
    maccel_image *small = on_device(result.width, result.height, deep);
    maccel_image *overlay = on_device(mark.width, mark.height, MACCEL_U16 | layout(mark));
    const ptrdiff_t x = (ptrdiff_t)result.width - (ptrdiff_t)mark.width - MARGIN;
    const ptrdiff_t y = (ptrdiff_t)result.height - (ptrdiff_t)mark.height - MARGIN;

    CHECK(maccel_orient(in, upright, orientation, NULL)); // The upload.
    CHECK(maccel_convert(upright, large, NULL));
    CHECK(maccel_resize(large, small, MACCEL_FILTER_DEFAULT, NULL));
    CHECK(maccel_unsharp_mask(small, small, 0, 0.75, 0.75, 0.008, NULL));
    CHECK(maccel_convert(mark_in, overlay, NULL));
    CHECK(maccel_composite(small, small, overlay, x, y, MACCEL_COMPOSE_OVER, NULL));
    CHECK(maccel_convert(small, out, NULL)); // The download.
    write_pam(argv[4], result);

    maccel_image *images[] = {in, mark_in, out, upright, large, small, overlay};
    for (size_t i = 0; i < sizeof images / sizeof *images; i++) maccel_image_free(images[i]);
    free(photo.pixels);
    free(mark.pixels);
    free(result.pixels);
    return 0;
}
