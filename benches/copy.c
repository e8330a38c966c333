/* The limit that memory sets: all cores copy so many bytes, into pages in use and into fresh huge
   pages, as a new image has. usage: copy BYTES. Prints a name and median milliseconds on each line. */

#define _DEFAULT_SOURCE
#include "timing.h"
#include <sys/mman.h>

enum { PIECE = 2 << 20, REPEATS = 9 };

static char *allocate(size_t bytes) {
    char *memory = mmap(NULL, bytes + PIECE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "out of memory");
    return memory;
}

static double copy(char *to, const char *from, size_t bytes) {
    const double start = now();
    to += -(size_t)to % PIECE;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < bytes; i += PIECE) memcpy(to + i, from + i, bytes - i < PIECE ? bytes - i : PIECE);
    return now() - start;
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: copy BYTES");
    const size_t bytes = atol(argv[1]);
    char *source = memset(allocate(bytes), 1, bytes);
    double fresh[REPEATS], used[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        char *result = allocate(bytes);
        madvise(result, bytes + PIECE, MADV_HUGEPAGE);
        fresh[i] = copy(result, source, bytes);
        used[i] = copy(result, source, bytes);
        munmap(result, bytes + PIECE);
    }
    printf("copy-fresh %.3f\ncopy-used %.3f\n", median(fresh, REPEATS), median(used, REPEATS));
    return 0;
}
