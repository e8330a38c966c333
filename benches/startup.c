/* The least that any OpenCL program pays: finding a device, and making a context and a queue.
   usage: startup gpu|cpu. Time the whole process. */

#define _POSIX_C_SOURCE 200809L
#include "timing.h"
#include <dlfcn.h>

int main(int argc, char **argv) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW), *platforms[16], *device = NULL;
    require(argc == 2 && library, "no OpenCL library, or no argument");
    int (*get_platforms)(unsigned, void **, unsigned *) = dlsym(library, "clGetPlatformIDs");
    int (*get_devices)(void *, unsigned long, unsigned, void **, unsigned *) = dlsym(library, "clGetDeviceIDs");
    void *(*make_context)(void *, unsigned, void **, void *, void *, int *) = dlsym(library, "clCreateContext");
    void *(*make_queue)(void *, void *, unsigned long, int *) = dlsym(library, "clCreateCommandQueue");
    const unsigned long type = strcmp(argv[1], "gpu") == 0 ? 4 : 2;
    unsigned count = 0;
    get_platforms(16, platforms, &count);
    for (unsigned i = 0; i < count && !device; i++) get_devices(platforms[i], type, 1, &device, NULL);
    void *context = device ? make_context(NULL, 1, &device, NULL, NULL, NULL) : NULL;
    require(context && make_queue(context, device, 0, NULL), "no device");
    return 0;
}
