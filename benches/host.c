/* Times whole calls of a real ImageMagick, host memory to host memory. compare.py runs it with and
   without the preload library.

   usage: host WIDTH HEIGHT rgb|rgba REPEATS CALLS/THREADS time|save|check FOLDER WORK...

   Prints a line for each work: its name, the median milliseconds of a call, and for
   `check` the share of identical samples and the largest error in steps of 65535, against what
   `save` left in FOLDER. Each repeat makes CALLS calls and keeps their results: one after another
   on one thread, or all at once on as many THREADS. The time is for each call. */

#define _POSIX_C_SOURCE 200809L
#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickCore/MagickCore.h>
#define EXCEPTION , exception
#else
#include <magick/MagickCore.h>
#define EXCEPTION
#endif
#include "timing.h"
#include <math.h>
#include <pthread.h>

#define IM7 (MagickLibVersion >= 0x700)
#define MOST_REPEATS 99
#define MOST_CALLS 16

static ExceptionInfo *exception;
static int call_count, threads;

static size_t sample_count(const Image *image) {
#if IM7
    return image->columns * image->rows * GetPixelChannels(image);
#else
    return image->columns * image->rows * 4;
#endif
}

/* Smooth colours under some grain, with alpha that varies from none to full. */
static Image *make_source(size_t width, size_t height, const char *layout) {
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

static Image *resize(const Image *image, size_t width, size_t height) {
#if IM7
    return ResizeImage(image, width, height, LanczosFilter, exception);
#else
    return ResizeImage(image, width, height, LanczosFilter, 1.0, exception);
#endif
}

static Image *convolve(const Image *image) {
    const char *entries = "7x5: 1,2,3,4,3,2,1 2,5,6,8,6,4,2 3,6,9,12,9,7,3 2,4,6,8,5,4,2 1,2,3,4,3,2,2";
    KernelInfo *kernel = AcquireKernelInfo(entries EXCEPTION);
    ScaleKernelInfo(kernel, 1.0, NormalizeValue);
    Image *result = MorphologyImage(image, ConvolveMorphology, 1, kernel, exception);
    DestroyKernelInfo(kernel);
    return result;
}

static Image *chain(const Image *image, Image **litter) {
    litter[0] = BlurImage(image, 10, 3.5, exception);
    litter[1] = UnsharpMaskImage(litter[0], 2, 2, 1, 0.05, exception);
    return resize(litter[1], 640, 480);
}

#define IS(name) (strcmp(work, name) == 0)

/* The result of a work that makes an image, or NULL. Intermediate images go to `litter`. */
static Image *make(const char *work, const Image *image, Image **litter) {
    if (IS("blur-2")) return BlurImage(image, 0, 2, exception);
    if (IS("blur-10")) return BlurImage(image, 0, 10, exception);
    if (IS("gaussian-blur")) return GaussianBlurImage(image, 0, 2, exception);
    if (IS("convolve")) return convolve(image);
    if (IS("unsharp")) return UnsharpMaskImage(image, 0, 1, 1, 0.05, exception);
    if (IS("resize")) return resize(image, image->columns / 4, image->rows / 4);
    if (IS("local-contrast")) return LocalContrastImage(image, 10, 12.5, exception);
    if (IS("despeckle")) return DespeckleImage(image, exception);
    if (IS("motion-blur")) return MotionBlurImage(image, 0, 5, 30, exception);
    if (IS("rotational-blur")) return RotationalBlurImage(image, 5, exception);
    if (IS("wavelet-denoise")) return WaveletDenoiseImage(image, 0.05 * QuantumRange, 0, exception);
    if (IS("chain")) return chain(image, litter);
#if IM7
    if (IS("noise")) return AddNoiseImage(image, GaussianNoise, 1, exception);
#else
    if (IS("noise")) return AddNoiseImage(image, GaussianNoise, exception);
#endif
    return NULL;
}

static int changes_in_place(const char *work) {
    return IS("contrast") || IS("equalize") || IS("contrast-stretch") || IS("function") || IS("grayscale") ||
           IS("modulate") || IS("composite");
}

static MagickBooleanType change(const char *work, Image *image, const Image *source) {
    const double pixels = (double)image->columns * image->rows, polynomial[] = {-0.5, 1.4, 0.05};
    if (IS("contrast")) return ContrastImage(image, MagickTrue EXCEPTION);
    if (IS("equalize")) return EqualizeImage(image EXCEPTION);
    if (IS("function")) return FunctionImage(image, PolynomialFunction, 3, polynomial, exception);
    if (IS("grayscale")) return GrayscaleImage(image, Rec709LumaPixelIntensityMethod EXCEPTION);
    if (IS("modulate")) return ModulateImage(image, "110,130,90" EXCEPTION);
#if IM7
    if (IS("composite")) return CompositeImage(image, source, MultiplyCompositeOp, MagickTrue, 0, 0, exception);
    return ContrastStretchImage(image, 0.02 * pixels, 0.99 * pixels, exception);
#else
    if (IS("composite")) return CompositeImage(image, MultiplyCompositeOp, source, 0, 0);
    return ContrastStretchImageChannel(image, DefaultChannels, 0.02 * pixels, 0.99 * pixels);
#endif
}

typedef struct {
    const char *work;
    const Image *source;
    Image *result, *litter[2];
} Call;

static void *perform(void *argument) {
    Call *call = argument;
    if (call->result) {
        require(change(call->work, call->result, call->source), "the operation failed");
    } else {
        call->result = make(call->work, call->source, call->litter);
    }
    /* ImageMagick's own OpenCL module leaves its result on the device until it is asked for. */
    require(call->result && GetVirtualPixels(call->result, 0, 0, 1, 1, exception), "no result");
    return NULL;
}

/* Times one repeat, and keeps the first call's result. */
static double time_calls(const char *work, const Image *source, Image **kept) {
    Call calls[MOST_CALLS];
    pthread_t ids[MOST_CALLS];
    if (*kept) DestroyImage(*kept);
    for (int i = 0; i < call_count; i++) {
        calls[i] = (Call){work, source, NULL, {NULL, NULL}};
        if (changes_in_place(work)) {
            calls[i].result = CloneImage(source, 0, 0, MagickTrue, exception);
            require(GetAuthenticPixels(calls[i].result, 0, 0, 1, 1, exception) != NULL, "cannot copy the source");
        }
    }
    /* Lets the OpenMP threads that made those copies stop spinning. */
    if (changes_in_place(work)) nanosleep(&(struct timespec){0, 30000000}, NULL);
    const double start = now();
    for (int i = 1; i < threads; i++) require(!pthread_create(&ids[i], NULL, perform, &calls[i]), "no thread");
    for (int i = 0; i < call_count; i += threads) perform(&calls[i]);
    for (int i = 1; i < threads; i++) pthread_join(ids[i], NULL);
    const double elapsed = now() - start;
    for (int i = 0; i < call_count; i++) {
        if (i) DestroyImage(calls[i].result);
        for (int j = 0; j < 2 && calls[i].litter[j]; j++) DestroyImage(calls[i].litter[j]);
    }
    *kept = calls[0].result;
    return elapsed / call_count;
}

/* A host with its own OpenCL module falls back to the CPU in silence, so ask it what ran. */
static void warm_up(const char *work, const Image *source, Image **kept) {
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
    require(argc > 8, "see the top of host.c for the arguments");
    const int repeats = atoi(argv[4]);
    require(repeats >= 1 && repeats <= MOST_REPEATS && sscanf(argv[5], "%d/%d", &call_count, &threads) == 2, "bad count");
    require(call_count >= 1 && call_count <= MOST_CALLS && (threads == 1 || threads == call_count), "bad count");
    MagickCoreGenesis(argv[0], MagickFalse);
    exception = AcquireExceptionInfo();
    Image *source = make_source(atol(argv[1]), atol(argv[2]), argv[3]);
    require(source != NULL, "cannot make the source");
    for (int w = 8; w < argc; w++) {
        double times[MOST_REPEATS];
        Image *result = NULL;
        fprintf(stderr, "work %s\n", argv[w]);
        /* One timed call is for the host's CPU code, which needs no warming. */
        if (repeats > 1) warm_up(argv[w], source, &result);
        for (int i = 0; i < repeats; i++) times[i] = time_calls(argv[w], source, &result);
        printf("%s %.3f", argv[w], median(times, repeats));
        if (strcmp(argv[6], "time") != 0) save_or_check(result, strcmp(argv[6], "save") == 0, argv[7], argv[w]);
        puts("");
        fflush(stdout);
        DestroyImage(result);
    }
    DestroyImage(source);
    MagickCoreTerminus();
    return 0;
}
