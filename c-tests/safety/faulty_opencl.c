/*
 * An OpenCL library that passes calls on to the real one, counts them, and makes one go wrong.
 * Name it in OPENCL_DYLIB_PATH. FAULTY_FAIL, FAULTY_HANG or FAULTY_CRASH may name a function, to arm its
 * first call. With FAULTY_ITEMS, each launch prints its number of work-items.
 */

#define CL_TARGET_OPENCL_VERSION 120
#include "faulty_opencl.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void arm(enum fault fault, const char *function, long nth);
static void resume(void);

struct faulty faulty = {.arm = arm, .resume = resume};

static void *library;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  enum fault fault;
  const char *function;
  long countdown;
} armed;
static atomic_long resumptions;
static _Atomic cl_event gate;

#define REAL(name) ((__typeof__(&name))dlsym(library, #name))

__attribute__((constructor)) static void start(void) {
  library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!library) abort();
  if (getenv("FAULTY_FAIL")) arm(FAIL, getenv("FAULTY_FAIL"), 1);
  if (getenv("FAULTY_HANG")) arm(HANG, getenv("FAULTY_HANG"), 1);
  if (getenv("FAULTY_CRASH")) arm(CRASH, getenv("FAULTY_CRASH"), 1);
}

static void arm(enum fault fault, const char *function, long nth) {
  pthread_mutex_lock(&lock);
  armed.fault = fault;
  armed.function = function;
  armed.countdown = nth;
  faulty.struck = NULL;
  pthread_mutex_unlock(&lock);
}

static void resume(void) {
  resumptions++;
  cl_event closed = atomic_exchange(&gate, NULL);
  if (closed) REAL(clSetUserEventStatus)(closed, CL_COMPLETE);
}

static long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Counts a call, delays it if that is its fault, and returns the fault. */
static enum fault enter(const char *function) {
  enum fault fault = NONE;
  long resumed = resumptions;
  faulty.calls++;
  faulty.inside++;
  pthread_mutex_lock(&lock);
  if (armed.fault != NONE && (!armed.function || strcmp(armed.function, function) == 0)) {
    if (--armed.countdown == 0) faulty.struck = function;
    if (armed.countdown == 0 || (armed.countdown < 0 && armed.fault == LOSE)) fault = armed.fault;
  }
  pthread_mutex_unlock(&lock);
  if (fault == CRASH) abort();
  while (fault == HANG && resumptions == resumed) usleep(50000);
  for (long begun = milliseconds(); fault == SPIN && milliseconds() - begun < faulty.spin_ms;) {}
  return fault;
}

static bool fails(enum fault fault) { return fault == FAIL || fault == LOSE; }

static cl_int leave(cl_int status, const cl_event *made) {
  if (status == CL_SUCCESS && made) faulty.objects++;
  faulty.inside--;
  return status;
}

