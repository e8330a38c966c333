/* A driver that fails, hangs or is slow. */

#include "scenario.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void warm_up(void) {
  CHECK(attempt());
  OpenCLTerminus();
  CHECK(driver->objects == 0);
}

/* From start-up to the last release, each call fails in turn. */
SCENARIO(fail_each_call) {
  warm_up();
  long nth = 0, declines = 0;
  do {
    driver->arm(FAIL, NULL, ++nth);
    bool ran = attempt();
    const char *struck = driver->struck;
    CHECK(ran || struck);
    declines += !ran;
    /* A failure leaves nothing behind that spoils the next call, unless it hid the device. */
    if (struck && strncmp(struck, "clGet", 5) != 0) CHECK(attempt());
    OpenCLTerminus();
    CHECK(driver->objects == 0);
  } while (driver->struck);
  CHECK(nth > 50 && declines > 10);
}

/* The same, but the device stays lost. What it may still be using is rightly never released. */
SCENARIO(lose_at_each_call) {
  warm_up();
  long nth = 0, declines = 0;
  do {
    driver->arm(LOSE, NULL, ++nth);
    declines += !attempt();
    OpenCLTerminus();
  } while (driver->struck);
  CHECK(nth > 50 && declines > 10);
}

/* The built-in device takes the calls from now on. */
static void check_left_alone(void) {
  long calls = driver->calls;
  CHECK(attempt() && driver->calls == calls);
}

SCENARIO(repeated_failures) {
  for (int round = 0; round < 3; round++) {
    CHECK(attempt());
    for (int failure = 0; failure < (round < 2 ? 2 : 3); failure++) {
      driver->arm(FAIL, "clEnqueueNDRangeKernel", 1);
      CHECK(!attempt() && driver->struck);
    }
  }
  check_left_alone();
  OpenCLTerminus();
  CHECK(attempt());
}

/* Lets the driver do all that it had been asked to. */
static void let_late_work_finish(void) {
  driver->resume();
  for (long calls = -1; calls != driver->calls || driver->inside > 0;) {
    calls = driver->calls;
    usleep(100000);
  }
}

/* Gives up on the device, and then lets its work go on. The host has moved on by then. */
static void check_late_work_is_harmless(void) {
  Image *image = on_cpu(clone_of(source)), *input = clone_of(image), *wanted = on_cpu(clone_of(image));
  /* If the driver hangs before it has the call, the built-in device does that. */
  Image *made = on_device(image);
  CHECK(driver->struck && same(image, input) && (!made || (driver->launches == 0 && same(made, wanted))));
  check_left_alone();
  DestroyImage(input);
  Image *result = on_cpu(image);
  if (result != image) DestroyImage(image);
  /* These would take the place of any memory that had been freed too soon. */
  Image *later[16];
  for (int i = 0; i < 16; i++) later[i] = on_cpu(clone_of(source));
  let_late_work_finish();
  CHECK(same(result, wanted));
  for (int i = 0; i < 16; i++) CHECK(same(later[i], expected));
}

/* The argument is the function that does not return. */
SCENARIO(hang) {
  driver->arm(HANG, arguments[0], 1);
  check_late_work_is_harmless();
}

/* Each round loses one of the threads that move pixels. The argument is how many there are. */
SCENARIO(hang_and_start_afresh) {
  for (int round = atoi(arguments[0]); round > 0; round--) {
    driver->arm(HANG, "clEnqueueWriteBuffer", 1);
    CHECK(!attempt() && driver->struck);
    OpenCLTerminus();
  }
  CHECK(attempt());
}

SCENARIO(stalled_kernel) {
  CHECK(attempt());
  driver->arm(STALL, "clEnqueueNDRangeKernel", 1);
  check_late_work_is_harmless();
}

/* A call that was only waiting may turn to the built-in device. */
static void *ends(void *unused) {
  attempt();
  return unused;
}

/* More threads than the device has lanes for are waiting when it hangs. */
SCENARIO(hang_with_a_queue) {
  CHECK(attempt());
  driver->arm(HANG, "clEnqueueNDRangeKernel", 1);
  pthread_t threads[6];
  for (int i = 0; i < 6; i++) {
    CHECK(pthread_create(&threads[i], NULL, ends, NULL) == 0);
    if (i < 3) AWAIT(driver->struck);
    if (i < 2) driver->arm(HANG, "clEnqueueNDRangeKernel", 1);
  }
  for (int i = 0; i < 6; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  check_left_alone();
}

/* The arguments are a function, and the milliseconds for which it computes. */
SCENARIO(slow) {
  driver->spin_ms = atol(arguments[1]);
  driver->arm(SPIN, arguments[0], 1);
  CHECK(attempt() && driver->struck);
}

SCENARIO(spinning) {
  driver->spin_ms = 1000000;
  driver->arm(SPIN, "clBuildProgram", 1);
  CHECK(!attempt() && driver->struck);
}
