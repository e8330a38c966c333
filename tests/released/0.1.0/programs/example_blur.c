// Blurs a buffer in place.
#include <magick_accel.h>
#include <stdio.h>

int main(void) {
    static uint8_t pixels[480][640][3] = {[240][320] = {255, 255, 255}};
    maccel_image *image;
    maccel_status status = maccel_image_wrap(pixels, 640, 480, sizeof pixels[0], MACCEL_U8 | MACCEL_RGB, &image);
    if (status == MACCEL_OK) status = maccel_blur(image, image, 0, 2.0, NULL);
    if (status == MACCEL_OK) printf("the white dot is now %d\n", pixels[240][320][0]);
    else fprintf(stderr, "%s\n", maccel_message());
    maccel_image_free(image);
    return status != MACCEL_OK;
}
