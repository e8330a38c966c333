/*
 * Takes the place of MagickCore/accelerate-private.h. docs/guide/c.md describes the build.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef MAGICK_ACCEL_PRIVATE_H
#define MAGICK_ACCEL_PRIVATE_H

#include "MagickCore/image.h"

#include "MagickCore/composite.h"
#include "MagickCore/effect.h"
#include "MagickCore/enhance.h"
#include "MagickCore/morphology.h"
#include "MagickCore/resample.h"
#include "MagickCore/resize.h"
#include "MagickCore/statistic.h"
#include "MagickCore/visual-effects.h"

/* Guards the host's calls of the module. MAGICKCORE_OPENCL_SUPPORT would also bring its own OpenCL code. */
#define MAGICK_ACCEL_SUPPORT 1

#if defined(MAGICKCORE_OPENCL_SUPPORT)
#error "Configure without --enable-opencl: magick-accel brings its own OpenCL environment."
#endif

#pragma GCC visibility push(hidden)

/* What the host calls. */
Image *AccelerateDespeckleImage(const Image *, ExceptionInfo *);
Image *AccelerateLocalContrastImage(const Image *, double, double, ExceptionInfo *);
Image *AccelerateMotionBlurImage(const Image *, const double *, size_t, const OffsetInfo *, ExceptionInfo *);
Image *AccelerateResizeImage(const Image *, size_t, size_t, const ResizeFilter *, ExceptionInfo *);
Image *AccelerateRotationalBlurImage(const Image *, double, ExceptionInfo *);
MagickBooleanType AccelerateContrastImage(Image *, MagickBooleanType, ExceptionInfo *);
MagickBooleanType AccelerateEqualizeImage(Image *, ExceptionInfo *);
MagickBooleanType AccelerateFunctionImage(Image *, MagickFunction, size_t, const double *, ExceptionInfo *);
MagickBooleanType AccelerateGrayscaleImage(Image *, PixelIntensityMethod, ExceptionInfo *);
MagickBooleanType AccelerateModulateImage(Image *, double, double, double, ColorspaceType, ExceptionInfo *);
void OpenCLTerminus(void);

/* The host's own functions, renamed by `apply`. accelerate.c defines the public names. */
__typeof__(AddNoiseImage) CpuAddNoiseImage;
__typeof__(BlurImage) CpuBlurImage;
__typeof__(CompositeImage) CpuCompositeImage;
__typeof__(ContrastStretchImage) CpuContrastStretchImage;
__typeof__(MorphologyImage) CpuMorphologyImage;
__typeof__(UnsharpMaskImage) CpuUnsharpMaskImage;
__typeof__(WaveletDenoiseImage) CpuWaveletDenoiseImage;

/* A function of libmagick_accel, or NULL. The library is loaded if `load` is true. */
void *FindAccelFunction(const char *name, MagickBooleanType load);

#pragma GCC visibility pop

/* Calls that some releases make for those operations. By then the device has been asked. */
#define AccelerateAddNoiseImage(...) ((Image *) NULL)
#define AccelerateBlurImage(...) ((Image *) NULL)
#define AccelerateConvolveImage(...) ((Image *) NULL)
#define AccelerateUnsharpMaskImage(...) ((Image *) NULL)
#define AccelerateWaveletDenoiseImage(...) ((Image *) NULL)

#endif
