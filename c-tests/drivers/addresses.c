/* Preload this to have ImageMagick say, at every second write, whether the pixels lie where they did at the one before. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void *GetPixelCachePixels(void *image, uint64_t *length, void *exception);
const char *GetPixelCacheFilename(const void *image);

/* No address is used twice. */
void *RelinquishAlignedMemory(void *block) { return (void)block, NULL; }

int WriteImages(void *settings, void *images, const char *name, void *exception) {
  static char places[2][4200];
  static int writes;
  uint64_t length = 0;
  snprintf(places[writes % 2], sizeof *places, "%p %s", GetPixelCachePixels(images, &length, exception),
           GetPixelCacheFilename(images));
  if (writes++ % 2) puts(strcmp(places[0], places[1]) ? "moved" : "kept");
  return ((__typeof__(&WriteImages))dlsym(RTLD_NEXT, "WriteImages"))(settings, images, name, exception);
}
