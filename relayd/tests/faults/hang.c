// Preloaded into the daemon. A call hangs for as long as a file with its name is in the folder that CLV_HANGS names:
// "fsync", "getaddrinfo", or "mount" for any look at a path with a part called "nfs". It leaves NAME.hit there.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void hang(const char *name) {
    char flag[4096], hit[4200];
    snprintf(flag, sizeof flag, "%s/%s", getenv("CLV_HANGS"), name);
    snprintf(hit, sizeof hit, "%s.hit", flag);
    while (syscall(SYS_faccessat, AT_FDCWD, flag, F_OK) == 0) {
        close(syscall(SYS_openat, AT_FDCWD, hit, O_CREAT | O_WRONLY, 0600));
        usleep(10000);
    }
}

static void look_at(const char *path) {
    const char *part = path ? strstr(path, "/nfs") : NULL;
    if (part && (part[4] == '/' || part[4] == '\0')) hang("mount");
}

// No call below has more than five arguments, and each is a number or a pointer.
#define WRAP(name, before)                                                 \
    long wrap_##name(long a, long b, long c, long d, long e) __asm__(#name); \
    long wrap_##name(long a, long b, long c, long d, long e) {             \
        before;                                                            \
        long (*real)(long, long, long, long, long) = dlsym(RTLD_NEXT, #name); \
        return real(a, b, c, d, e);                                        \
    }

WRAP(fsync, hang("fsync"))
WRAP(getaddrinfo, hang("getaddrinfo"))
WRAP(statx, look_at((char *)b))
WRAP(stat64, look_at((char *)a))
WRAP(lstat64, look_at((char *)a))
WRAP(open64, look_at((char *)a))
WRAP(opendir, look_at((char *)a))
WRAP(readlink, look_at((char *)a))
WRAP(realpath, look_at((char *)a))
