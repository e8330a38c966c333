// Printing all that a program can see of an image, in ImageMagick 6 or 7.
#include <stdio.h>
#include <string.h>

#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickCore/MagickCore.h>
#define AND(exception) , exception
#else
#include <magick/MagickCore.h>
#define AND(exception)
#endif

static unsigned long hashed(unsigned long hash, const void *start, size_t count) {
    for (size_t i = 0; i < count; i++) hash = (hash ^ ((const unsigned char *)start)[i]) * 0x100000001b3;
    return hash;
}

static void print_exceptions(FILE *out, ExceptionInfo *exception) {
    LinkedListInfo *all = exception->exceptions;
    for (size_t i = 0; all && i < GetNumberOfElementsInLinkedList(all); i++) {
        const ExceptionInfo *one = GetValueFromLinkedList(all, i);
        fprintf(out, " [%d %s]", one->severity, one->reason);
    }
    ClearMagickException(exception);
}

// The samples are hashed as they lie, with an unused opacity and a palette's indices.
static void print_image(FILE *out, Image *image, size_t rows, ExceptionInfo *exception) {
    unsigned long hash = 0;
    for (size_t y = 0; y < rows && y < image->rows; y++) {
        const void *row = GetVirtualPixels(image, 0, (ssize_t)y, image->columns, 1, exception);
        if (!row) break;
#if MagickLibVersion >= 0x700
        hash = hashed(hash, row, image->columns * image->number_channels * sizeof(Quantum));
#else
        hash = hashed(hash, row, image->columns * sizeof(PixelPacket));
        const IndexPacket *plane = GetVirtualIndexQueue(image);
        if (plane) hash = hashed(hash, plane, image->columns * sizeof *plane);
#endif
    }
    fprintf(out, " %zux%zu pixels %lx class %d colours %zu space %d type %d depth %zu quality %zu taint %d cache %d",
            image->columns, image->rows, hash, image->storage_class, image->colors, image->colorspace, image->type,
            image->depth, image->quality, image->taint, GetImagePixelCacheType(image));
    ResetImagePropertyIterator(image);
    for (const char *name; (name = GetNextImageProperty(image));) {
        if (strncmp(name, "date:", 5) != 0) fprintf(out, " %s=%s", name, GetImageProperty(image, name AND(exception)));
    }
#if MagickLibVersion < 0x700
    print_exceptions(out, &image->exception);
#endif
}
