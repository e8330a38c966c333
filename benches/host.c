/* Times whole calls of a real ImageMagick, host memory to host memory. compare.py runs it with and
   without the preload library.

   usage: host WIDTH HEIGHT rgb|rgba|FILE REPEATS CALLS/THREADS time|save|check FOLDER [NAME KIND OPTIONS]...

   Each work is a line of `magick-accel list-samples`. A lone `;` in its options starts another stage,
   which takes the result so far. A first `-set`, `-alpha` or `-colorspace` that other options follow is
   done before the clock starts. If FRACTIONS is set, the source's samples are not whole numbers on an HDRI host.

   Prints a line for each work: its name, the median milliseconds of a call, and for
   `check` the share of identical samples and the largest error in steps of 65535, against what
   `save` left in FOLDER. Each repeat makes CALLS calls and keeps their results: one after another
   on one thread, or all at once on as many THREADS. The time is for each call. */

#define _POSIX_C_SOURCE 200809L
#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickWand/MagickWand.h>
#else
#include <wand/MagickWand.h>
#endif
#include "timing.h"
#include <math.h>
#include <pthread.h>

#define IM7 (MagickLibVersion >= 0x700)
#define MOST_REPEATS 99
#define MOST_CALLS 16
#define MOST_STAGES 3
#define MOST_WORDS 16

static ExceptionInfo *exception;
static int call_count, threads;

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
    const char *name;
    int in_place;
    /* The second image that the options take, if any: the source again, or one that is read before the clock starts. */
    Image *second;
    /* How many of the first words only prepare the canvas. */
    int preparing;
    int stages, counts[MOST_STAGES];
    const char *words[MOST_STAGES][MOST_WORDS];
} Work;

/* The copy shares its pixels with `image` until one of the two changes them. */
static Image *share(const Image *image) {
    return CloneImage(image, 0, 0, MagickTrue, exception);
}

/* `arguments` are a NAME, a KIND and OPTIONS. The options are cut into words where they stand. */
static Work parse_work(char **arguments, const Image *source) {
    Work work = {.name = arguments[0], .in_place = strcmp(arguments[1], "in-place") == 0, .stages = 1};
    char *word = strtok(arguments[2], " ");
    if (word && strcmp(word, "(") == 0) {
        word = strtok(NULL, " ");
        work.second = strcmp(word, "+clone") == 0 ? share(source) : read_image(word);
        require(work.second && strcmp(strtok(NULL, " "), ")") == 0, "cannot make the second image");
        word = strtok(NULL, " ");
    }
    for (; word; word = strtok(NULL, " ")) {
        if (strcmp(word, ";") == 0) {
            require(++work.stages <= MOST_STAGES, "too many stages");
        } else {
            int *count = &work.counts[work.stages - 1];
            require(*count < MOST_WORDS, "too many options");
            work.words[work.stages - 1][(*count)++] = word;
        }
    }
    const char *first = work.words[0][0];
    const int is_followed = work.counts[0] > 2 && (strcmp(first, "-alpha") == 0 || strcmp(first, "-colorspace") == 0);
    work.preparing = strcmp(first, "-set") == 0 ? 3 : is_followed ? 2 : 0;
    return work;
}

typedef struct {
    const Work *work;
    const Image *source;
    /* A copy of the source for a work that changes its image. */
    Image *canvas;
    /* All are kept until the clock has stopped, so that freeing them is not timed. */
    Image *results[MOST_STAGES];
} Call;

static void *perform(void *argument) {
    Call *call = argument;
    const Work *work = call->work;
    for (int i = 0; i < work->stages; i++) {
        Image *images = i ? share(call->results[i - 1]) : call->canvas ? call->canvas : share(call->source);
        if (work->second) AppendImageToList(&images, share(work->second));
        const int done = i ? 0 : work->preparing;
        apply(&images, work->counts[i] - done, work->words[i] + done);
        call->results[i] = images;
    }
    /* ImageMagick's own OpenCL module leaves its result on the device until it is asked for. */
    const Image *result = call->results[work->stages - 1];
    require(result && GetVirtualPixels(result, 0, 0, 1, 1, exception), "no result");
    return NULL;
}

