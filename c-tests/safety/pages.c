/* The host's pixel caches: large blocks under the preload library, and files. */

#include "scenario.h"

#include <malloc.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)
#define LARGE (256 * MIB)

/* Longer than we watch a block that nothing happens to. */
static void let_the_helpers_finish(void) { usleep(600000); }

static long resident(char *block) {
  static unsigned char flags[LARGE / 4096];
  long page = sysconf(_SC_PAGESIZE), count = 0;
  CHECK(mincore(block - (size_t)block % page, LARGE, flags) == 0);
  for (long i = 0; i < LARGE / page; i++) count += flags[i] & 1;
  return count * page;
}

static char *filled(long bytes, char value) {
  char *block = AcquireAlignedMemory(1, bytes);
  CHECK(block);
  return memset(block, value, bytes);
}

static bool is_all(const char *block, long bytes, char value) {
  return block[0] == value && memcmp(block, block + 1, bytes - 1) == 0;
}

/* Says whether more of a block comes into memory than was written. */
static bool is_faulted_in_ahead(void) {
  char *block = memset(AcquireAlignedMemory(1, LARGE), 1, MIB);
  let_the_helpers_finish();
  long found = resident(block);
  CHECK(found < LARGE / 8 && is_all(block, MIB, 1) && is_all(block + MIB, 32 * MIB, 0));
  RelinquishAlignedMemory(block);
  return found > 8 * MIB;
}

/* ImageMagick 7 reads a new image, which nothing has written, when it gives it an alpha channel. */
static void check_that_reading_brings_nothing_in(void) {
  char *block = AcquireAlignedMemory(1, LARGE);
  CHECK(is_all(block, MIB, 0));
  let_the_helpers_finish();
  CHECK(resident(block) <= 4 * MIB && !RelinquishAlignedMemory(block));
}

/* Says whether blocks stay allocated after the host has freed them. One that was never touched does not. */
static bool are_blocks_kept(void) {
  char *blocks[20];
  long before = heap_bytes();
  CHECK(!RelinquishAlignedMemory(AcquireAlignedMemory(30, MIB)) && heap_bytes() < before + MIB);
  for (int i = 0; i < 20; i++) blocks[i] = filled(8 * MIB, 7);
  for (int i = 0; i < 20; i++) RelinquishAlignedMemory(blocks[i]);
  long kept = heap_bytes() - before;
  CHECK(kept < 65 * MIB);
  if (kept < 4 * MIB) return false;
  char *again = AcquireAlignedMemory(7, MIB);
  CHECK(heap_bytes() < before + kept + MIB && is_all(again, 7 * MIB, 0) && !RelinquishAlignedMemory(again));
  AWAIT(heap_bytes() < before + MIB);
  return true;
}

/* The arguments are `ahead` and `kept`, where those are expected, and `small` to switch huge pages off. */
static bool has_argument(const char *word) {
  for (char **argument = arguments; *argument; argument++)
    if (strcmp(*argument, word) == 0) return true;
  return false;
}

SCENARIO(pages) {
  if (has_argument("small")) CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
  char *untouched = AcquireAlignedMemory(1, LARGE);
  /* On a busy machine, a helper may not get its turn. */
  if (has_argument("ahead")) CHECK(is_faulted_in_ahead() || is_faulted_in_ahead() || is_faulted_in_ahead());
  else CHECK(!is_faulted_in_ahead());
  check_that_reading_brings_nothing_in();
  CHECK(resident(untouched) <= 4 * MIB && are_blocks_kept() == has_argument("kept"));
  volatile size_t absurd = (size_t)1 << 60;
  CHECK(!AcquireAlignedMemory(1, absurd) && !AcquireAlignedMemory(17, absurd));
}

/* The host's `memset` of a whole cache goes one way before we have made a large result, and another after. */
SCENARIO(pages_cleared_by_the_host) {
  ExceptionInfo *exception = AcquireExceptionInfo();
  for (int round = 0; round < 2; round++) {
    Image *image = CloneImage(source, 3001, 1501, MagickTrue, exception);
    Quantum *pixels = (Quantum *)QueueAuthenticPixels(image, 0, 0, image->columns, image->rows, exception);
    MagickSizeType bytes = 0;
    CHECK(pixels && GetPixelCachePixels(image, &bytes, exception) == pixels && bytes > 32 * MIB);
    memset(pixels, 1, bytes);
    CHECK(ResetImagePixels(image, exception) && is_all((char *)pixels, bytes, 0));
    DestroyImage(TransposeImage(image, exception));
    DestroyImage(image);
  }
  DestroyExceptionInfo(exception);
}

