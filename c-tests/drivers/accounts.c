/* Preload this to have ImageMagick print what is charged to its limits whenever it is about to write a JPEG. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

uint64_t GetMagickResource(int resource);
const char *GetMagickVersion(size_t *number);

int WriteImages(void *settings, void *images, const char *name, void *exception) {
  if (name && strstr(name, ".jpg")) {
    size_t version = 0;
    GetMagickVersion(&version);
    int shift = version >= 0x700;
    fprintf(stderr, "memory %lu, map %lu, disk %lu\n", GetMagickResource(5 + shift), GetMagickResource(4 + shift),
            GetMagickResource(2));
  }
  return ((__typeof__(&WriteImages))dlsym(RTLD_NEXT, "WriteImages"))(settings, images, name, exception);
}
