/* Each export runs on the device, and gives what the host's CPU function gives. */
#include "module.h"

/* Whether the calls must launch kernels on an OpenCL device, or must launch none there. */
static bool on_opencl = true;

static void compare(const Operation *operation, Way way, const char *map) {
  Call theirs = begin_call(operation, make_image(map, 1));
  unsigned long before = launches();
  SetOpenCLEnabled(MagickFalse);
  Image *expected = operation->run(HOST, &theirs);
  SetOpenCLEnabled(MagickTrue);
  CHECK(launches() == before);

  /* The call gets a clone, which shares the pixels of `source`. */
  Image *source = make_image(map, 1);
  Call ours = begin_call(operation, CloneImage(source, 0, 0, MagickTrue, theirs.exception));
  Snapshot shared = take_snapshot(source), given = take_snapshot(ours.image);
  /* A rebuilt host passes a token of its own, which must never be read. */
  if (strcmp(map, "RGB") == 0) ours.env = (MagickCLEnv)(uintptr_t)8;
  Image *result = operation->run(way, &ours);

  if (CHECK(expected != NULL) && CHECK(result != NULL)) {
    /* Laying one image over another is quicker on the built-in device than its trip to another would be. */
    bool stays_builtin = strcmp(operation->name, "CompositeHook") == 0 && operation->arguments.code == OverCompositeOp;
    CHECK((launches() > before) == (on_opencl && !stays_builtin));
    CHECK(operation->random ? same_noise(result, expected, source) : same_result(result, expected));
  }
  CHECK(ours.exception->severity == UndefinedException);
  CHECK(unchanged(&shared, source));
  if (result == ours.image) {
    free(given.pixels);
  } else {
    CHECK(unchanged(&given, ours.image));
  }
  DestroyImage(source);
  end_call(&ours, result);
  end_call(&theirs, expected);
}

static void compare_layouts(const Operation *operation, Way way) {
  static const char *const maps[] = {"RGB", "RGBA"};
  for (size_t i = 0; i < COUNT(maps); i++) {
    describe("%s%s on %s", way_name(way), operation->name, maps[i]);
    compare(operation, way, maps[i]);
  }
}

static void compare_exports(void) {
  for (const Operation *operation = acquire_operations(); operation->name != NULL; operation++) {
    for (Way way = first_way(operation); way != HOST; way++) compare_layouts(operation, way);
  }
  release_operations();
}

void test_parity(void) {
  profile_devices();
  compare_exports();
}

/* Run where OpenCL has no library, or no device. An export that gives an image has run on the built-in device. */
void test_no_device(void) {
  size_t count = 1;
  CHECK(GetOpenCLDevices(&count, NULL) == NULL && count == 0);
  CHECK(GetCurrentOpenCLEnv() != NULL);
  on_opencl = false;
  compare_exports();
}

/* The part of `test_parity` which also holds in a host that fuses its arithmetic. */
void test_common(void) {
  size_t found = 0;
  profile_devices();
  for (const Operation *operation = acquire_operations(); operation->name != NULL; operation++) {
    if (strstr("Blur Convolve Resize UnsharpMask", operation->name) == NULL) continue;
    for (Way way = first_way(operation); way != HOST; way++) compare_layouts(operation, way);
    found++;
  }
  CHECK(found == 4);
  release_operations();
}

/* Run with the preload library, or on a rebuilt host. Programs call some functions that the command line never does. */
void test_preload(void) {
  profile_devices();
  for (const Operation *operation = acquire_operations(); operation->name != NULL; operation++) {
    /* Over would launch no kernel, and nothing else shows that a hook has run. */
    Operation copy = *operation;
    if (strcmp(copy.name, "CompositeHook") == 0) copy.arguments.code = AtopCompositeOp;
    compare_layouts(&copy, HOST);
  }
  release_operations();
}
