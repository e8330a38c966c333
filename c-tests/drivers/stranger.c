/* Preload this to make the other end of every Unix socket seem to be another user's. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/socket.h>

int getsockopt(int socket, int level, int name, void *value, socklen_t *length) {
  int status = ((__typeof__(&getsockopt))dlsym(RTLD_NEXT, "getsockopt"))(socket, level, name, value, length);
  if (status == 0 && level == SOL_SOCKET && name == SO_PEERCRED) ((struct ucred *)value)->uid += 4321;
  return status;
}
