/* A plug-in whose own functions have the names of ImageMagick's. OWN tells one copy from another. */

#include <errno.h>
#include <stdarg.h>

struct pair { long first, second; };
struct large { double values[5]; };

int ScaleImage(int factor) { return errno == EDOM ? factor * OWN : -1; }

double RotateImage(double a, double b, double c, double d, double e, double f, double g, double h, double i) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + OWN;
}

struct pair CropImage(int count, ...) {
  va_list rest;
  va_start(rest, count);
  struct pair sums = {OWN, 0};
  while (count--) sums.first += va_arg(rest, long), sums.second += va_arg(rest, double);
  va_end(rest);
  return sums;
}

struct large AcquireAlignedMemory(long value) { return (struct large){{0, 0, 0, 0, value + OWN}}; }

int check(void) {
  errno = EDOM;
  struct pair sums = CropImage(3, 1L, 10.0, 2L, 20.0, 3L, 30.0);
  return ScaleImage(7) == 7 * OWN && RotateImage(1, 1, 1, 1, 1, 1, 1, 1, 1) == 45 + OWN && sums.first == 6 + OWN &&
         sums.second == 60 && AcquireAlignedMemory(1L << 20).values[4] == (1L << 20) + OWN;
}

/* The compiler makes this a jump, which leaves no trace of the plug-in. */
int scale(int factor) { return ScaleImage(factor); }
