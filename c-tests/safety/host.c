/* What belongs to the host: its signals, children, environment, limits and progress monitor. */

#include "scenario.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The process's state, as text. */
static char *describe(void) {
  char *text, folder[4096];
  size_t length;
  FILE *out = open_memstream(&text, &length);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int signal = 1; signal < 32; signal++) {
    struct sigaction action;
    sigaction(signal, NULL, &action);
    int flags = action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND | SA_NODEFER | SA_ONSTACK | SA_NOCLDWAIT);
    fprintf(out, "%p %x %d (signal %d) ", (void *)action.sa_handler, flags, sigismember(&blocked, signal), signal);
  }
  mode_t mask = umask(0);
  umask(mask);
  fprintf(out, "%s %s %o\n", setlocale(LC_ALL, NULL), getcwd(folder, sizeof folder), mask);
  for (char **variable = environ; *variable; variable++) fprintf(out, "%s\n", *variable);
  fclose(out);
  return text;
}

static pthread_t main_thread;
static atomic_int received, reaped;

static void receive(int signal) {
  CHECK(signal == SIGUSR1 && pthread_equal(pthread_self(), main_thread));
  received++;
}

static void reap(int signal) {
  int before = errno;
  while (signal == SIGCHLD && waitpid(-1, NULL, WNOHANG) > 0) reaped++;
  errno = before;
}

/* Starts a child that ends once the compiler is at work, or soon after. */
static pid_t start_child(void) {
  pid_t child = fork();
  if (child == 0) _exit(usleep(1200000));
  CHECK(child > 0);
  return child;
}

/* The host reaps every child itself. */
SCENARIO(state_is_untouched) {
  main_thread = pthread_self();
  CHECK(setlocale(LC_ALL, "C.UTF-8"));
  int handled[] = {SIGINT, SIGTERM, SIGSEGV, SIGFPE, SIGUSR1};
  for (int i = 0; i < 5; i++) signal(handled[i], receive);
  signal(SIGHUP, SIG_IGN);
  signal(SIGCHLD, reap);
  char *before = describe();
  start_child();
  CHECK(attempt() && driver->source_builds == 1);
  char *after = describe();
  for (size_t i = 0; strcmp(after, before) != 0; i++)
    if (after[i] != before[i]) exit(fprintf(stderr, "\"%.40s\" became \"%.40s\"\n", before + i, after + i) != 0);
  AWAIT(reaped > 0);
  CHECK(reaped == 1);

  /* A signal that the host's only thread has blocked is not taken by one of ours. */
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &one, NULL);
  kill(getpid(), SIGUSR1);
  CHECK(attempt() && received == 0);
  pthread_sigmask(SIG_UNBLOCK, &one, NULL);
  CHECK(received == 1);
}

/* A daemon, which wants no zombies. */
SCENARIO(children_are_ignored) {
  signal(SIGCHLD, SIG_IGN);
  pid_t child = start_child();
  CHECK(attempt());
  CHECK(signal(SIGCHLD, SIG_IGN) == SIG_IGN);
  AWAIT(kill(child, 0) != 0);
}

/* Root is exempt from the limit on threads. Only a lack of memory stops the built-in device too. */
static void check_no_driver_under(int resource, rlim_t value) {
  struct rlimit before;
  CHECK(getrlimit(resource, &before) == 0);
  bool root = resource == RLIMIT_NPROC && getuid() == 0;
  if (root) CHECK(setresuid(65534, 65534, 0) == 0);
  CHECK(setrlimit(resource, &(struct rlimit){value, before.rlim_max}) == 0);
  CHECK((attempt() || resource == RLIMIT_AS || resource == RLIMIT_DATA) && driver->launches == 0);
  CHECK(setrlimit(resource, &before) == 0);
  if (root) CHECK(setresuid(0, 0, 0) == 0);
}

static rlim_t mapped_bytes(void) {
  unsigned long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%lu", &pages) == 1 && fclose(file) == 0);
  return pages * sysconf(_SC_PAGESIZE);
}

