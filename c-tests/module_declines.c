/* A call that cannot run declines, and changes nothing. */
#include "module.h"

/* An operation, and a sound call of it that each case spoils in one way. */
typedef struct {
  const Operation *operation;
  Way way;
  Call call;
} Subject;

static void expect_decline(const Subject *subject, const Call *call, const char *fault, size_t index) {
  const Call *sound = &subject->call;
  describe("%s%s with %s (%zu)", way_name(subject->way), subject->operation->name, fault, index);
  Snapshot snapshot = take_snapshot(sound->image);
  ExceptionInfo exception;
  memcpy(&exception, sound->exception, sizeof exception);
  CHECK(subject->operation->run(subject->way, call) == NULL);
  CHECK(unchanged(&snapshot, sound->image));
  CHECK(memcmp(&exception, sound->exception, sizeof exception) == 0);
  CHECK(GetNumberOfElementsInLinkedList(sound->exception->exceptions) == 0);
}

/* Checks the subject's call with `field` set to `value`. */
#define DECLINES(field, value, index)                            \
  do {                                                           \
    Call spoilt = subject->call;                                 \
    spoilt.field = (value);                                      \
    expect_decline(subject, &spoilt, #field " = " #value, index); \
  } while (0)

/* As many bytes as the real object has and no more, so that Valgrind sees a read past them. */
static void *foreign(size_t size) { return memset(malloc(size), 0x5a, size); }

static void spoil_pointers(const Subject *subject) {
  Image *foreign_image = foreign(sizeof(Image));
  ExceptionInfo *foreign_exception = foreign(sizeof(ExceptionInfo));
  DECLINES(image, NULL, 0);
  DECLINES(image, foreign_image, 0);
  DECLINES(exception, NULL, 0);
  DECLINES(exception, foreign_exception, 0);
  free(foreign_image);
  free(foreign_exception);
  for (size_t i = 0; i < COUNT(subject->call.pointers); i++) {
    if (subject->call.pointers[i] != NULL) DECLINES(pointers[i], NULL, i);
  }
  if (subject->operation->signed_size != 0) {
    void *foreign_object = foreign(subject->operation->signed_size);
    DECLINES(pointers[0], foreign_object, 0);
    free(foreign_object);
  }
}

static void spoil_numbers(const Subject *subject) {
  for (size_t i = 0; i < COUNT(subject->call.reals) && subject->call.reals[i] != 0; i++) {
    DECLINES(reals[i], NAN, i);
    DECLINES(reals[i], INFINITY, i);
    DECLINES(reals[i], -INFINITY, i);
    if (subject->operation->bounded >> i & 1) DECLINES(reals[i], 1e300, i);
  }
  for (size_t i = 0; i < COUNT(subject->call.sizes) && subject->call.sizes[i] != 0; i++) {
    DECLINES(sizes[i], SIZE_MAX, i);
    DECLINES(sizes[i], (size_t)1 << 40, i);
  }
  if (subject->call.code != 0) DECLINES(code, 9999, 0);
}

static void with_bad_arguments(const Subject *subject) {
  spoil_pointers(subject);
  spoil_numbers(subject);
}

static void with_sound_arguments(const Subject *subject) {
  expect_decline(subject, &subject->call, "sound arguments", 0);
}

static Image *usual_image(void) { return make_image("RGBA", 1); }

static Image *tiny_image(void) {
  ExceptionInfo *exception = AcquireExceptionInfo();
  Image *usual = usual_image(), *tiny = SampleImage(usual, 6, 5, exception);
  DestroyExceptionInfo(exception);
  DestroyImage(usual);
  return tiny;
}

/* Runs `test` on each export, or on each that asks whether the device pays. */
static void for_each_export(Way first, Image *(*image)(void), void (*test)(const Subject *)) {
  for (const Operation *operation = acquire_operations(); operation->name != NULL; operation++) {
    for (Way way = first == COMPUTE ? first_way(operation) : first; way != HOST; way++) {
      Subject subject = {operation, way, begin_call(operation, image())};
      test(&subject);
      end_call(&subject.call, NULL);
    }
  }
  release_operations();
}

void test_bad_arguments(void) {
  CHECK(GetOpenCLEnabled() == MagickTrue);
  for_each_export(COMPUTE, usual_image, with_bad_arguments);
}

/* Run with MAGICK_ACCEL=auto. */
void test_small_jobs(void) {
  for_each_export(ACCELERATE, tiny_image, with_sound_arguments);

  describe("ComputeBlurImage on a small image");
  Call call = {.image = tiny_image(), .exception = AcquireExceptionInfo()};
  Image *result = ComputeBlurImage(call.image, GetCurrentOpenCLEnv(), 0, 2, call.exception);
  CHECK(result != NULL);
  end_call(&call, result);
}
