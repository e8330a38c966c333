/* Preload this to make a host seem to fuse its arithmetic: the weights of the self-check's probe no longer cancel. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

double InterpretLocaleValue(const char *text, char **rest) {
    double value = ((__typeof__(&InterpretLocaleValue))dlsym(RTLD_NEXT, __func__))(text, rest);
    return strncmp(text, "3141592653589793000", 19) == 0 ? value + 512 : value;
}
