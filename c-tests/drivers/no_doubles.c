/* An OpenCL library whose devices seem to lack double precision. The real one, linked in, does the rest. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

typedef int get_info(void *device, unsigned what, size_t size, void *value, size_t *needed);

int clGetDeviceInfo(void *device, unsigned what, size_t size, void *value, size_t *needed) {
    int status = ((get_info *)dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, what, size, value, needed);
    char *found = status == 0 && value ? memmem(value, size, "cl_khr_fp64", 11) : NULL;
    if (found) memset(found, ' ', 11);
    return status;
}
