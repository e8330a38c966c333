/* usage: unload LIBRARY. Loads it, blurs on the device and unloads it, several times. */

#include "magick_accel_module.h"

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MagickCoreGenesis(argv[0], MagickFalse);
  ExceptionInfo *exception = AcquireExceptionInfo();
  unsigned char pixels[8 * 8 * 3] = {255};
  Image *image = ConstituteImage(8, 8, "RGB", CharPixel, pixels, exception);
  for (int i = 0; i < 3; i++) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    __typeof__(&ComputeBlurImage) blur = library ? dlsym(library, "ComputeBlurImage") : NULL;
    if (!blur || !blur(image, NULL, 0, 1.5, exception) || dlclose(library) != 0) return 1;
  }
  MagickCoreTerminus();
  fputs("goodbye", stdout);
  return 0;
}