/* A function that returns a status. `made` is where it puts a new event. */
#define STATUS(name, made, parameters, arguments) \
  cl_int name parameters { return leave(fails(enter(#name)) ? CL_OUT_OF_RESOURCES : REAL(name) arguments, made); }

/* A function that returns an object, and sets `status`. */
#define CREATE(type, name, parameters, arguments) \
  type name parameters { \
    *status = CL_OUT_OF_RESOURCES; \
    type object = fails(enter(#name)) ? NULL : REAL(name) arguments; \
    faulty.objects += object != NULL; \
    faulty.source_builds += strcmp(#name, "clCreateProgramWithSource") == 0; \
    leave(*status, NULL); \
    return object; \
  }

/* A failed release still releases: nobody could do better. */
#define RELEASE(name, type) \
  cl_int name(type object) { \
    bool failed = fails(enter(#name)); \
    if (REAL(name)(object) != CL_SUCCESS) abort(); \
    faulty.objects--; \
    return leave(failed ? CL_OUT_OF_RESOURCES : CL_SUCCESS, NULL); \
  }

#define ANSWER size_t size, void *value, size_t *needed
#define AFTER cl_uint count, const cl_event *list, cl_event *event

STATUS(clGetPlatformIDs, NULL, (cl_uint most, cl_platform_id *ids, cl_uint *found), (most, ids, found))
STATUS(clGetPlatformInfo, NULL, (cl_platform_id id, cl_uint what, ANSWER), (id, what, size, value, needed))
STATUS(clGetDeviceIDs, NULL, (cl_platform_id id, cl_device_type type, cl_uint most, cl_device_id *ids, cl_uint *found),
       (id, type, most, ids, found))
STATUS(clGetDeviceInfo, NULL, (cl_device_id id, cl_uint what, ANSWER), (id, what, size, value, needed))
STATUS(clGetProgramInfo, NULL, (cl_program program, cl_uint what, ANSWER), (program, what, size, value, needed))
STATUS(clGetProgramBuildInfo, NULL, (cl_program program, cl_device_id id, cl_uint what, ANSWER),
       (program, id, what, size, value, needed))
STATUS(clGetKernelWorkGroupInfo, NULL, (cl_kernel kernel, cl_device_id id, cl_uint what, ANSWER),
       (kernel, id, what, size, value, needed))
STATUS(clGetEventProfilingInfo, NULL, (cl_event event, cl_uint what, ANSWER), (event, what, size, value, needed))
STATUS(clBuildProgram, NULL,
       (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
        void (*notify)(cl_program, void *), void *data),
       (program, count, ids, options, notify, data))
STATUS(clSetKernelArg, NULL, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
       (kernel, index, size, value))
STATUS(clFlush, NULL, (cl_command_queue queue), (queue))
STATUS(clFinish, NULL, (cl_command_queue queue), (queue))
STATUS(clWaitForEvents, NULL, (cl_uint count, const cl_event *list), (count, list))
STATUS(clEnqueueWriteBuffer, event,
       (cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset, size_t size, const void *from, AFTER),
       (queue, buffer, wait, offset, size, from, count, list, event))
STATUS(clEnqueueReadBuffer, event,
       (cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset, size_t size, void *to, AFTER),
       (queue, buffer, wait, offset, size, to, count, list, event))
STATUS(clEnqueueCopyBuffer, event,
       (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size, AFTER),
       (queue, from, to, from_offset, to_offset, size, count, list, event))
STATUS(clEnqueueFillBuffer, event,
       (cl_command_queue queue, cl_mem buffer, const void *pattern, size_t length, size_t offset, size_t size, AFTER),
       (queue, buffer, pattern, length, offset, size, count, list, event))
STATUS(clEnqueueUnmapMemObject, event, (cl_command_queue queue, cl_mem buffer, void *start, AFTER),
       (queue, buffer, start, count, list, event))
STATUS(clEnqueueBarrierWithWaitList, event, (cl_command_queue queue, AFTER), (queue, count, list, event))
STATUS(clEnqueueMarkerWithWaitList, event, (cl_command_queue queue, AFTER), (queue, count, list, event))

CREATE(cl_context, clCreateContext,
       (const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
        void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status),
       (properties, count, ids, notify, data, status))
CREATE(cl_command_queue, clCreateCommandQueue,
       (cl_context context, cl_device_id id, cl_command_queue_properties properties, cl_int *status),
       (context, id, properties, status))
CREATE(cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, void *start, cl_int *status),
       (context, flags, size, start, status))
CREATE(cl_program, clCreateProgramWithSource,
       (cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status),
       (context, count, texts, lengths, status))
CREATE(cl_program, clCreateProgramWithBinary,
       (cl_context context, cl_uint count, const cl_device_id *ids, const size_t *lengths,
        const unsigned char **binaries, cl_int *loaded, cl_int *status),
       (context, count, ids, lengths, binaries, loaded, status))
CREATE(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status), (program, name, status))

RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags, size_t offset,
                         size_t size, AFTER, cl_int *status) {
  void *start = NULL;
  *status = CL_OUT_OF_RESOURCES;
  if (!fails(enter(__func__)))
    start = REAL(clEnqueueMapBuffer)(queue, buffer, wait, flags, offset, size, count, list, event, status);
  leave(*status, event);
  return start;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *items, const size_t *group, AFTER) {
  enum fault fault = enter(__func__);
  if (fails(fault)) return leave(CL_OUT_OF_RESOURCES, NULL);
  long all = 1;
  for (cl_uint i = 0; i < dimensions; i++) all *= (long)items[i];
  if (all > faulty.most_items) faulty.most_items = all;
  if (getenv("FAULTY_ITEMS")) fprintf(stderr, "items: %ld\n", all);
  faulty.launches++;
  if (fault == STALL) {
    cl_context context;
    REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    cl_event closed = gate = REAL(clCreateUserEvent)(context, NULL);
    REAL(clEnqueueBarrierWithWaitList)(queue, 1, &closed, NULL);
  }
  return leave(REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, count, list, event), event);
}
