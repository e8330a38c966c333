/*
 * Uses OpenCL by itself, forks, and has the child ask the library for a blur. Prints its message if that fails.
 * usage: forked LIBRARY before|after      (whether the library is loaded before the fork)
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <magick_accel.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OURS(name) ((__typeof__(&name))dlsym(dlopen(argv[1], RTLD_NOW), #name))

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (argc != 3 || (!strcmp(argv[2], "before") && !dlopen(argv[1], RTLD_NOW))) return 2;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 2;
    if (!clCreateContext(NULL, 1, &device, NULL, NULL, NULL)) return 2;
    if (fork() == 0) {
        static unsigned char pixels[8 * 8];
        maccel_image *image;
        if (OURS(maccel_image_wrap)(pixels, 8, 8, 8, MACCEL_U8 | 1, &image) != MACCEL_OK) _exit(2);
        if (OURS(maccel_blur)(image, image, 0, 1, NULL) != MACCEL_OK) puts(OURS(maccel_message)());
        fflush(stdout);
        _exit(0);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
