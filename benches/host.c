/* Times a whole call of a real ImageMagick, host memory to host memory. calls.py runs it with and
   without the preload library.

   usage: host WIDTH HEIGHT rgb|rgba|FILE REPEATS time|save|check REFERENCE KIND OPTIONS

   KIND and OPTIONS are those of a line of `magick-accel list-samples`. A first `-set`, `-alpha` or
   `-colorspace` that other options follow is done before the clock starts. If FRACTIONS is set, the
   source's samples are not whole numbers on an HDRI host.

   Prints the median milliseconds of a call, and for `check` the share of identical samples and the
   largest error in steps of 65535, against what `save` left in the file REFERENCE. No call finds its
   image in the processor's caches. With one repeat it is the process's only call, so its result gets
   fresh pages. With more, a call that is not timed comes first. */

#define _DEFAULT_SOURCE
#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickWand/MagickWand.h>
#else
#include <wand/MagickWand.h>
#endif
#include "timing.h"
#include <math.h>
#include <sys/mman.h>

#define IM7 (MagickLibVersion >= 0x700)
#define MOST_REPEATS 99
#define MOST_WORDS 16
/* More than any processor's cache. peers.py has the same. */
#define EVICTING_BYTES (512 << 20)

static ExceptionInfo *exception;

static size_t sample_count(const Image *image) {
#if IM7
    return image->columns * image->rows * GetPixelChannels(image);
#else
    return image->columns * image->rows * 4;
#endif
}

static Image *read_image(const char *name) {
    ImageInfo *info = AcquireImageInfo();
    snprintf(info->filename, sizeof info->filename, "%s", name);
    Image *image = ReadImage(info, exception);
    DestroyImageInfo(info);
    return image;
}

static void apply(Image **images, int count, const char *const *words) {
#if IM7
    /* This version's MogrifyImages passes over that option. */
    if (strcmp(words[0], "-clamp") == 0) ClampImage(*images, exception);
#endif
    ImageInfo *info = AcquireImageInfo();
    require(MogrifyImages(info, MagickTrue, count, (const char **)words, images, exception), "the operation failed");
    DestroyImageInfo(info);
}

/* Smooth colours under some grain, with alpha that varies from none to full. */
static Image *make_source(size_t width, size_t height, const char *layout) {
    if (strchr(layout, '/')) return read_image(layout);
    const size_t channels = strlen(layout);
    unsigned short *samples = malloc(width * height * channels * sizeof *samples), *next = samples;
    unsigned grain = 1;
    require(samples != NULL, "out of memory");
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            for (size_t c = 0; c < channels; c++) {
                const int wave = abs((int)((x * (37 + 11 * c) + y * (53 - 9 * c)) % 120000) - 60000);
                const int alpha = wave * 6 / 5 - 3000;
                grain = grain * 1664525u + 1013904223u;
                *next++ = c < 3 ? 1000 + wave + (int)(grain >> 20) : alpha < 0 ? 0 : alpha > 65535 ? 65535 : alpha;
            }
        }
    }
    Image *image = ConstituteImage(width, height, channels == 4 ? "RGBA" : "RGB", ShortPixel, samples, exception);
    free(samples);
    return image;
}

typedef struct {
    int in_place;
    /* The second image that the options take, if any: the source again, or one that is read before the clock starts. */
    Image *second;
    /* How many of the first words only prepare the canvas. */
    int preparing;
    int count;
    const char *words[MOST_WORDS];
} Work;

/* The copy shares its pixels with `image` until one of the two changes them. */
static Image *share(const Image *image) {
    return CloneImage(image, 0, 0, MagickTrue, exception);
}

/* The options are cut into words where they stand. */
static Work parse_work(const char *kind, char *options, const Image *source) {
    Work work = {.in_place = strcmp(kind, "in-place") == 0};
    char *word = strtok(options, " ");
    if (word && strcmp(word, "(") == 0) {
        word = strtok(NULL, " ");
        work.second = strcmp(word, "+clone") == 0 ? share(source) : read_image(word);
        require(work.second && strcmp(strtok(NULL, " "), ")") == 0, "cannot make the second image");
        word = strtok(NULL, " ");
    }
    for (; word; word = strtok(NULL, " ")) {
        require(work.count < MOST_WORDS, "too many options");
        work.words[work.count++] = word;
    }
    require(work.count > 0, "no options");
    const char *first = work.words[0];
    const int is_followed = work.count > 2 && (strcmp(first, "-alpha") == 0 || strcmp(first, "-colorspace") == 0);
    work.preparing = strcmp(first, "-set") == 0 ? 3 : is_followed ? 2 : 0;
    return work;
}

