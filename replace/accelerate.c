/*
 * Takes the place of MagickCore/accelerate.c, and forwards to libmagick_accel.
 * The library is loaded at the first operation, from the loader's usual places, so it can be upgraded on its own.
 * Without it, everything runs on the CPU. docs/guide/c.md describes the build.
 *
 * The module's functions can say only "done" or "use the CPU". So when a progress monitor cancels a call, the host
 * starts its own code, and stops when the monitor refuses again.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#include "MagickCore/studio.h"

#include "MagickCore/accelerate-private.h"
#include "MagickCore/opencl.h"
#include "MagickCore/version.h"

#undef AccelerateAddNoiseImage
#undef AccelerateBlurImage
#undef AccelerateConvolveImage
#undef AccelerateUnsharpMaskImage
#undef AccelerateWaveletDenoiseImage
#include "MagickCore/magick_accel_module.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libmagick_accel.so.0"

static void *library;

static void LoadLibrary(void) {
  /* A copy that is already in the process, such as the preload library, keeps it to one environment. */
  void *function = dlsym(RTLD_DEFAULT, "ComputeBlurImage"), *handle = NULL;
  Dl_info owner;
  if (function != NULL && dladdr(function, &owner) != 0) handle = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) handle = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  const char *error = dlerror(), *log = getenv("MAGICK_ACCEL_LOG");
  if (handle == NULL && error != NULL && log != NULL && strcmp(log, "1") == 0)
    (void) fprintf(stderr, "magick-accel: not loaded: %s\n", error);
  __atomic_store_n(&library, handle, __ATOMIC_RELEASE);
}

void *FindAccelFunction(const char *name, MagickBooleanType load) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (load != MagickFalse) (void) pthread_once(&once, LoadLibrary);
  void *handle = __atomic_load_n(&library, __ATOMIC_ACQUIRE);
  return handle == NULL ? NULL : dlsym(handle, name);
}

/*
 * Nonzero while this thread is in the CPU code of a declined call. The host re-enters (Blur calls
 * Convolve calls Morphology), and a call that was declined once is not weighed again in pieces.
 */
static __thread int declined;

