// Three operations for one upload and one download: the images between them stay on the device.
#include <magick_accel.h>
#include <stdio.h>

int main(void) {
    static uint8_t photo[600][800][3] = {[300][400] = {255, 255, 255}}, thumbnail[150][200][3];
    const maccel_format format = MACCEL_U8 | MACCEL_RGB;
    maccel_image *in = NULL, *small = NULL, *out = NULL;
    const int failed = maccel_image_wrap_const(photo, 800, 600, sizeof photo[0], format, &in)
        || maccel_image_wrap(thumbnail, 200, 150, sizeof thumbnail[0], format, &out)
        || maccel_image_create(200, 150, format, &small)
        || maccel_resize(in, small, MACCEL_FILTER_LANCZOS, NULL)
        || maccel_unsharp_mask(small, small, 0, 0.75, 0.75, 0.008, NULL)
        || maccel_modulate(small, out, 100, 120, 100, MACCEL_MODEL_HSL, NULL);
    if (failed) fprintf(stderr, "%s\n", maccel_message());
    else printf("the white dot is now %d\n", thumbnail[75][100][0]);
    maccel_image_free(in);
    maccel_image_free(small);
    maccel_image_free(out);
    return failed;
}