/* Pushes the image out of the processor's caches. A large memset would go round them. */
static void evict(void) {
    char *other = mmap(NULL, EVICTING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(other != MAP_FAILED, "out of memory");
    madvise(other, EVICTING_BYTES, MADV_HUGEPAGE);
    for (size_t i = 0; i < EVICTING_BYTES; i += 64) ((volatile char *)other)[i] = 1;
    munmap(other, EVICTING_BYTES);
}

/* Times one call, and replaces `result` with its result. */
static double time_call(const Work *work, const Image *source, Image **result) {
    if (*result) DestroyImage(*result);
    *result = share(source);
    if (work->preparing) apply(result, work->preparing, work->words);
    if (work->in_place) require(GetAuthenticPixels(*result, 0, 0, 1, 1, exception) != NULL, "cannot copy the source");
    if (work->second) AppendImageToList(result, share(work->second));
    /* This also gives the OpenMP threads that made those copies time to stop spinning. */
    evict();
    const double start = now();
    apply(result, work->count - work->preparing, work->words + work->preparing);
    /* ImageMagick's own OpenCL module leaves its result on the device until it is asked for. */
    require(*result && GetVirtualPixels(*result, 0, 0, 1, 1, exception), "no result");
    return now() - start;
}

/* A host with its own OpenCL module falls back to the CPU in silence, so ask it what ran. */
static void warm_up(const Work *work, const Image *source, Image **kept) {
#if IM7 && defined(MAGICKCORE_HAVE_CL_CL_H)
    size_t devices = 0, records = 0, launches = 0;
    MagickCLDevice *device = GetOpenCLDevices(&devices, exception);
    while (devices > 0 && !GetOpenCLDeviceEnabled(*device)) device++, devices--;
    require(devices > 0, "the host's OpenCL module has no device");
    SetOpenCLKernelProfileEnabled(*device, MagickTrue);
    time_call(work, source, kept);
    SetOpenCLKernelProfileEnabled(*device, MagickFalse);
    const KernelProfileRecord *record = GetOpenCLKernelProfileRecords(*device, &records);
    for (size_t i = 0; i < records; i++) launches += record[i]->count;
    if (launches > 0) fprintf(stderr, "module: ran on %s\n", GetOpenCLDeviceName(*device));
#else
    time_call(work, source, kept);
#endif
}

static void save_or_check(const Image *image, int save, const char *path) {
    const Quantum *samples = (const Quantum *)GetVirtualPixels(image, 0, 0, image->columns, image->rows, exception);
    const size_t count = sample_count(image);
    FILE *file = fopen(path, save ? "wb" : "rb");
    require(samples && file, "cannot open the reference");
    if (save) {
        require(fwrite(samples, sizeof *samples, count, file) == count, "cannot write the reference");
    } else {
        Quantum block[4096];
        size_t seen = 0, same = 0, got;
        double worst = 0;
        while ((got = fread(block, sizeof *block, 4096, file)) > 0 && seen + got <= count) {
            for (size_t i = 0; i < got; i++, seen++) {
                const double ours = samples[seen], theirs = block[i];
                if (ours == theirs || (isnan(ours) && isnan(theirs))) {
                    same++;
                } else {
                    worst = isnan(ours - theirs) ? INFINITY : fmax(worst, fabs(ours - theirs));
                }
            }
        }
        require(seen == count && got == 0, "the reference has another size");
        printf(" %.9f %g", (double)same / count, worst * 65535 / QuantumRange);
    }
    fclose(file);
}

int main(int argc, char **argv) {
    require(argc == 9, "see the top of host.c for the arguments");
    const int repeats = atoi(argv[4]);
    require(repeats >= 1 && repeats <= MOST_REPEATS, "bad count");
    MagickCoreGenesis(argv[0], MagickFalse);
    exception = AcquireExceptionInfo();
    Image *source = make_source(atol(argv[1]), atol(argv[2]), argv[3]);
    require(source != NULL, "cannot make the source");
    if (getenv("FRACTIONS")) apply(&source, 2, (const char *const[]){"+level", "0.13%,99.7%"});
    const Work work = parse_work(argv[7], argv[8], source);
    double times[MOST_REPEATS];
    Image *result = NULL;
    if (repeats > 1) warm_up(&work, source, &result);
    for (int i = 0; i < repeats; i++) times[i] = time_call(&work, source, &result);
    printf("%.3f", median(times, repeats));
    if (strcmp(argv[5], "time") != 0) save_or_check(result, strcmp(argv[5], "save") == 0, argv[6]);
    puts("");
    DestroyImage(result);
    if (work.second) DestroyImage(work.second);
    DestroyImage(source);
    MagickCoreTerminus();
    return 0;
}