/* Times one repeat, and keeps the first call's result. */
static double time_calls(const Work *work, const Image *source, Image **kept) {
    Call calls[MOST_CALLS];
    pthread_t ids[MOST_CALLS];
    if (*kept) DestroyImage(*kept);
    for (int i = 0; i < call_count; i++) {
        calls[i] = (Call){.work = work, .source = source};
        if (work->in_place) {
            calls[i].canvas = share(source);
            if (work->preparing) apply(&calls[i].canvas, work->preparing, work->words[0]);
            require(GetAuthenticPixels(calls[i].canvas, 0, 0, 1, 1, exception) != NULL, "cannot copy the source");
        }
    }
    /* Lets the OpenMP threads that made those copies stop spinning. */
    if (work->in_place) nanosleep(&(struct timespec){0, 30000000}, NULL);
    const double start = now();
    for (int i = 1; i < threads; i++) require(!pthread_create(&ids[i], NULL, perform, &calls[i]), "no thread");
    for (int i = 0; i < call_count; i += threads) perform(&calls[i]);
    for (int i = 1; i < threads; i++) pthread_join(ids[i], NULL);
    const double elapsed = now() - start;
    *kept = calls[0].results[work->stages - 1];
    for (int i = 0; i < call_count; i++) {
        for (int j = 0; j < work->stages; j++) {
            if (calls[i].results[j] != *kept) DestroyImage(calls[i].results[j]);
        }
    }
    return elapsed / call_count;
}

/* A host with its own OpenCL module falls back to the CPU in silence, so ask it what ran. */
static void warm_up(const Work *work, const Image *source, Image **kept) {
#if IM7 && defined(MAGICKCORE_HAVE_CL_CL_H)
    static size_t launches_before;
    size_t devices = 0, records = 0, launches = 0;
    MagickCLDevice *device = GetOpenCLDevices(&devices, exception);
    while (devices > 0 && !GetOpenCLDeviceEnabled(*device)) device++, devices--;
    require(devices > 0, "the host's OpenCL module has no device");
    SetOpenCLKernelProfileEnabled(*device, MagickTrue);
    time_calls(work, source, kept);
    SetOpenCLKernelProfileEnabled(*device, MagickFalse);
    const KernelProfileRecord *record = GetOpenCLKernelProfileRecords(*device, &records);
    for (size_t i = 0; i < records; i++) launches += record[i]->count;
    if (launches > launches_before) fprintf(stderr, "module: ran on %s\n", GetOpenCLDeviceName(*device));
    launches_before = launches;
#else
    time_calls(work, source, kept);
#endif
}

static void save_or_check(const Image *image, int save, const char *folder, const char *work) {
    const Quantum *samples = (const Quantum *)GetVirtualPixels(image, 0, 0, image->columns, image->rows, exception);
    const size_t count = sample_count(image);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.raw", folder, work);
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
    require(argc > 8 && (argc - 8) % 3 == 0, "see the top of host.c for the arguments");
    const int repeats = atoi(argv[4]);
    require(repeats >= 1 && repeats <= MOST_REPEATS && sscanf(argv[5], "%d/%d", &call_count, &threads) == 2, "bad count");
    require(call_count >= 1 && call_count <= MOST_CALLS && (threads == 1 || threads == call_count), "bad count");
    MagickCoreGenesis(argv[0], MagickFalse);
    exception = AcquireExceptionInfo();
    Image *source = make_source(atol(argv[1]), atol(argv[2]), argv[3]);
    require(source != NULL, "cannot make the source");
    if (getenv("FRACTIONS")) apply(&source, 2, (const char *const[]){"+level", "0.13%,99.7%"});
    for (int w = 8; w < argc; w += 3) {
        const Work work = parse_work(&argv[w], source);
        double times[MOST_REPEATS];
        Image *result = NULL;
        fprintf(stderr, "work %s\n", work.name);
        /* One timed call is for the host's CPU code, which needs no warming. */
        if (repeats > 1) warm_up(&work, source, &result);
        for (int i = 0; i < repeats; i++) times[i] = time_calls(&work, source, &result);
        printf("%s %.3f", work.name, median(times, repeats));
        if (strcmp(argv[6], "time") != 0) save_or_check(result, strcmp(argv[6], "save") == 0, argv[7], work.name);
        puts("");
        fflush(stdout);
        DestroyImage(result);
        if (work.second) DestroyImage(work.second);
    }
    DestroyImage(source);
    MagickCoreTerminus();
    return 0;
}
