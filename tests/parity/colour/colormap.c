// AccelerateModulateImage on a palette image: as a program calls it, and as ModulateImage does, which
// has changed the colormap by then. Both must end with the host's own colormap and pixels.
#if MAJOR == 7
#include <MagickCore/MagickCore.h>
#define AND7(argument) , argument
#else
#include <magick/MagickCore.h>
#define AND7(argument)
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef MagickBooleanType (*Modulate)(Image *, double, double, double, ColorspaceType, ExceptionInfo *);

int main(int count, char **arguments) {
  if (count != 3) return 2;
  MagickCoreGenesis(arguments[0], MagickFalse);
  ExceptionInfo *exception = AcquireExceptionInfo();
  ImageInfo *info = AcquireImageInfo();
  CopyMagickString(info->filename, arguments[2], sizeof info->filename);
  Image *original = ReadImage(info, exception);
  void *library = dlopen(arguments[1], RTLD_NOW);
  if (!original || !library || original->storage_class != PseudoClass) return 2;
  const Modulate modulate = (Modulate)dlsym(library, "AccelerateModulateImage");

  Image *expected = CloneImage(original, 0, 0, MagickTrue, exception);
  ModulateImage(expected, "110,130,90" AND7(exception));
  SignatureImage(expected AND7(exception));
  const size_t bytes = expected->colors * sizeof *expected->colormap;
  for (int done = 0; done < 2; done++) {
    Image *image = CloneImage(original, 0, 0, MagickTrue, exception);
    if (done) memcpy(image->colormap, expected->colormap, bytes);
    const int ran = modulate(image, 110, 90, 130, HSLColorspace, exception);
    SignatureImage(image AND7(exception));
    const int colormap = !memcmp(image->colormap, expected->colormap, bytes);
    const int pixels = !strcmp(GetImageProperty(image, "signature" AND7(exception)),
                               GetImageProperty(expected, "signature" AND7(exception)));
    if (!ran || !colormap || !pixels) {
      fprintf(stderr, "done first: %d; ran: %d, same colormap: %d, same pixels: %d\n", done, ran, colormap, pixels);
      return 1;
    }
  }
  return 0;
}
