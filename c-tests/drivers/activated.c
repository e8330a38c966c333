/*
 * Preload this to make every server seem to be behind a socket that systemd has opened, which shows as root's. A process
 * of root's own seems to be that of user 4321.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>

uid_t geteuid(void) { return getuid() ? getuid() : 4321; }

int getsockopt(int socket, int level, int name, void *value, socklen_t *length) {
  int status = ((__typeof__(&getsockopt))dlsym(RTLD_NEXT, "getsockopt"))(socket, level, name, value, length);
  if (status == 0 && level == SOL_SOCKET && name == SO_PEERCRED) ((struct ucred *)value)->uid = 0;
  return status;
}
