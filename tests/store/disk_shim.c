/*
 * Preloaded, this makes syncs misbehave while certain files exist in the folder $DISK_SHIM:
 *
 *   fail       every sync fails
 *   fail-once  the next sync fails, and removes the file
 *   stall      a sync makes the file "stalled", and doesn't return
 *   shadow/    gets a copy of what each successful sync put on the disk
 *
 * As on Linux, a failed sync forgets which bytes were dirty, although they can still be read.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct Range {
    off_t offset;
    size_t length;
} Range;

/* Valid until the next call. */
static const char *control(const char *first, const char *second) {
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", getenv("DISK_SHIM"), first, second);
    return path;
}

static bool is_set(const char *name) {
    return access(control(name, ""), F_OK) == 0;
}

/* Valid until the next call. */
static const char *name_of(int fd) {
    static char target[PATH_MAX];
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    memset(target, 0, sizeof target);
    return readlink(link, target, sizeof target - 1) > 0 ? basename(target) : "";
}

/* The dirty ranges are kept in a file, since they outlive the process that wrote them. */
EXPORTED ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    if (is_set("shadow")) {
        int dirty = open(control("dirty-", name_of(fd)), O_WRONLY | O_CREAT | O_APPEND, 0600);
        if (write(dirty, &(Range){offset, n}, sizeof(Range)) < 0)
            abort();
        close(dirty);
    }
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return pwrite64(fd, buf, n, offset);
}

static void write_shadow(int fd) {
    int shadow = open(control("shadow/", name_of(fd)), O_WRONLY);
    if (shadow < 0)
        return;
    int dirty = open(control("dirty-", name_of(fd)), O_RDONLY | O_CREAT, 0600);
    for (Range range; read(dirty, &range, sizeof range) == sizeof range;) {
        off_t from = range.offset;
        if (copy_file_range(fd, &from, shadow, &range.offset, range.length, 0) < 0)
            abort();
    }
    if (ftruncate(shadow, lseek(fd, 0, SEEK_END)) < 0)
        abort();
    close(dirty);
    close(shadow);
}

EXPORTED int fdatasync(int fildes) {
    if (is_set("stall"))
        close(creat(control("stalled", ""), 0600));
    while (is_set("stall"))
        usleep(1000);
    bool fails = is_set("fail") || unlink(control("fail-once", "")) == 0;
    if (!fails)
        write_shadow(fildes);
    unlink(control("dirty-", name_of(fildes)));
    errno = EIO;
    return fails ? -1 : 0;
}

EXPORTED int fsync(int fd) {
    return fdatasync(fd);
}
