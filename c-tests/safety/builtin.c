/* The built-in device: its threads, its memory and the progress monitor. */

#include "scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The threads that are running because of this wrapper, and the most that there have been. */
static atomic_int running, most_running;

typedef struct {
  void *(*body)(void *);
  void *argument;
} Start;

static void *counted(void *pointer) {
  Start start = *(Start *)pointer;
  free(pointer);
  void *result = start.body(start.argument);
  running--;
  return result;
}

static atomic_bool is_counting;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
  __typeof__(&pthread_create) real = (__typeof__(real))dlsym(RTLD_NEXT, "pthread_create");
  if (!is_counting) return real(thread, attributes, body, argument);
  Start *start = malloc(sizeof *start);
  *start = (Start){body, argument};
  int now = ++running;
  if (now > most_running) most_running = now;
  return real(thread, attributes, counted, start);
}

/* The argument is the most threads that may work at once, the caller's among them. Gives the most that did. */
static int threads_of_a_call(void) {
  Image *image = clone_of(source);
  CHECK(GetAuthenticPixels(image, 0, 0, 1, 1, AcquireExceptionInfo()));
  most_running = 0;
  is_counting = true;
  Image *result = on_device(image);
  is_counting = false;
  CHECK(result && same(result, expected));
  return most_running + 1;
}

/* The arguments are the threads that should work, and the host's limit. OpenMP's own threads do not survive a fork, so
 * none may start before it. A crowded machine gets fewer threads, hence the tries. */
SCENARIO(own_threads) {
  CHECK(SetMagickResourceLimit(ThreadResource, 1));
  make_images(500, 60);
  CHECK(threads_of_a_call() == 1 && SetMagickResourceLimit(ThreadResource, atoi(arguments[1])));
  pid_t child = fork();
  AWAIT(threads_of_a_call() == atoi(arguments[0]));
  if (child == 0) exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0 && driver->calls == 0);
}

static int reports, last_allowed;
static pthread_t caller;

static MagickBooleanType monitor(const char *text, MagickOffsetType done, MagickSizeType all, void *data) {
  CHECK(text && !data && (MagickSizeType)done < all && pthread_equal(pthread_self(), caller));
  return ++reports <= last_allowed ? MagickTrue : MagickFalse;
}

SCENARIO(cancelling_each_report) {
  caller = pthread_self();
  SetImageProgressMonitor(source, monitor, NULL);
  for (last_allowed = 0; reports = 0, !attempt(); last_allowed++) CHECK(reports == last_allowed + 1);
  CHECK(last_allowed > 0);
}

static long peak_kib(void) {
  long peak = 0;
  char line[200];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &peak);
  fclose(status);
  return peak;
}

/* The image takes 240 MB or more, so the work is long. A time limit must make no difference to that. */
SCENARIO(no_second_image) {
  CHECK(SetMagickResourceLimit(TimeResource, 1000) && attempt());
  Image *image = SampleImage(source, 6000, 5000, AcquireExceptionInfo());
  long before = peak_kib();
  CHECK(image && on_device(image) && before > 0 && peak_kib() < before + 16 * 1024);
}
