/*
 * Preload this to show a process what a test cannot give it: PRETEND_PRIVILEGED makes it seem set-user-ID,
 * and PRETEND_CGROUPS names a folder that stands for /sys/fs/cgroup, with its membership in a file "own".
 * PRETEND_SIGTERM=N sends that signal just as the Nth of ImageMagick's temporary files is being deleted.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

unsigned long getauxval(unsigned long type) {
    return type == AT_SECURE && getenv("PRETEND_PRIVILEGED") ? 1 : REAL(getauxval)(type);
}

int open64(const char *path, int flags, unsigned mode) {
    char moved[4096];
    const char *folder = getenv("PRETEND_CGROUPS");
    const char *rest = !strcmp(path, "/proc/self/cgroup") ? "/own" : !strncmp(path, "/sys/fs/cgroup", 14) ? path + 14 : NULL;
    if (folder && rest) snprintf(moved, sizeof moved, "%s%s", folder, rest);
    return REAL(open64)(folder && rest ? moved : path, flags, mode);
}

int unlink(const char *path) {
    static int deletions;
    const char *chosen = getenv("PRETEND_SIGTERM");
    if (chosen && strstr(path, "/magick-") && access(path, F_OK) == 0 && ++deletions == atoi(chosen)) raise(SIGTERM);
    return REAL(unlink)(path);
}
