/* usage: scenario SCENARIO blur|function|equalize [ARGUMENT...] */

#include "scenario.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct faulty *driver;
Image *source, *expected;
char **arguments;

static const char *operation;
static ExceptionInfo *exception;

/* Applying this twice does not give what applying it once does. */
static const double polynomial[] = {0.5, 0.1};

void fail(const char *file, int line, const char *condition) {
  const char *struck = driver ? driver->struck : NULL;
  fprintf(stderr, "%s:%d: not %s (fault at %s)\n", file, line, condition, struck ? struck : "no call");
  _exit(1);
}

static bool is(const char *name) { return strcmp(operation, name) == 0; }

Image *on_cpu(Image *image) {
  if (is("blur")) return BlurImage(image, 0, 1.5, exception);
  if (is("function")) return FunctionImage(image, PolynomialFunction, 2, polynomial, exception) ? image : NULL;
#if MagickLibVersion >= 0x700
  return EqualizeImage(image, exception) ? image : NULL;
#else
  return EqualizeImage(image) ? image : NULL;
#endif
}

Image *on_device(Image *image) {
  if (is("blur")) return AccelerateBlurImage(image, 0, 1.5, exception);
  if (is("function"))
    return AccelerateFunctionImage(image, PolynomialFunction, 2, polynomial, exception) ? image : NULL;
  CHECK(is("equalize"));
  return AccelerateEqualizeImage(image, exception) ? image : NULL;
}

Image *clone_of(const Image *image) {
  Image *copy = CloneImage(image, 0, 0, MagickTrue, exception);
  CHECK(copy);
  return copy;
}

static float *samples(const Image *image) {
  float *values = malloc(image->columns * image->rows * 3 * sizeof(float));
  /* The host's plain functions are not for threads that share an image's pixels. */
  CacheView *view = AcquireVirtualCacheView(image, exception);
  const void *pixels = GetCacheViewVirtualPixels(view, 0, 0, image->columns, image->rows, exception);
  CHECK(values && pixels);
  size_t step = MagickLibVersion >= 0x700 ? 3 : 4;
  for (size_t i = 0; i < image->columns * image->rows * 3; i++)
    values[i] = ((const Quantum *)pixels)[i / 3 * step + i % 3];
  DestroyCacheView(view);
  return values;
}

bool same(const Image *a, const Image *b) {
  if (a->columns != b->columns || a->rows != b->rows || a->storage_class != b->storage_class) return false;
  float *ours = samples(a), *theirs = samples(b);
  bool equal = memcmp(ours, theirs, a->columns * a->rows * 3 * sizeof(float)) == 0;
  free(ours);
  free(theirs);
  return equal;
}

static Image *noise(size_t width, size_t height) {
  unsigned short *values = malloc(width * height * 3 * sizeof *values);
  unsigned state = 1;
  for (size_t i = 0; i < width * height * 3; i++) values[i] = (state = state * 1664525 + 1013904223) >> 17;
  Image *image = ConstituteImage(width, height, "RGB", ShortPixel, values, exception);
  free(values);
  CHECK(image);
  return image;
}

/* Equal to `source`, but with pixels of its own, so that it shows a write to shared ones. */
static Image *pristine;

void make_images(size_t width, size_t height) {
  source = noise(width, height);
  pristine = noise(width, height);
  expected = on_cpu(noise(width, height));
  CHECK(expected && !same(expected, source));
}

bool attempt(void) {
  Image *image = clone_of(source), *result = on_device(image);
  CHECK(!result || same(result, expected));
  CHECK(result == image || same(image, pristine));
  CHECK(same(source, pristine) && exception->severity == UndefinedException);
  if (result && result != image) DestroyImage(result);
  DestroyImage(image);
  return result != NULL;
}

long heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  char name[100];
  snprintf(name, sizeof name, "scenario_%s", argv[1]);
  void (*scenario)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, name);
  void *library = dlopen(getenv("OPENCL_DYLIB_PATH"), RTLD_NOW);
  CHECK(scenario && library);
  driver = dlsym(library, "faulty");
  operation = argv[2];
  arguments = argv + 3;
  MagickCoreGenesis(argv[0], MagickFalse);
  exception = AcquireExceptionInfo();
  make_images(48, 60);
  scenario();
  return 0;
}

SCENARIO(runs) { CHECK(attempt()); }

SCENARIO(compiles) { CHECK(attempt() && driver->source_builds == 1); }

SCENARIO(loads) { CHECK(attempt() && driver->source_builds == 0); }
