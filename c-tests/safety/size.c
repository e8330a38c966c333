/*
 * Large images, for ImageMagick 7 under preload, with the log on. `make test-size` runs it.
 *   size growth   CPU time and peak memory of each operation at 12 and 120 megapixels
 *   size huge     more than 2^31 samples, through the host and through the pixel API
 * The first fails if an operation takes more than 128 MB beyond its source and its result.
 */

#include "magick_accel.h"

#include <MagickCore/MagickCore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (printf("line %d: not %s (%s)\n", __LINE__, #condition, maccel_message()), exit(1)))

static ExceptionInfo *exception;
static int log_pipe[2];

/* Whether the device ran, going by the log since the last call. */
static bool ran(void) {
  char text[4096] = "";
  CHECK(write(STDERR_FILENO, "\n", 1) == 1 && read(log_pipe[0], text, sizeof text - 1) > 0);
  return strstr(text, " ran on ") && !strstr(text, " declined");
}

/* The CPU time of all threads, which other load on the machine changes little. */
static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

/* A field of /proc/self/status, in MiB. */
static double status(const char *field) {
  char text[8192] = "";
  FILE *file = fopen("/proc/self/status", "r");
  CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
  return atof(strstr(text, field) + strlen(field)) / 1024;
}

static void forget_peak(void) {
  FILE *file = fopen("/proc/self/clear_refs", "w");
  CHECK(file && fputs("5", file) >= 0 && fclose(file) == 0);
}

static unsigned short sample(size_t index) { return (index * 0x9e3779b97f4a7c15u) >> 48; }

static Image *noise(size_t width, size_t height) {
  Image *image = AcquireImage(NULL, exception);
  CHECK(SetImageExtent(image, width, height, exception));
  Quantum *pixels = QueueAuthenticPixels(image, 0, 0, width, height, exception);
  CHECK(pixels && GetPixelChannels(image) == 3);
  for (size_t i = 0; i < width * height * 3; i++) pixels[i] = sample(i);
  CHECK(SyncAuthenticPixels(image, exception));
  return image;
}

static const char *const names[] = {"blur",     "unsharp", "motion-blur",     "rotational-blur", "local-contrast",
                                    "resize",   "despeckle", "wavelet-denoise", "function",      "equalize"};

static Image *apply(size_t operation, Image *image) {
  switch (operation) {
  case 0: return BlurImage(image, 0, 4, exception);
  case 1: return UnsharpMaskImage(image, 0, 2, 1, 0.05, exception);
  case 2: return MotionBlurImage(image, 0, 4, 30, exception);
  /* These two reach further on a larger image, so the parameter shrinks to keep the work linear. */
  case 3: return RotationalBlurImage(image, 2000.0 / image->columns, exception);
  case 4: return LocalContrastImage(image, 40000.0 / image->columns, 20, exception);
  case 5: return ResizeImage(image, image->columns / 2, image->rows / 2, LanczosFilter, exception);
  case 6: return DespeckleImage(image, exception);
  case 7: return WaveletDenoiseImage(image, 0.05 * QuantumRange, 0, exception);
  case 8: return FunctionImage(image, PolynomialFunction, 2, (double[]){0.9, 0.05}, exception) ? image : NULL;
  default: return EqualizeImage(image, exception) ? image : NULL;
  }
}

static void growth(void) {
  size_t sizes[][2] = {{400, 300}, {4000, 3000}, {12650, 9487}};
  bool within = true;
  for (int size = 0; size < 3; size++) {
    Image *image = noise(sizes[size][0], sizes[size][1]);
    double pixels = (double)image->columns * image->rows;
    for (size_t operation = 0; operation < sizeof names / sizeof *names; operation++) {
      forget_peak();
      double before = status("VmRSS:"), start = seconds();
      Image *result = apply(operation, image);
      double time = seconds() - start;
      CHECK(result && ran());
      double extra = status("VmHWM:") - before - 3.0 * sizeof(Quantum) * result->columns * result->rows / 1048576;
      if (result != image) DestroyImage(result);
      /* The first size only starts the driver and compiles. */
      if (size == 0) continue;
      printf("%-16s %4.0f MP %8.0f CPU-ms %6.1f ms/MP %6.1f MiB beyond source and result\n", names[operation],
             pixels / 1e6, time * 1e3, time * 1e9 / pixels, extra);
      within &= extra * 1048576 <= 128e6;
    }
    DestroyImage(image);
  }
  CHECK(within);
}

