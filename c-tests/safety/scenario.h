/* What the scenarios share. Each one runs in a process of its own, and prints only if it fails. */

#ifndef SCENARIO_H
#define SCENARIO_H

#include "faulty_opencl.h"
#include "magick_accel_module.h"

#include <stdbool.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* Defines a scenario, which the command line picks by its name. */
#define SCENARIO(name) void scenario_##name(void)

_Noreturn void fail(const char *file, int line, const char *condition);

extern struct faulty *driver;

/* The input, and the host's own result for the operation that the command line names. */
extern Image *source, *expected;

/* The arguments after the operation. */
extern char **arguments;

/* Replaces `source` and `expected`. */
void make_images(size_t width, size_t height);

Image *clone_of(const Image *image);
bool same(const Image *a, const Image *b);

/* The operation on the host's CPU code, and on the device. The result may be `image` itself. */
Image *on_cpu(Image *image);
Image *on_device(Image *image);

/* Offers a clone of `source` to the device, and says whether it ran. Checks the result, or else
 * that nothing has changed. */
bool attempt(void);

/* What the C library's allocator has given out. */
long heap_bytes(void);

/* Waits for another thread to make `condition` true. */
#define AWAIT(condition) \
  for (int waited = 0; !(condition); waited++) CHECK(waited < 120000 && usleep(1000) == 0)

#endif