/* Each limit keeps the driver out, before it has started and after. None is held against the device. */
SCENARIO(tight_limits) {
  for (int started = 0; started < 2; started++) {
    for (rlim_t spare = 10; spare < (started ? 200 : 1000); spare += 30)
      check_no_driver_under(RLIMIT_AS, mapped_bytes() + (spare << 20));
    check_no_driver_under(RLIMIT_DATA, 200 << 20);
    check_no_driver_under(RLIMIT_NOFILE, 8);
    check_no_driver_under(RLIMIT_NPROC, 1);
    CHECK(started || driver->calls == 0);
    check_no_driver_under(RLIMIT_FSIZE, 1000);
    CHECK(driver->calls > 0 && driver->launches == 0);
  }
  rlim_t ample = mapped_bytes() + (1 << 30);
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ample, ample}) == 0 && attempt() && driver->launches > 0);
}

/* What is past a limit is refused before anything large is allocated, or the driver is loaded. */
SCENARIO(absurd_parameters) {
  ExceptionInfo *exception = AcquireExceptionInfo();
  rlim_t room = mapped_bytes() + (300 << 20);
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){room, room}) == 0);
  double values[] = {1e9, 1e300, INFINITY, NAN};
  for (int i = 0; i < 4; i++) {
    CHECK(!AccelerateBlurImage(source, values[i], 1, exception));
    CHECK(!AccelerateBlurImage(source, 0, values[i], exception));
    CHECK(!AccelerateUnsharpMaskImage(source, 0, values[i], 1, 0, exception));
    CHECK(!AccelerateLocalContrastImage(source, values[i], 10, exception));
    CHECK(!AccelerateRotationalBlurImage(source, values[i] * 1e3, exception));
  }
  CHECK(!AccelerateFunctionImage(source, PolynomialFunction, 1ul << 40, values, exception));
  CHECK(!AccelerateMotionBlurImage(source, values, 1ul << 40, &(OffsetInfo){0, 0}, exception));
  CHECK(driver->calls == 0);
}

/* The argument is how many work-items the CPU schedule should use. */
SCENARIO(workers) { CHECK(attempt() && driver->most_items == atol(arguments[0])); }

static struct {
  int reports;
  MagickOffsetType done;
  MagickSizeType all;
  bool proceed;
} progress;

static MagickBooleanType monitor(const char *text, MagickOffsetType done, MagickSizeType all, void *data) {
  CHECK(pthread_equal(pthread_self(), main_thread) && data == &progress && strstr(text, "/Image"));
  CHECK(done >= progress.done && (MagickSizeType)done < all);
  progress.reports++;
  progress.done = done;
  progress.all = all;
  return progress.proceed ? MagickTrue : MagickFalse;
}

/* Returns the number of launches. The first is slow, so that there is progress to report. */
static long monitored(bool proceed) {
  progress = (__typeof__(progress)){.proceed = proceed};
  long before = driver->launches;
  driver->spin_ms = 300;
  driver->arm(SPIN, "clEnqueueNDRangeKernel", 1);
  CHECK(attempt() == proceed);
  return driver->launches - before;
}

SCENARIO(progress_and_cancelling) {
  main_thread = pthread_self();
  make_images(48, 600);
  CHECK(attempt());
  SetImageProgressMonitor(source, monitor, &progress);
  long launches = monitored(true);
  CHECK(progress.reports >= 2 && (MagickSizeType)progress.done == progress.all - 1);
  /* More often than failures are put up with. */
  for (int i = 0; i < 4; i++) CHECK(monitored(false) < launches && progress.reports == 1);
  monitored(true);
}

/* An image of another library ends before the place of this host's signature. Here nothing follows it. */
SCENARIO(a_smaller_image) {
  CHECK(attempt());
  size_t page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + 3 * page, page, PROT_NONE) == 0);
  char *image = pages + 3 * page - 12288;
  for (size_t name = 0; name < 400; name++) {
    memset(image + 608, '1', name);
    CHECK(!on_device((Image *)image));
  }
}