/* Shrinks 2.2e9 samples to a quarter of the side, and compares strips with the host's own result. */
static void huge_in_the_host(void) {
  size_t side = 27200, strip = 64, margin = 4;
  Image *image = noise(side, side);
  double start = seconds();
  Image *result = ResizeImage(image, side / 4, side / 4, LanczosFilter, exception);
  CHECK(result && ran());
  printf("resize of %zu samples: %.1f CPU-s\n", side * side * 3, seconds() - start);
  SetOpenCLEnabled(MagickFalse);
  size_t tops[] = {0, (1ul << 31) / 3 / side / 4 * 4 - strip / 2, side - strip};
  for (int i = 0; i < 3; i++) {
    Image *part = CropImage(image, &(RectangleInfo){side, strip, 0, tops[i]}, exception);
    Image *wanted = ResizeImage(part, side / 4, strip / 4, LanczosFilter, exception);
    CHECK(wanted && !ran());
    for (size_t y = i == 0 ? 0 : margin; y < strip / 4 - (i == 2 ? 0 : margin); y++)
      CHECK(memcmp(GetVirtualPixels(result, 0, tops[i] / 4 + y, side / 4, 1, exception),
                   GetVirtualPixels(wanted, 0, y, side / 4, 1, exception), side / 4 * 3 * sizeof(Quantum)) == 0);
  }
  DestroyImage(image);
  DestroyImage(result);
  SetOpenCLEnabled(MagickTrue);
}

static maccel_image *wrap(unsigned char *pixels, size_t width, size_t height) {
  maccel_image *image;
  CHECK(pixels && maccel_image_wrap(pixels, width, height, width, MACCEL_U8 | MACCEL_GRAY, &image) == MACCEL_OK);
  return image;
}

/* Compares every row of a blur with that of a small image: a strip of the source. */
static void check_blur(unsigned char *source, const unsigned char *result, size_t side) {
  size_t strip = 1000, margin = 8;
  unsigned char *wanted = malloc(side * (strip + 2 * margin));
  for (size_t y = 0; y < side; y += strip) {
    size_t top = y == 0 ? 0 : y - margin, bottom = y + strip == side ? side : y + strip + margin;
    maccel_image *from = wrap(source + top * side, side, bottom - top), *to = wrap(wanted, side, bottom - top);
    CHECK(maccel_blur(from, to, 2, 1, NULL) == MACCEL_OK && ran());
    CHECK(memcmp(result + y * side, wanted + (y - top) * side, side * strip) == 0);
    maccel_image_free(from);
    maccel_image_free(to);
  }
  free(wanted);
}

static void huge_in_the_pixel_api(void) {
  size_t side = 47000;
  unsigned char *source = malloc(side * side), *result = calloc(side, side);
  maccel_image *from = wrap(source, side, side), *to = wrap(result, side, side), *resident;
  for (size_t i = 0; i < side * side; i++) source[i] = sample(i) >> 8;
  double start = seconds();
  CHECK(maccel_blur(from, to, 2, 1, NULL) == MACCEL_OK && ran());
  printf("blur of %zu samples: %.1f CPU-s\n", side * side, seconds() - start);
  check_blur(source, result, side);

  /* Here the kernels' own offsets pass 2^31. */
  maccel_status created = maccel_image_create(side, side, MACCEL_U8 | MACCEL_GRAY, &resident);
  if (created == MACCEL_UNSUPPORTED) {
    printf("as a device image: %s\n", maccel_message());
    return;
  }
  memset(result, 0, side * side);
  CHECK(created == MACCEL_OK && maccel_copy(from, resident) == MACCEL_OK);
  CHECK(maccel_blur(resident, to, 2, 1, NULL) == MACCEL_OK && ran());
  check_blur(source, result, side);
  puts("the same from a device image");
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && pipe(log_pipe) == 0 && dup2(log_pipe[1], STDERR_FILENO) >= 0);
  setlinebuf(stdout);
  MagickCoreGenesis(argv[0], MagickFalse);
  exception = AcquireExceptionInfo();
  if (strcmp(argv[1], "growth") == 0) {
    growth();
  } else {
    huge_in_the_host();
    huge_in_the_pixel_api();
  }
  return 0;
}
