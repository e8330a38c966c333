/* Clients of the server. The progress monitor is how these get to act in the middle of a call. */

#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool (*_Atomic interruption)(void);

static MagickBooleanType monitor(const char *text, MagickOffsetType done, MagickSizeType all, void *data) {
  (void)text, (void)done, (void)all, (void)data;
  bool (*once)(void) = atomic_exchange(&interruption, NULL);
  return !once || once() ? MagickTrue : MagickFalse;
}

/* An attempt during which `action` is called once. That cancels by returning false. */
static bool attempt_with(bool (*action)(void)) {
  SetImageProgressMonitor(source, monitor, NULL);
  interruption = action;
  bool ran = attempt();
  CHECK(!interruption);
  return ran;
}

static void await_child(pid_t child) {
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void check_descendants(int generations) {
  pid_t child = fork();
  if (child != 0) return await_child(child);
  /* The host calls a monitor under a lock, which another thread may have held. */
  SetImageProgressMonitor(source, NULL, NULL);
  CHECK(attempt());
  if (generations > 1) check_descendants(generations - 1);
  CHECK(attempt() && driver->calls == 0);
  exit(0);
}

static atomic_bool is_parked, may_go_on;

static bool park(void) {
  is_parked = true;
  AWAIT(may_go_on);
  return true;
}

static void *run_parked(void *unused) {
  CHECK(attempt_with(park));
  return unused;
}

static pid_t forked;

static bool fork_here(void) { return (forked = fork()) >= 0; }

SCENARIO(served_forks) {
  make_images(700, 500);
  check_descendants(1);
  CHECK(attempt());
  check_descendants(2);

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run_parked, NULL) == 0);
  AWAIT(is_parked);
  check_descendants(1);
  may_go_on = true;
  CHECK(pthread_join(thread, NULL) == 0);

  /* This child comes back into its parent's call, and must leave that to the parent. It does its own
   * on the built-in device. */
  CHECK(attempt_with(fork_here) && attempt() && driver->calls == 0);
  if (forked != 0) await_child(forked);
}

#define FILES 16

/* Closes every descriptor but the standard ones, and gives their numbers to empty files. */
static bool replace_descriptors(void) {
  closefrom(3);
  for (int file = 3; file < FILES; file++) CHECK(open("/tmp", O_TMPFILE | O_RDWR, 0600) == file);
  return true;
}

static void check_files_are_untouched(void) {
  struct stat about;
  for (int file = 3; file < FILES; file++) CHECK(fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size == 0);
}

SCENARIO(served_closes_descriptors) {
  CHECK(attempt());
  replace_descriptors();
  CHECK(attempt());
  check_files_are_untouched();
  CHECK(attempt_with(replace_descriptors) && attempt());
  check_files_are_untouched();
  closefrom(0);
  CHECK(attempt() && driver->calls == 0);
}

static bool cancel(void) { return false; }

SCENARIO(served_cancels) {
  for (int i = 0; i < 5; i++) CHECK(!attempt_with(cancel));
  CHECK(attempt());
}

/* Leaves a child that has the call's socket. The argument is a file, whose removal ends that child. */
static bool die(void) {
  if (fork() != 0) raise(SIGKILL);
  close(1), close(2);
  AWAIT(access(arguments[0], F_OK) != 0);
  _exit(0);
}

SCENARIO(served_dies) {
  make_images(700, 500);
  attempt_with(die);
}

/* The argument is the server's process. */
static bool kill_the_server(void) { return kill(atoi(arguments[0]), SIGKILL) == 0 && usleep(200000) == 0; }

SCENARIO(served_outlives) {
  signal(SIGPIPE, SIG_DFL);
  make_images(700, 500);
  CHECK(attempt() && attempt_with(kill_the_server) && attempt() && driver->calls == 0);
}
