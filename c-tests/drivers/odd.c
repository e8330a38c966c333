/*
 * An OpenCL library that behaves like some driver which we do not have. ODD lists how:
 *
 *   corrupt   changes one byte of each large result
 *   llvmpipe  gives the device a software renderer's name
 *   stranger  gives the platform an unknown name, and complains of a second queue
 *   slow-gpu  calls the device a GPU, and reports kernel times a thousand times too long
 *   fast-gpu  the same, but a thousand times too short
 *   plain-gpu only calls it a GPU
 *   narrow    takes at most 16 work-items in a group, though the device claims more
 *   strict    complains of two buffers over the same host memory
 *   threaded  compiles for two seconds on a thread that has a name of its own
 *   stuck     never finishes compiling
 */

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define ANSWER size_t size, void *value, size_t *needed
#define AFTER cl_uint count, const cl_event *list, cl_event *event

static int is(const char *oddity) { return getenv("ODD") && strstr(getenv("ODD"), oddity); }

cl_int clGetPlatformInfo(cl_platform_id id, cl_platform_info what, ANSWER) {
    cl_int status = REAL(clGetPlatformInfo)(id, what, size, value, needed);
    if (is("stranger") && what == CL_PLATFORM_NAME && value) memcpy(value, "Unknown", 7);
    return status;
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, ANSWER) {
    cl_int status = REAL(clGetDeviceInfo)(id, what, size, value, needed);
    if (is("llvmpipe") && what == CL_DEVICE_NAME && value) memcpy(value, "llvmpipe", 8);
    if (is("-gpu") && what == CL_DEVICE_TYPE && value) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id, cl_command_queue_properties properties,
                                      cl_int *status) {
    static int queues;
    if (is("stranger") && ++queues > 1) fputs("odd: a second queue\n", stderr);
    return REAL(clCreateCommandQueue)(context, id, properties, status);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, ANSWER) {
    cl_int status = REAL(clGetEventProfilingInfo)(event, what, size, value, needed);
    if (is("slow-gpu") && value) *(cl_ulong *)value *= 1000;
    if (is("fast-gpu") && value) *(cl_ulong *)value /= 1000;
    return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info what, ANSWER) {
    cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, id, what, size, value, needed);
    if (is("narrow") && what == CL_KERNEL_WORK_GROUP_SIZE && value) *(size_t *)value = 16;
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *items, const size_t *group, AFTER) {
    if (is("narrow") && group[0] * group[1] > 16) return CL_INVALID_WORK_GROUP_SIZE;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, count, list, event);
}

/* The CPU schedule maps each result, once the kernels have written it. */
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags, size_t offset,
                         size_t size, AFTER, cl_int *status) {
    char *start = REAL(clEnqueueMapBuffer)(queue, buffer, wait, flags, offset, size, count, list, event, status);
    if (is("corrupt") && start && size > 100000) start[size / 32 * 16 + 3] ^= 0x10;
    return start;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset, size_t size, void *to,
                           AFTER) {
    cl_int status = REAL(clEnqueueReadBuffer)(queue, buffer, wait || is("corrupt"), offset, size, to, count, list, event);
    if (is("corrupt") && size > 100000) ((char *)to)[size / 32 * 16 + 3] ^= 0x10;
    return status;
}

static struct {
    cl_mem buffer;
    char *start, *end;
} wrapped[16];

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *start, cl_int *status) {
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, start, status);
    if (!is("strict") || !start) return buffer;
    int spare = 0;
    for (int i = 0; i < 16; i++) {
        if (!wrapped[i].buffer) spare = i;
        else if ((char *)start < wrapped[i].end && wrapped[i].start < (char *)start + size) fputs("odd: overlap\n", stderr);
    }
    wrapped[spare] = (__typeof__(wrapped[0])){buffer, start, (char *)start + size};
    return buffer;
}

cl_int clReleaseMemObject(cl_mem buffer) {
    for (int i = 0; i < 16; i++)
        if (wrapped[i].buffer == buffer) wrapped[i].buffer = NULL;
    return REAL(clReleaseMemObject)(buffer);
}

static void *compute(void *nothing) {
    pthread_setname_np(pthread_self(), "compiler-0");
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 2000);
    return nothing;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    pthread_t thread;
    if (is("threaded") && pthread_create(&thread, NULL, compute, NULL) == 0) pthread_join(thread, NULL);
    if (is("stuck")) pause();
    return REAL(clBuildProgram)(program, count, ids, options, notify, data);
}
