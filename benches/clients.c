/* Forks many clients, four at a time, which each blur one image. Every tenth is killed part of the way.
   usage: clients COUNT. Run it under the preload library. */

#define _DEFAULT_SOURCE
#if __has_include(<MagickCore/MagickCore.h>)
#include <MagickCore/MagickCore.h>
#else
#include <magick/MagickCore.h>
#endif
#include "timing.h"
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void collect_one(void) {
    int status;
    require(wait(&status) > 0 && (status == 0 || WTERMSIG(status) == SIGALRM), "a client failed");
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: clients COUNT");
    static unsigned char samples[400 * 300 * 3];
    MagickCoreGenesis(argv[0], MagickFalse);
    /* OpenMP's threads do not survive a fork. */
    SetMagickResourceLimit(ThreadResource, 1);
    ExceptionInfo *exception = AcquireExceptionInfo();
    const Image *image = ConstituteImage(400, 300, "RGB", CharPixel, samples, exception);
    require(image && BlurImage(image, 0, 1, exception), "the first call failed");
    int running = 0;
    for (int i = 0; i < atoi(argv[1]); i++) {
        if (fork() == 0) {
            if (i % 10 == 0) setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + i * 7 % 5000}, NULL);
            _exit(BlurImage(image, 0, 1, exception) == NULL);
        }
        if (++running == 4) collect_one(), running--;
    }
    while (running--) collect_one();
    return 0;
}
