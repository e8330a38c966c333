/* Forks, threads and the end of the process. */

#include "scenario.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool uses_the_driver(void) {
  long before = driver->launches;
  CHECK(attempt());
  return driver->launches > before;
}

/* The child gets the right pixels, from the driver or from the built-in device, and exits in the ordinary way. */
static void check_child(bool gets_the_driver) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    CHECK(uses_the_driver() == gets_the_driver);
    CHECK(same(on_cpu(clone_of(source)), expected));
    OpenCLTerminus();
    CHECK(uses_the_driver() == gets_the_driver);
    exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(fork_before_and_after) {
  check_child(true);
  CHECK(attempt());
  check_child(false);
  CHECK(attempt());
}

static void *run_once(void *unused) {
  CHECK(attempt());
  return unused;
}

static pthread_t start(void *(*body)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

/* Another thread is held inside each kind of call in turn, with whatever locks that takes. */
SCENARIO(fork_during_a_call) {
  const char *functions[] = {"clGetPlatformIDs", "clCreateContext", "clBuildProgram", "clWaitForEvents"};
  for (int i = 0; i < 4; i++) {
    driver->arm(HANG, functions[i], 1);
    pthread_t thread = start(run_once);
    AWAIT(driver->struck);
    check_child(false);
    driver->resume();
    CHECK(pthread_join(thread, NULL) == 0);
    OpenCLTerminus();
  }
}

/* The thread is held before it goes back to the host, whose own locks do not survive a fork. */
SCENARIO(fork_while_compiling) {
  driver->arm(HANG, "clWaitForEvents", 1);
  pthread_t thread = start(run_once);
  AWAIT(driver->calls > 0);
  do check_child(false);
  while (!driver->struck);
  driver->resume();
  CHECK(pthread_join(thread, NULL) == 0);
}

static void in_threads(int count, void *(*body)(void *)) {
  pthread_t threads[16];
  for (int i = 0; i < count; i++) threads[i] = start(body);
  for (int i = 0; i < count; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *run_often(void *unused) {
  for (int i = 0; i < 10; i++) CHECK(attempt());
  return unused;
}

SCENARIO(sixteen_threads) { in_threads(16, run_often); }

SCENARIO(terminate_during_calls) {
  pthread_t thread = start(run_often);
  while (pthread_tryjoin_np(thread, NULL) != 0) {
    OpenCLTerminus();
    usleep(3000);
  }
  OpenCLTerminus();
  CHECK(driver->objects == 0);
}

static long entries(const char *path) {
  DIR *folder = opendir(path);
  long count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

SCENARIO(stays_flat) {
  make_images(8, 8);
  in_threads(8, run_often);
  long heap = heap_bytes(), objects = driver->objects;
  long threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
  for (int i = 0; i < 10000; i++) CHECK(attempt());
  for (int i = 0; i < 50; i++) in_threads(8, run_once);
  /* The slack is for a second lane, if the first threads never overlapped. The smallest allocation,
   * lost on each call, would make 320 KB. */
  CHECK(driver->objects <= objects + 16);
  CHECK(heap_bytes() < heap + 50000 + (driver->objects - objects) * (4 << 20));
  CHECK(entries("/proc/self/task") <= threads + 8 && entries("/proc/self/fd") == files);
}

/* One call keeps no memory. A series may keep one result's, until it pauses. */
SCENARIO(gives_memory_back) {
  CHECK(attempt());
  make_images(1000, 1000);
  long most = heap_bytes() + 6000000;
  CHECK(attempt() && heap_bytes() < most);
  for (int calls = 0; heap_bytes() < most; calls++) CHECK(calls < 100 && attempt());
  CHECK(attempt() && heap_bytes() < most + 12000000);
  AWAIT(heap_bytes() < most);
}

static void *run_for_ever(void *unused) {
  for (;;) attempt();
  return unused;
}

/* Left in the buffer of standard output, for `exit` to write. */
static void say_goodbye(void) { fputs("goodbye", stdout); }

static void *exit_soon(void *unused) {
  if (strcmp(arguments[0], "starting") == 0) AWAIT(driver->calls > 0);
  if (strcmp(arguments[0], "compiling") == 0) AWAIT(driver->source_builds > 0);
  if (strcmp(arguments[0], "running") == 0) AWAIT(driver->launches > 20);
  usleep(atoi(arguments[1]) * 1000);
  say_goodbye();
  exit(0);
  return unused;
}

/* The arguments are what the driver is doing (`starting`, `compiling`, `running` or `nothing`), and for how many
 * milliseconds. */
SCENARIO(main_thread_exits) {
  start(run_for_ever);
  start(run_for_ever);
  exit_soon(NULL);
}

SCENARIO(other_thread_exits) {
  start(exit_soon);
  run_for_ever(NULL);
}

SCENARIO(exit_during_a_hang) {
  driver->arm(HANG, "clWaitForEvents", 1);
  start(run_for_ever);
  AWAIT(driver->struck);
  say_goodbye();
}

static void finish(void) {
  attempt();
  OpenCLTerminus();
  MagickCoreTerminus();
  say_goodbye();
}

/* This handler runs after the driver's own. */
SCENARIO(calls_from_an_exit_handler) {
  atexit(finish);
  CHECK(attempt());
}

SCENARIO(terminus) {
  CHECK(attempt());
  MagickCoreTerminus();
  say_goodbye();
}
