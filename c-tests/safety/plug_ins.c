/* usage: plug_ins FIRST SECOND [MAGICK_CORE]. The two plug-ins are copies of namesake.c, with OWN as 1 and as 2. */

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%d: not %s\n", __LINE__, #condition), exit(1)))
#define CALL(library, type, name) ((type)dlsym(library, name))

typedef void *(*Pointers)(void *, void *, void *, void *, void *, void *);

static int passes(void *plug_in) { return CALL(plug_in, int (*)(void), "check")(); }

/* The host's ThumbnailImage calls its own ResizeImage, and every image needs aligned memory. */
static void use(void *core) {
  static unsigned char pixels[40 * 30 * 3];
  void *exception = CALL(core, void *(*)(void), "AcquireExceptionInfo")();
  void *image = CALL(core, Pointers, "ConstituteImage")((void *)40, (void *)30, "RGB", (void *)1, pixels, exception);
  CHECK(image && CALL(core, Pointers, "ThumbnailImage")(image, (void *)20, (void *)15, exception, 0, 0));
}

int main(int count, char **paths) {
  void *core = count > 3 ? dlopen(paths[3], RTLD_NOW) : NULL;
  CHECK(core || count == 3);
  if (core) CALL(core, void (*)(const char *, int), "MagickCoreGenesis")(paths[0], 0), use(core);

  void *first = dlopen(paths[1], RTLD_NOW);
  CHECK(first && passes(first) && CALL(first, int (*)(int), "scale")((errno = EDOM, 5)) == 5);
  void *second = dlopen(paths[2], RTLD_LAZY);
  CHECK(second && passes(second) && passes(first));
  CHECK(CALL(first, int (*)(int), "scale")((errno = EDOM, 5)) == 5);
  CHECK(CALL(second, int (*)(int), "scale")((errno = EDOM, 5)) == 10);
  if (core) use(core);

  /* A plug-in can still be unloaded, and another may then take its addresses. */
  CHECK(dlclose(first) == 0 && dlclose(second) == 0 && !dlopen(paths[1], RTLD_NOW | RTLD_NOLOAD));
  CHECK(passes(second = dlopen(paths[2], RTLD_NOW)));

  /* It keeps its own functions when ImageMagick joins the global scope later. */
  if (core) CHECK(dlopen(paths[3], RTLD_NOW | RTLD_GLOBAL) && passes(second));
  return 0;
}
