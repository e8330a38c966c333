// What compiled programs depend on: the module's signatures. A second declaration must agree with the header's, so a
// change to any of them stops this file from compiling. Add to it; never change what is here.
#include <magick_accel_module.h>

Image *ComputeUnsharpMaskImage(const Image *, MagickCLEnv, double, double, double, double, ExceptionInfo *);
Image *AccelerateUnsharpMaskImage(const Image *, double, double, double, double, ExceptionInfo *);
Image *ComputeMotionBlurImage(const Image *, MagickCLEnv, const double *, size_t, const OffsetInfo *, ExceptionInfo *);
Image *AccelerateMotionBlurImage(const Image *, const double *, size_t, const OffsetInfo *, ExceptionInfo *);
Image *ComputeRotationalBlurImage(const Image *, MagickCLEnv, double, ExceptionInfo *);
Image *AccelerateRotationalBlurImage(const Image *, double, ExceptionInfo *);
Image *ComputeLocalContrastImage(const Image *, MagickCLEnv, double, double, ExceptionInfo *);
Image *AccelerateLocalContrastImage(const Image *, double, double, ExceptionInfo *);
MagickBooleanType ComputeContrastImage(Image *, MagickCLEnv, MagickBooleanType, ExceptionInfo *);
MagickBooleanType AccelerateContrastImage(Image *, MagickBooleanType, ExceptionInfo *);
MagickBooleanType ComputeContrastStretchImage(Image *, MagickCLEnv, double, double, ExceptionInfo *);
MagickBooleanType AccelerateContrastStretchImage(Image *, double, double, ExceptionInfo *);
MagickBooleanType ComputeEqualizeImage(Image *, MagickCLEnv, ExceptionInfo *);
MagickBooleanType AccelerateEqualizeImage(Image *, ExceptionInfo *);
MagickBooleanType ComputeFunctionImage(Image *, MagickCLEnv, MagickFunction, size_t, const double *, ExceptionInfo *);
MagickBooleanType AccelerateFunctionImage(Image *, MagickFunction, size_t, const double *, ExceptionInfo *);
MagickBooleanType ComputeGrayscaleImage(Image *, MagickCLEnv, PixelIntensityMethod, ExceptionInfo *);
MagickBooleanType AccelerateGrayscaleImage(Image *, PixelIntensityMethod, ExceptionInfo *);
MagickBooleanType ComputeModulateImage(Image *, MagickCLEnv, double, double, double, ColorspaceType, ExceptionInfo *);
MagickBooleanType AccelerateModulateImage(Image *, double, double, double, ColorspaceType, ExceptionInfo *);
MagickBooleanType ComputeCompositeImage(Image *, MagickCLEnv, CompositeOperator, const Image *, float, float,
    ExceptionInfo *);
MagickBooleanType AccelerateCompositeImage(Image *, CompositeOperator, const Image *, float, float, ExceptionInfo *);
Image *ComputeBlurImage(const Image *, MagickCLEnv, double, double, ExceptionInfo *);
Image *AccelerateBlurImage(const Image *, double, double, ExceptionInfo *);
Image *ComputeConvolveImage(const Image *, MagickCLEnv, const KernelInfo *, ExceptionInfo *);
Image *AccelerateConvolveImage(const Image *, const KernelInfo *, ExceptionInfo *);
Image *ComputeDespeckleImage(const Image *, MagickCLEnv, ExceptionInfo *);
Image *AccelerateDespeckleImage(const Image *, ExceptionInfo *);
Image *ComputeWaveletDenoiseImage(const Image *, MagickCLEnv, double, ExceptionInfo *);
Image *AccelerateWaveletDenoiseImage(const Image *, double, ExceptionInfo *);
MagickCLEnv GetCurrentOpenCLEnv(void);
MagickBooleanType GetOpenCLEnabled(void);
MagickBooleanType SetOpenCLEnabled(MagickBooleanType);
MagickCLDevice *GetOpenCLDevices(size_t *, ExceptionInfo *);
const char *GetOpenCLDeviceName(MagickCLDevice);
const char *GetOpenCLDeviceVendorName(MagickCLDevice);
const char *GetOpenCLDeviceVersion(MagickCLDevice);
MagickCLDeviceType GetOpenCLDeviceType(MagickCLDevice);
double GetOpenCLDeviceBenchmarkScore(MagickCLDevice);
MagickBooleanType GetOpenCLDeviceEnabled(MagickCLDevice);
void SetOpenCLDeviceEnabled(MagickCLDevice, MagickBooleanType);
void SetOpenCLKernelProfileEnabled(MagickCLDevice, MagickBooleanType);
const KernelProfileRecord *GetOpenCLKernelProfileRecords(MagickCLDevice, size_t *);
void OpenCLTerminus(void);
MagickBooleanType maccel_hook_composite(Image *, const Image *, CompositeOperator, MagickBooleanType, ptrdiff_t,
    ptrdiff_t, ExceptionInfo *);
Image *maccel_hook_morphology(const Image *, MorphologyMethod, ptrdiff_t, const KernelInfo *, ExceptionInfo *);
Image *maccel_hook_wavelet_denoise(const Image *, double, double, ExceptionInfo *);
Image *ComputeAddNoiseImage(const Image *, MagickCLEnv, NoiseType, double, ExceptionInfo *);
Image *AccelerateAddNoiseImage(const Image *, NoiseType, double, ExceptionInfo *);
Image *ComputeResizeImage(const Image *, MagickCLEnv, size_t, size_t, const ResizeFilter *, ExceptionInfo *);
Image *AccelerateResizeImage(const Image *, size_t, size_t, const ResizeFilter *, ExceptionInfo *);
