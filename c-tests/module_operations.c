/* Every operation: how to call its exports and the host's own function, and with what. */
#include "module.h"

/* Calls an export, given the arguments between the environment and the ExceptionInfo, and a comma. */
#define EXPORT(name, ...)                                                                  \
  (way == COMPUTE ? Compute##name##Image(c->image, c->env, __VA_ARGS__ c->exception)       \
                  : Accelerate##name##Image(c->image, __VA_ARGS__ c->exception))

/* A last argument that only ImageMagick 7's function takes. */
#if IM7
#define AND7(argument) , argument
#else
#define AND7(argument)
#endif

static Image *in_place(const Call *c, MagickBooleanType done) {
  /* With no image to give, stand for a success by any other pointer. */
  static Image something;
  return done == MagickFalse ? NULL : c->image != NULL ? c->image : &something;
}

static Image *add_noise(Way way, const Call *c) {
  NoiseType type = (NoiseType)c->code;
  if (way != HOST) return EXPORT(AddNoise, type, c->reals[0], );
  return AddNoiseImage(c->image, type AND7(c->reals[0]), c->exception);
}

static Image *blur(Way way, const Call *c) {
  if (way != HOST) return EXPORT(Blur, c->reals[0], c->reals[1], );
  return BlurImage(c->image, c->reals[0], c->reals[1], c->exception);
}

static Image *convolve(Way way, const Call *c) {
  if (way != HOST) return EXPORT(Convolve, c->pointers[0], );
  return MorphologyImage(c->image, ConvolveMorphology, 1, c->pointers[0], c->exception);
}

static Image *correlate(Way way, const Call *c) {
  return (way == HOST ? MorphologyImage : maccel_hook_morphology)(c->image, (MorphologyMethod)c->code, 1,
                                                                  c->pointers[0], c->exception);
}

static Image *despeckle(Way way, const Call *c) {
  return way == HOST ? DespeckleImage(c->image, c->exception) : EXPORT(Despeckle, );
}

static Image *local_contrast(Way way, const Call *c) {
  if (way != HOST) return EXPORT(LocalContrast, c->reals[0], c->reals[1], );
  return LocalContrastImage(c->image, c->reals[0], c->reals[1], c->exception);
}

/* A motion blur of radius 3 and sigma 2, straight to the right. */
enum { TAPS = 7 };
static double weights[TAPS];
static OffsetInfo offsets[TAPS];

static void make_taps(void) {
  double sum = 0;
  for (int i = 0; i < TAPS; i++) {
    sum += weights[i] = exp(-(i * i) / 8.0);
    offsets[i].x = i;
  }
  for (int i = 0; i < TAPS; i++) weights[i] /= sum;
}

static Image *motion_blur(Way way, const Call *c) {
  if (way != HOST) return EXPORT(MotionBlur, c->pointers[0], c->sizes[0], c->pointers[1], );
  return MotionBlurImage(c->image, 3, 2, 0, c->exception);
}

/* The host's private ResizeFilter. ImageMagick 7 hides the function that makes one. */
typedef struct {
  double (*kernel)(double, const ResizeFilter *), (*window)(double, const ResizeFilter *);
  double support, window_support, scale, blur, coefficients[7];
  int kernel_type, window_type;
  size_t signature;
} Filter;

static double triangle(double x, const ResizeFilter *filter) { return (void)filter, x < 1 ? 1 - x : 0; }
static double box(double x, const ResizeFilter *filter) { return (void)x, (void)filter, 1; }
static const Filter triangle_filter = {triangle, box, 1, 1, 0.5, 1, {0}, 1, 0, MagickCoreSignature};

static Image *resize(Way way, const Call *c) {
  if (way != HOST) return EXPORT(Resize, c->sizes[0], c->sizes[1], c->pointers[0], );
#if IM7
  return ResizeImage(c->image, c->sizes[0], c->sizes[1], TriangleFilter, c->exception);
#else
  return ResizeImage(c->image, c->sizes[0], c->sizes[1], TriangleFilter, 1, c->exception);
#endif
}

static Image *rotational_blur(Way way, const Call *c) {
  if (way != HOST) return EXPORT(RotationalBlur, c->reals[0], );
  return RotationalBlurImage(c->image, c->reals[0], c->exception);
}

static Image *unsharp_mask(Way way, const Call *c) {
  if (way != HOST) return EXPORT(UnsharpMask, c->reals[0], c->reals[1], c->reals[2], c->reals[3], );
  return UnsharpMaskImage(c->image, c->reals[0], c->reals[1], c->reals[2], c->reals[3], c->exception);
}

static Image *wavelet_denoise(Way way, const Call *c) {
  if (way != HOST) return EXPORT(WaveletDenoise, c->reals[0], );
  return WaveletDenoiseImage(c->image, c->reals[0], 0, c->exception);
}

static Image *soft_wavelet_denoise(Way way, const Call *c) {
  return (way == HOST ? WaveletDenoiseImage : maccel_hook_wavelet_denoise)(c->image, c->reals[0], c->reals[1],
                                                                           c->exception);
}

static Image *host_composite(const Call *c, ssize_t x, ssize_t y) {
#if IM7
  return in_place(c, CompositeImage(c->image, c->pointers[0], c->code, MagickTrue, x, y, c->exception));
#else
  return in_place(c, CompositeImage(c->image, c->code, c->pointers[0], x, y));
#endif
}

static Image *blend(Way way, const Call *c) {
  if (way != HOST)
    return in_place(c, EXPORT(Composite, c->code, c->pointers[0], (float)c->reals[0], (float)c->reals[1], ));
  SetImageArtifact(c->image, "compose:args", "25x75");
  SetImageArtifact((Image *)c->pointers[0], "compose:args", "25x75");
  Image *result = host_composite(c, 0, 0);
  DeleteImageArtifact((Image *)c->pointers[0], "compose:args");
  return result;
}

static Image *watermark(Way way, const Call *c) {
  if (way == HOST) return host_composite(c, 9, -4);
  return in_place(c, maccel_hook_composite(c->image, c->pointers[0], c->code, MagickTrue, 9, -4, c->exception));
}

static Image *contrast(Way way, const Call *c) {
  if (way != HOST) return in_place(c, EXPORT(Contrast, MagickTrue, ));
  return in_place(c, ContrastImage(c->image, MagickTrue AND7(c->exception)));
}

static Image *contrast_stretch(Way way, const Call *c) {
  if (way != HOST) return in_place(c, EXPORT(ContrastStretch, c->reals[0], c->reals[1], ));
#if IM7
  return in_place(c, ContrastStretchImage(c->image, c->reals[0], c->reals[1], c->exception));
#else
  return in_place(c, ContrastStretchImageChannel(c->image, DefaultChannels, c->reals[0], c->reals[1]));
#endif
}

static Image *equalize(Way way, const Call *c) {
  return in_place(c, way == HOST ? EqualizeImage(c->image AND7(c->exception)) : EXPORT(Equalize, ));
}

static const double coefficients[] = {0.5, 0.25, 0.125};

static Image *function(Way way, const Call *c) {
  if (way != HOST) return in_place(c, EXPORT(Function, c->code, c->sizes[0], c->pointers[0], ));
  return in_place(c, FunctionImage(c->image, c->code, c->sizes[0], c->pointers[0], c->exception));
}

static Image *grayscale(Way way, const Call *c) {
  if (way != HOST) return in_place(c, EXPORT(Grayscale, c->code, ));
  return in_place(c, GrayscaleImage(c->image, c->code AND7(c->exception)));
}

static Image *modulate(Way way, const Call *c) {
  if (way != HOST) return in_place(c, EXPORT(Modulate, c->reals[0], c->reals[1], c->reals[2], HSLColorspace, ));
  char percentages[100];
  snprintf(percentages, sizeof percentages, "%g,%g,%g", c->reals[0], c->reals[2], c->reals[1]);
  return in_place(c, ModulateImage(c->image, percentages AND7(c->exception)));
}

static KernelInfo *kernel;
static Image *overlay;

const Operation *acquire_operations(void) {
  ExceptionInfo *exception = AcquireExceptionInfo();
  kernel = AcquireKernelInfo("3x2+0+1: 0.1,0.2,0.05 0.3,0.15,0.2" AND7(exception));
  DestroyExceptionInfo(exception);
  overlay = make_image("RGBA", 2);
  make_taps();

  const Operation table[] = {
    {"AddNoise", add_noise, {.reals = {1}, .code = GaussianNoise}, .random = true},
    {"Blur", blur, {.reals = {5, 2}}, .bounded = 3},
    {"Convolve", convolve, {.pointers = {kernel}}, .signed_size = sizeof(KernelInfo)},
    {"Despeckle", despeckle, .arguments = {0}},
    {"LocalContrast", local_contrast, {.reals = {40, 30}}, .bounded = 1},
    {"MotionBlur", motion_blur, .arguments = {.sizes = {TAPS}, .pointers = {weights, offsets}}},
    {"Resize", resize, {.sizes = {40, 51}, .pointers = {&triangle_filter}}, .signed_size = sizeof(Filter)},
    {"RotationalBlur", rotational_blur, {.reals = {10}}, .bounded = 1},
    {"UnsharpMask", unsharp_mask, {.reals = {5, 2, 1.5, 0.02}}, .bounded = 3},
    {"WaveletDenoise", wavelet_denoise, .arguments = {.reals = {QuantumRange / 20.0}}},
    {"Composite", blend, {.reals = {0.75, 0.25}, .pointers = {overlay}, .code = BlendCompositeOp},
     .signed_size = sizeof(Image)},
    {"Contrast", contrast, .arguments = {0}},
    {"ContrastStretch", contrast_stretch, .arguments = {.reals = {60, WIDTH * HEIGHT - 30}}},
    {"Equalize", equalize, .arguments = {0}},
    {"Function", function, .arguments = {.sizes = {3}, .pointers = {coefficients}, .code = PolynomialFunction}},
    {"Grayscale", grayscale, .arguments = {.code = Rec709LumaPixelIntensityMethod}},
    {"Modulate", modulate, .arguments = {.reals = {110, 90, 130}}},
    {"CompositeHook", watermark, {.pointers = {overlay}, .code = OverCompositeOp},
     .signed_size = sizeof(Image), .hook = true},
    {"MorphologyHook", correlate, {.pointers = {kernel}, .code = CorrelateMorphology},
     .signed_size = sizeof(KernelInfo), .hook = true},
    {"WaveletDenoiseHook", soft_wavelet_denoise, {.reals = {QuantumRange / 20.0, 0.5}}, .hook = true},
    {.name = NULL},
  };
  static Operation operations[COUNT(table)];
  return memcpy(operations, table, sizeof table);
}

void release_operations(void) {
  kernel = DestroyKernelInfo(kernel);
  overlay = DestroyImage(overlay);
}

const char *way_name(Way way) { return way == COMPUTE ? "Compute" : way == ACCELERATE ? "Accelerate" : ""; }

Way first_way(const Operation *operation) { return operation->hook ? ACCELERATE : COMPUTE; }

Call begin_call(const Operation *operation, Image *image) {
  Call call = operation->arguments;
  call.image = image;
  call.env = GetCurrentOpenCLEnv();
  call.exception = AcquireExceptionInfo();
  return call;
}

void end_call(Call *call, Image *result) {
  if (result != NULL && result != call->image) DestroyImage(result);
  DestroyImage(call->image);
  DestroyExceptionInfo(call->exception);
}
