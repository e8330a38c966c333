/* What the parts of the module's test program share. It is built once for each host. */
#ifndef MODULE_H
#define MODULE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This finds and includes the host's own headers. */
#include "magick_accel_module.h"

#define IM7 (MagickLibVersion >= 0x700)
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* Reports a failure, with the case that `describe` named last, and carries on. Gives the condition. */
#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
bool check(bool holds, const char *condition, const char *file, int line);
void describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* module_images.c */

enum { WIDTH = 67, HEIGHT = 45 };

/* An image of seeded noise. `map` is "RGB" or "RGBA". */
Image *make_image(const char *map, unsigned seed);
/* Whether two images have the same attributes, and pixels that meet the exact bar. */
bool same_result(const Image *ours, const Image *theirs);
/* Whether two images differ from `source` by noise of the same mean and spread. */
bool same_noise(const Image *ours, const Image *theirs, const Image *source);

/* An image's fields and pixels, byte for byte. */
typedef struct {
  Image fields;
  double *pixels;
} Snapshot;

Snapshot take_snapshot(const Image *image);
/* Whether the image is as it was. Frees the snapshot. */
bool unchanged(Snapshot *snapshot, const Image *image);

/* module_operations.c */

typedef enum { COMPUTE, ACCELERATE, HOST } Way;

/* The arguments of any operation. */
typedef struct {
  Image *image;
  MagickCLEnv env;
  double reals[4];
  size_t sizes[2];
  const void *pointers[2];
  unsigned code;
  ExceptionInfo *exception;
} Call;

typedef struct {
  const char *name;
  /* The new image, or `call->image` after an operation in place; NULL for a decline. */
  Image *(*run)(Way way, const Call *call);
  /* Ordinary arguments. Those that are not 0 are the ones that the operation takes. */
  Call arguments;
  /* Bit i is set if 1e300 is past the limit of reals[i]. */
  unsigned bounded;
  /* The size of what pointers[0] points to, if that has a signature. */
  size_t signed_size;
  /* There is a single export, which is run as ACCELERATE. */
  bool hook;
  bool random;
} Operation;

/* The operations, up to one with no name. */
const Operation *acquire_operations(void);
void release_operations(void);
const char *way_name(Way way);
Way first_way(const Operation *operation);
/* An ordinary call on `image`, with an ExceptionInfo of its own. */
Call begin_call(const Operation *operation, Image *image);
/* Destroys the call's image and ExceptionInfo, and its result if there is one. */
void end_call(Call *call, Image *result);

/* module_env.c */

void profile_devices(void);
/* The kernels that have run since `profile_devices`. */
unsigned long launches(void);

/* The tests. */

void test_parity(void);
void test_common(void);
void test_bad_arguments(void);
void test_no_device(void);
void test_small_jobs(void);
void test_environment(void);
void test_preload(void);
void test_stubs(void);

#endif
