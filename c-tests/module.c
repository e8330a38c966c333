/* Tests the module's functions against the MagickCore that it is linked with. usage: module TEST... */
#include "module.h"

#include <stdarg.h>

static const struct {
  const char *name;
  void (*run)(void);
} tests[] = {
  {"parity", test_parity},           {"bad-arguments", test_bad_arguments},
  {"no-device", test_no_device},     {"small-jobs", test_small_jobs},
  {"environment", test_environment}, {"preload", test_preload},
  {"stubs", test_stubs},             {"common", test_common},
};

static char description[200];
static unsigned failures;

void describe(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(description, sizeof description, format, arguments);
  va_end(arguments);
}

bool check(bool holds, const char *condition, const char *file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: %s: failed: %s\n", file, line, description, condition);
    failures++;
  }
  return holds;
}

int main(int argc, char **argv) {
  MagickCoreGenesis(argv[0], MagickFalse);
  CHECK(argc > 1);
  for (int i = 1; i < argc; i++) {
    size_t test = 0;
    while (test < COUNT(tests) && strcmp(tests[test].name, argv[i]) != 0) test++;
    describe("%s", argv[i]);
    if (CHECK(test < COUNT(tests))) tests[test].run();
  }
  OpenCLTerminus();
  MagickCoreTerminus();
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
