// Calls the quantizer's functions, and prints all that a program can see afterwards. The tests run it with and without us.
// usage: quantizer JOB...
//
// A job is "FUNCTION FILE COLOURS DEPTH DITHER SPACE", and then any of these words:
//   measure        Asks for the error.
//   shared         A clone shares the pixels meanwhile, and is printed too.
//   stop           A progress monitor asks to stop at once.
//   palette=FILE   The colours to remap to.
// For `type` COLOURS is the type's number, and for `posterize` it is the levels.
#include <stdlib.h>

#include "report.h"

static MagickBooleanType refuse(const char *text, const MagickOffsetType row, const MagickSizeType rows, void *data) {
    (void)text, (void)row, (void)rows, (void)data;
    return MagickFalse;
}

static Image *read_file(const char *name, ExceptionInfo *exception) {
    ImageInfo *info = CloneImageInfo(NULL);
    CopyMagickString(info->filename, name, sizeof info->filename);
    Image *images = ReadImage(info, exception);
    DestroyImageInfo(info);
    if (!images) exit(2);
    return images;
}

static void print_images(Image *images, ExceptionInfo *exception) {
    for (Image *image = images; image; image = image->next) {
        print_image(stdout, image, image->rows, exception);
        unsigned long hash = 0;
        for (size_t i = 0; image->storage_class == PseudoClass && i < image->colors; i++) {
#if MagickLibVersion >= 0x700
            const PixelInfo *it = &image->colormap[i];
            const double entry[] = {it->red, it->green, it->blue, it->black, it->alpha, it->alpha_trait, it->colorspace};
#else
            const PixelPacket *it = &image->colormap[i];
            const double entry[] = {it->red, it->green, it->blue, it->opacity};
#endif
            hash = hashed(hash, entry, sizeof entry);
        }
        printf(" colormap %lx gamma %a distinct %zu errors %a %a %a\n", hash, image->gamma, image->total_colors,
               image->error.mean_error_per_pixel, image->error.normalized_mean_error, image->error.normalized_maximum_error);
#if MagickLibVersion < 0x700
        print_exceptions(stdout, &image->exception);
#endif
    }
}

static void run(const char *job, ExceptionInfo *exception) {
    char function[32], file[256], dither[32], space[32];
    QuantizeInfo options;
    GetQuantizeInfo(&options);
    if (sscanf(job, "%31s %255s %zu %zu %31s %31s", function, file, &options.number_colors, &options.tree_depth, dither, space) != 6) exit(2);
    options.dither_method = (DitherMethod)ParseCommandOption(MagickDitherOptions, MagickFalse, dither);
    options.colorspace = (ColorspaceType)ParseCommandOption(MagickColorspaceOptions, MagickFalse, space);
    options.measure_error = strstr(job, " measure") ? MagickTrue : MagickFalse;
    const MagickBooleanType is_dithered = options.dither_method == NoDitherMethod ? MagickFalse : MagickTrue;
#if MagickLibVersion >= 0x700
    const DitherMethod posterizing = options.dither_method;
#else
    const MagickBooleanType posterizing = options.dither = is_dithered;
#endif
    const char *palette_word = strstr(job, "palette=");
    Image *images = read_file(file, exception), *palette = palette_word ? read_file(palette_word + 8, exception) : NULL;
    Image *clone = strstr(job, " shared") ? CloneImage(images, 0, 0, MagickTrue, exception) : NULL;
    if (strstr(job, " stop")) SetImageProgressMonitor(images, refuse, NULL);
    images->dither = is_dithered;

    int status = -1;
    if (!strcmp(function, "quantize")) status = QuantizeImage(&options, images AND(exception));
    if (!strcmp(function, "quantize-list")) status = QuantizeImages(&options, images AND(exception));
    if (!strcmp(function, "remap")) status = RemapImage(&options, images, palette AND(exception));
    if (!strcmp(function, "remap-list")) status = RemapImages(&options, images, palette AND(exception));
    if (!strcmp(function, "type")) status = SetImageType(images, (ImageType)options.number_colors AND(exception));
    if (!strcmp(function, "posterize")) status = PosterizeImage(images, options.number_colors, posterizing AND(exception));
    if (!strcmp(function, "compress")) status = CompressImageColormap(images AND(exception));
    if (status < 0) exit(2);
    printf("%s: status %d", job, status);
    Image *const lists[] = {images, palette, clone};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        print_images(lists[i], exception);
        DestroyImageList(lists[i]);
    }
    print_exceptions(stdout, exception);
    printf("\n");
}

int main(int count, char **arguments) {
    MagickCoreGenesis(arguments[0], MagickFalse);
    ExceptionInfo *exception = AcquireExceptionInfo();
    for (int i = 1; i < count; i++) run(arguments[i], exception);
    DestroyExceptionInfo(exception);
    MagickCoreTerminus();
    return 0;
}