/* The result of the library's function `name`. 0, which is NULL and MagickFalse, means "use the CPU". */
#define ASK(name, ...)                                                                     \
  __extension__({                                                                          \
    __typeof__(&name) asked = declined ? NULL : FindAccelFunction(#name, MagickTrue);      \
    asked == NULL ? 0 : asked(__VA_ARGS__);                                                \
  })

/* The result of the library's function `name`, or else of the host's `cpu`, with the same arguments. */
#define ASK_OR(cpu, name, ...)                                     \
  __extension__({                                                  \
    __typeof__(cpu(__VA_ARGS__)) result = ASK(name, __VA_ARGS__);  \
    if (!result) {                                                 \
      declined++;                                                  \
      result = cpu(__VA_ARGS__);                                   \
      declined--;                                                  \
    }                                                              \
    result;                                                        \
  })

/* The operations for which the host calls its module. */

Image *AccelerateDespeckleImage(const Image *image, ExceptionInfo *exception) {
  return ASK(AccelerateDespeckleImage, image, exception);
}

Image *AccelerateLocalContrastImage(const Image *image, double radius, double strength,
                                    ExceptionInfo *exception) {
  return ASK(AccelerateLocalContrastImage, image, radius, strength, exception);
}

Image *AccelerateMotionBlurImage(const Image *image, const double *kernel, size_t width,
                                 const OffsetInfo *offsets, ExceptionInfo *exception) {
  return ASK(AccelerateMotionBlurImage, image, kernel, width, offsets, exception);
}

Image *AccelerateResizeImage(const Image *image, size_t columns, size_t rows, const ResizeFilter *filter,
                             ExceptionInfo *exception) {
  return ASK(AccelerateResizeImage, image, columns, rows, filter, exception);
}

Image *AccelerateRotationalBlurImage(const Image *image, double angle, ExceptionInfo *exception) {
  return ASK(AccelerateRotationalBlurImage, image, angle, exception);
}

MagickBooleanType AccelerateContrastImage(Image *image, MagickBooleanType sharpen, ExceptionInfo *exception) {
  return ASK(AccelerateContrastImage, image, sharpen, exception);
}

MagickBooleanType AccelerateEqualizeImage(Image *image, ExceptionInfo *exception) {
  return ASK(AccelerateEqualizeImage, image, exception);
}

MagickBooleanType AccelerateFunctionImage(Image *image, MagickFunction function, size_t count,
                                          const double *parameters, ExceptionInfo *exception) {
  return ASK(AccelerateFunctionImage, image, function, count, parameters, exception);
}

MagickBooleanType AccelerateGrayscaleImage(Image *image, PixelIntensityMethod method,
                                           ExceptionInfo *exception) {
  return ASK(AccelerateGrayscaleImage, image, method, exception);
}

/* The host has changed the colormap by now. The library cannot always tell, and may change it again. */
MagickBooleanType AccelerateModulateImage(Image *image, double brightness, double hue, double saturation,
                                          ColorspaceType colorspace, ExceptionInfo *exception) {
  const size_t bytes = image->colormap == NULL ? 0 : image->colors * sizeof *image->colormap;
  void *saved = bytes == 0 ? NULL : malloc(bytes);
  if (bytes != 0 && saved == NULL) return MagickFalse;
  if (saved != NULL) memcpy(saved, image->colormap, bytes);
  MagickBooleanType done = ASK(AccelerateModulateImage, image, brightness, hue, saturation, colorspace, exception);
  if (saved != NULL) memcpy(image->colormap, saved, bytes);
  free(saved);
  return done;
}

/*
 * The operations for which the host's call of its module is missing or unsuitable. Each of these wrappers takes the
 * public function's name, tries the library, and falls back on the host's function, which `apply` has renamed.
 *
 * - For AddNoise, ContrastStretch and UnsharpMask, the host's call is gone or disabled.
 * - Blur is wrapped so that a declined blur is not offered again as a convolution.
 * - For Composite the host makes no call, and AccelerateCompositeImage would take no offset.
 * - For Morphology the host makes no call either. The library takes Convolve and Correlate, and so serves Convolve,
 *   GaussianBlur, Sharpen, Edge and Emboss too, all of which the log calls "convolve".
 * - For WaveletDenoise, the host's call does not pass the softness.
 */

MagickExport Image *AddNoiseImage(const Image *image, NoiseType type, double attenuate,
                                  ExceptionInfo *exception) {
  return ASK_OR(CpuAddNoiseImage, AccelerateAddNoiseImage, image, type, attenuate, exception);
}

MagickExport Image *BlurImage(const Image *image, double radius, double sigma, ExceptionInfo *exception) {
  return ASK_OR(CpuBlurImage, AccelerateBlurImage, image, radius, sigma, exception);
}

MagickExport MagickBooleanType CompositeImage(Image *image, const Image *source, CompositeOperator compose,
                                              MagickBooleanType clip_to_self, ssize_t x, ssize_t y,
                                              ExceptionInfo *exception) {
  return ASK_OR(CpuCompositeImage, maccel_hook_composite, image, source, compose, clip_to_self, x, y, exception);
}

MagickExport MagickBooleanType ContrastStretchImage(Image *image, double black_point, double white_point,
                                                    ExceptionInfo *exception) {
  return ASK_OR(CpuContrastStretchImage, AccelerateContrastStretchImage, image, black_point, white_point,
                exception);
}

MagickExport Image *MorphologyImage(const Image *image, MorphologyMethod method, ssize_t iterations,
                                    const KernelInfo *kernel, ExceptionInfo *exception) {
  return ASK_OR(CpuMorphologyImage, maccel_hook_morphology, image, method, iterations, kernel, exception);
}

MagickExport Image *UnsharpMaskImage(const Image *image, double radius, double sigma, double gain,
                                     double threshold, ExceptionInfo *exception) {
  return ASK_OR(CpuUnsharpMaskImage, AccelerateUnsharpMaskImage, image, radius, sigma, gain, threshold,
                exception);
}

MagickExport Image *WaveletDenoiseImage(const Image *image, double threshold, double softness,
                                        ExceptionInfo *exception) {
  return ASK_OR(CpuWaveletDenoiseImage, maccel_hook_wavelet_denoise, image, threshold, softness, exception);
}
