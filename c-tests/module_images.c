/* Making images, and comparing them. */
#include "module.h"

Image *make_image(const char *map, unsigned seed) {
  unsigned short samples[WIDTH * HEIGHT * 4];
  for (size_t i = 0; i < COUNT(samples); i++) {
    seed = seed * 1664525u + 1013904223u;
    samples[i] = (unsigned short)(8000 + (seed >> 16) * 3 / 4);
  }
  ExceptionInfo *exception = AcquireExceptionInfo();
  Image *image = ConstituteImage(WIDTH, HEIGHT, map, ShortPixel, samples, exception);
  DestroyExceptionInfo(exception);
  if (!CHECK(image != NULL)) exit(EXIT_FAILURE);
  return image;
}

static size_t sample_count(const Image *image) { return image->columns * image->rows * 4; }

/* RGBA samples from 0 to 1, for the caller to free. */
static double *samples_of(const Image *image) {
  double *samples = calloc(sample_count(image), sizeof *samples);
  ExceptionInfo *exception = AcquireExceptionInfo();
  CHECK(ExportImagePixels(image, 0, 0, image->columns, image->rows, "RGBA", DoublePixel, samples, exception));
  DestroyExceptionInfo(exception);
  return samples;
}

static bool same_attributes(const Image *ours, const Image *theirs) {
#if IM7
  bool same = CHECK(ours->alpha_trait == theirs->alpha_trait);
#else
  bool same = CHECK(ours->matte == theirs->matte);
#endif
  return same && CHECK(ours->columns == theirs->columns && ours->rows == theirs->rows) &&
         CHECK(ours->storage_class == theirs->storage_class) && CHECK(ours->colorspace == theirs->colorspace) &&
         CHECK(ours->type == theirs->type) && CHECK(memcmp(&ours->page, &theirs->page, sizeof ours->page) == 0);
}

bool same_result(const Image *ours, const Image *theirs) {
  if (!same_attributes(ours, theirs)) return false;
  double *a = samples_of(ours), *b = samples_of(theirs);
  size_t count = sample_count(ours), different = 0, far = 0;
  for (size_t i = 0; i < count; i++) {
    different += a[i] != b[i];
    far += !(fabs(a[i] - b[i]) <= 1.000001 / 65535);
  }
  free(a);
  free(b);
  return CHECK(far == 0) && CHECK(different * 10000 <= count);
}

static void measure_noise(const Image *image, const Image *source, double *mean, double *spread) {
  double *a = samples_of(image), *b = samples_of(source), sum = 0, squares = 0;
  size_t count = sample_count(image);
  for (size_t i = 0; i < count; i++) {
    sum += a[i] - b[i];
    squares += (a[i] - b[i]) * (a[i] - b[i]);
  }
  free(a);
  free(b);
  *mean = sum / (double)count;
  *spread = sqrt(squares / (double)count);
}

bool same_noise(const Image *ours, const Image *theirs, const Image *source) {
  if (!same_attributes(ours, theirs)) return false;
  double mean[2], spread[2];
  measure_noise(ours, source, &mean[0], &spread[0]);
  measure_noise(theirs, source, &mean[1], &spread[1]);
  /* For 9,000 samples, each bound is more than seven standard errors. */
  return CHECK(fabs(mean[0] - mean[1]) < 0.1 * spread[1]) && CHECK(fabs(spread[0] - spread[1]) < 0.1 * spread[1]);
}

Snapshot take_snapshot(const Image *image) {
  Snapshot snapshot;
  snapshot.pixels = samples_of(image);
  memcpy(&snapshot.fields, image, sizeof *image);
  return snapshot;
}

bool unchanged(Snapshot *snapshot, const Image *image) {
  bool same = CHECK(memcmp(&snapshot->fields, image, sizeof *image) == 0);
  double *pixels = samples_of(image);
  same = same && CHECK(memcmp(snapshot->pixels, pixels, sample_count(image) * sizeof *pixels) == 0);
  free(pixels);
  free(snapshot->pixels);
  return same;
}
