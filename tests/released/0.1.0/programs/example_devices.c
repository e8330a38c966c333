// Lists the OpenCL devices, and marks the one that calls run on.
#include <magick_accel.h>
#include <stdio.h>

int main(void) {
    size_t count, current;
    if (maccel_device_count(&count) || maccel_device_current(&current)) {
        fprintf(stderr, "%s\n", maccel_message());
        return 1;
    }
    printf("magick-accel %s\n", maccel_version());
    for (size_t i = 0; i < count; i++) {
        maccel_device_info info = {.size = sizeof info};
        if (maccel_device_describe(i, &info) != MACCEL_OK) return 1;
        printf("%c %zu: %s, %u compute units\n", i == current ? '*' : ' ', i, info.name, info.compute_units);
    }
    return 0;
}
