// Reads and writes files through MagickCore, and prints all that a program can see of each. The tests run it with and
// without us, and compare what it prints. usage: client THREADS JOB...
//
// A job is a file's name and then any of these words:
//   blob          Goes through BlobToImage and ImageToBlob.
//   to=FILE       Also writes the image. A relative name gets the job's number in front.
//   as=FORMAT     Writes this format. Otherwise both files are PNG if the first one's name says so, and else JPEG.
//   stop-read=N   A progress monitor asks to stop at this row. With -1 it only watches. The same goes for stop-write.
//   cancel        The monitor of the write has its own thread cancelled.
//   progressive   Writes a progressive file.
//   ycbcr         Reads without converting the colours.
//   KEY=VALUE     Any other is a define.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

typedef struct {
    long stop;
    int cancels;
    long calls;
    unsigned long hash;
} Watch;

static MagickBooleanType monitor(const char *text, const MagickOffsetType row, const MagickSizeType rows, void *data) {
    Watch *watch = data;
    if (watch->cancels) pthread_cancel(pthread_self());
    watch->calls++;
    watch->hash = hashed(hashed(hashed(watch->hash, text, strlen(text)), &row, sizeof row), &rows, sizeof rows);
    return row == watch->stop ? MagickFalse : MagickTrue;
}

// Reads at most a few megabytes, since /dev/full has no end.
static void *bytes_of(const char *path, size_t *count) {
    FILE *file = fopen(path, "rb");
    void *bytes = malloc(8 << 20);
    *count = file ? fread(bytes, 1, 8 << 20, file) : 0;
    if (file) fclose(file);
    return bytes;
}

static void write_image(FILE *out, ImageInfo *info, Image *image, const char *format, const char *path, int is_blob,
                        ExceptionInfo *exception) {
    size_t count = 0;
    void *bytes;
    snprintf(image->filename, sizeof image->filename, "%s:%s", format, path);
    snprintf(info->filename, sizeof info->filename, "%s:%s", format, path);
    snprintf(image->magick, sizeof image->magick, "%s", format);
    if (is_blob) {
        bytes = ImageToBlob(info, image, &count, exception);
    } else {
        fprintf(out, " status %d", WriteImage(info, image AND(exception)));
        bytes = bytes_of(path, &count);
    }
    fprintf(out, " wrote %zu bytes %lx, %zu rows left", count, bytes ? hashed(0, bytes, count) : 0, image->rows);
    free(bytes);
    // The PNG coder of ImageMagick 6 changes the caller's image.
    print_image(out, image, strcmp(format, "JPEG") == 0 ? 0 : image->rows, exception);
}

static void run(FILE *out, int number, char *job) {
    ImageInfo *info = CloneImageInfo(NULL);
    ExceptionInfo *exception = AcquireExceptionInfo();
    Watch reading = {.stop = -2}, writing = {.stop = -2};
    char to[200] = "", *rest;
    int is_blob = 0;
    fprintf(out, "%s:", job);
    const char *path = strtok_r(job, " ", &rest);
    const char *from = strstr(path, ".png") ? "PNG" : "JPEG", *format = from;
    DefineImageOption(info, "png:exclude-chunks=date,time");
    for (char *word; (word = strtok_r(NULL, " ", &rest));) {
        if (strcmp(word, "blob") == 0) is_blob = 1;
        else if (strcmp(word, "cancel") == 0) writing.cancels = 1;
        else if (strcmp(word, "progressive") == 0) info->interlace = PlaneInterlace;
        else if (strcmp(word, "ycbcr") == 0) info->colorspace = YCbCrColorspace;
        else if (strncmp(word, "as=", 3) == 0) format = word + 3;
        else if (strncmp(word, "to=/", 4) == 0) snprintf(to, sizeof to, "%s", word + 3);
        else if (strncmp(word, "to=", 3) == 0) snprintf(to, sizeof to, "%d-%s", number, word + 3);
        else if (sscanf(word, "stop-read=%ld", &reading.stop) + sscanf(word, "stop-write=%ld", &writing.stop) == 0) {
            DefineImageOption(info, word);
        }
    }
    if (reading.stop > -2) SetImageInfoProgressMonitor(info, monitor, &reading);
    snprintf(info->filename, sizeof info->filename, "%s:%s", from, path);
    size_t count;
    void *bytes = is_blob ? bytes_of(path, &count) : NULL;
    Image *image = is_blob ? BlobToImage(info, bytes, count, exception) : ReadImage(info, exception);
    free(bytes);
    print_exceptions(out, exception);
    if (image) {
        fprintf(out, " own monitor %d", image->client_data == info->client_data && image->progress_monitor == info->progress_monitor);
        // The rows after a stop are whatever the allocator gave.
        print_image(out, image, reading.stop >= 0 ? (size_t)reading.stop + 1 : image->rows, exception);
        SetImageInfoProgressMonitor(info, writing.stop > -2 ? monitor : NULL, &writing);
        SetImageProgressMonitor(image, info->progress_monitor, &writing);
        if (*to) write_image(out, info, image, format, to, is_blob, exception);
        print_exceptions(out, exception);
        DestroyImageList(image);
    }
    fprintf(out, " told %ld %lx, %ld %lx\n", reading.calls, reading.hash, writing.calls, writing.hash);
    DestroyExceptionInfo(exception);
    DestroyImageInfo(info);
}

static char **jobs, **reports;
static int job_count, next_job;

static void *take_jobs(void *unused) {
    for (int i; (i = __atomic_fetch_add(&next_job, 1, __ATOMIC_RELAXED)) < job_count;) {
        size_t length;
        FILE *out = open_memstream(&reports[i], &length);
        run(out, i, jobs[i]);
        fclose(out);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t others[16];
    int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > 16) return 2;
    jobs = argv + 2, job_count = argc - 2, reports = calloc((size_t)job_count, sizeof *reports);
    MagickCoreGenesis(argv[0], MagickFalse);
    // Under `ulimit -f`, a write then fails as on a full disk.
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 1; i < threads; i++) pthread_create(&others[i], NULL, take_jobs, NULL);
    take_jobs(NULL);
    for (int i = 1; i < threads; i++) pthread_join(others[i], NULL);
    for (int i = 0; i < job_count; i++) fputs(reports[i], stdout);
    MagickCoreTerminus();
    return 0;
}
