/* The controls of faulty_opencl.c, which exports them as `faulty`. */

#ifndef FAULTY_OPENCL_H
#define FAULTY_OPENCL_H

#include <stdatomic.h>

enum fault {
  NONE,
  FAIL,  /* The call fails. */
  LOSE,  /* So does every later one. */
  HANG,  /* The call sleeps until `resume`. */
  CRASH, /* The call aborts. */
  SPIN,  /* The call keeps a core busy for `spin_ms`. */
  STALL, /* The launch returns, but its kernel starts only at `resume`. */
};

struct faulty {
  /* Makes the `nth` call from now go wrong. With a `function`, only calls of that one count. */
  void (*arm)(enum fault fault, const char *function, long nth);
  void (*resume)(void);
  /* The function at which the armed fault struck, or null. */
  const char *_Atomic struck;
  atomic_long spin_ms;
  atomic_long calls, launches, source_builds;
  /* The calls that have not returned, and the objects that have not been released. */
  atomic_long inside, objects;
  /* The most work-items that one launch has had. */
  atomic_long most_items;
};

#endif
