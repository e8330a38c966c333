/* Oclgrind, with one call at a time. Its runtime takes no locks, and crashes when two threads enqueue at once. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Each argument is a word, and no function has more than these. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j

#define SERIAL(name) \
    long name(WORDS) { \
        long (*real)(WORDS) = (long (*)(WORDS))dlsym(RTLD_NEXT, #name); \
        pthread_mutex_lock(&lock); \
        long result = real(a, b, c, d, e, f, g, h, i, j); \
        pthread_mutex_unlock(&lock); \
        return result; \
    }

SERIAL(clCreateBuffer)
SERIAL(clEnqueueBarrierWithWaitList)
SERIAL(clEnqueueCopyBuffer)
SERIAL(clEnqueueFillBuffer)
SERIAL(clEnqueueMapBuffer)
SERIAL(clEnqueueMarkerWithWaitList)
SERIAL(clEnqueueNDRangeKernel)
SERIAL(clEnqueueReadBuffer)
SERIAL(clEnqueueUnmapMemObject)
SERIAL(clEnqueueWriteBuffer)
SERIAL(clFinish)
SERIAL(clFlush)
SERIAL(clReleaseEvent)
SERIAL(clReleaseMemObject)
SERIAL(clWaitForEvents)