/* The fork comes while one block is kept, and another is being faulted in. */
SCENARIO(pages_across_forks) {
  for (int i = 0; i < 20; i++) {
    char *shared = filled(3 * MIB, 1);
    RelinquishAlignedMemory(filled(8 * MIB, 2));
    char *growing = memset(AcquireAlignedMemory(1, LARGE), 3, MIB);
    pid_t child = fork();
    CHECK(is_all(shared, 3 * MIB, 1) && is_all(growing, MIB, 3));
    if (child == 0) memset(shared, 4, 3 * MIB);
    RelinquishAlignedMemory(growing);
    char *own = filled(8 * MIB, child ? 5 : 6);
    int status = 0;
    if (child) CHECK(waitpid(child, &status, 0) == child && status == 0 && is_all(shared, 3 * MIB, 1));
    CHECK(is_all(own, 8 * MIB, child ? 5 : 6));
    RelinquishAlignedMemory(own);
    RelinquishAlignedMemory(shared);
    if (child == 0) exit(0);
  }
}

SCENARIO(pages_across_terminus) {
  for (int i = 0; i < 3; i++) {
    make_images(1200, 900);
    CHECK(attempt());
    DestroyImage(source);
    DestroyImage(expected);
    MagickCoreTerminus();
    MagickCoreGenesis("again", MagickFalse);
  }
}

#if MagickLibVersion >= 0x710
static long outstanding;

static void *acquire_own(const size_t bytes, const size_t alignment) {
  outstanding++;
  return memalign(alignment, bytes);
}

static void relinquish_own(void *block) {
  outstanding--;
  free(block);
}

SCENARIO(pages_of_another_allocator) {
  RelinquishAlignedMemory(filled(8 * MIB, 1));
  SetMagickAlignedMemoryMethods(acquire_own, relinquish_own);
  char *block = filled(8 * MIB, 1);
  CHECK(outstanding == 1 && !RelinquishAlignedMemory(block) && outstanding == 0 && !is_faulted_in_ahead());
}
#endif

static bool is_cached_as(const Image *image, CacheType type) { return GetImagePixelCacheType(image) == type; }

/* The host keeps a buffer for each of OpenMP's threads, so the second one streams otherwise than the first. */
SCENARIO(streaming_on_openmp_threads) {
  make_images(300, 400);
  CHECK(SetMagickResourceLimit(MemoryResource, GetMagickResource(MemoryResource) + 500000));
  CHECK(SetMagickResourceLimit(MapResource, 0));
  for (int turn = 0; turn < 2; turn++) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == turn) {
      Image *result = on_device(source);
      CHECK(result && is_cached_as(result, DiskCache) && same(result, expected));
      DestroyImage(result);
    }
  }
}

/* There is room to map one image, but not a second for the result. */
SCENARIO(a_mapped_image_stays_mapped) {
  make_images(300, 400);
  CHECK(SetMagickResourceLimit(MemoryResource, GetMagickResource(MemoryResource) + 500000));
  CHECK(SetMagickResourceLimit(MapResource, 300 * 400 * 6 * sizeof(Quantum) - 1));
  Image *image = clone_of(source);
  CHECK(GetAuthenticPixels(image, 0, 0, 1, 1, AcquireExceptionInfo()) && is_cached_as(image, MapCache));
  CHECK(on_device(image) && is_cached_as(image, MapCache) && same(image, expected));
  DestroyImage(image);
}

SCENARIO(a_pointer_outlives_the_call) {
  make_images(300, 400);
  ExceptionInfo *exception = AcquireExceptionInfo();
  Image *image = clone_of(source);
  Quantum *pixels = (Quantum *)GetAuthenticPixels(image, 0, 0, 300, 400, exception);
  CHECK(pixels && on_device(image) && same(image, expected));
  pixels[1] = 123;
  CHECK(SyncAuthenticPixels(image, exception));
  CHECK(((const Quantum *)GetVirtualPixels(image, 0, 0, 1, 1, exception))[1] == 123);
}

#if MagickLibVersion >= 0x700
SCENARIO(metacontent_is_kept) {
  ExceptionInfo *exception = AcquireExceptionInfo();
  Image *image = clone_of(source);
  CHECK(GetAuthenticPixels(image, 0, 0, 1, 1, exception));
  image->metacontent_extent = 3;
  CHECK(GetAuthenticPixels(image, 0, 0, image->columns, image->rows, exception));
  memset(GetAuthenticMetacontent(image), 7, image->columns * image->rows * 3);
  CHECK(SyncAuthenticPixels(image, exception) && (on_device(image) || on_cpu(image)) && same(image, expected));
  CHECK(GetVirtualPixels(image, 0, 0, image->columns, image->rows, exception));
  CHECK(is_all(GetVirtualMetacontent(image), image->columns * image->rows * 3, 7));
}
#endif
