/*
 * Preloaded, this makes the disk misbehave while certain files exist in the folder $DISK_SHIM:
 *
 *   fail       every sync fails
 *   fail-once  the next sync fails, and removes the file
 *   fail-reads every read past the start of a file fails
 *   cow        the file system is Btrfs, and even an overwrite fails while it is full
 *   stall      a sync makes the file "stalled", and doesn't return
 *   shadow/    gets a copy of what each successful sync put on the disk
 *
 * With $KILL_AT set, the process is killed just before its write, sync or rename of that number.
 *
 * As on Linux, a failed sync forgets which bytes were dirty, although they can still be read.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/uio.h>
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

static void count_step(void) {
    static long steps;
    const char *fatal = getenv("KILL_AT");
    if (fatal && ++steps == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

EXPORTED int rename(const char *old, const char *new) {
    count_step();
    int shadow = open(control("shadow", ""), O_PATH);
    renameat(shadow, old, shadow, new);
    close(shadow);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

EXPORTED int statfs(const char *file, struct statfs *buf) {
    int fd = open(file, O_PATH);
    int result = fstatfs(fd, buf);
    close(fd);
    if (is_set("cow"))
        buf->f_type = BTRFS_SUPER_MAGIC;
    return result;
}

static ssize_t refuse(int error) {
    errno = error;
    return -1;
}

EXPORTED ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    if (offset > 100000 && is_set("fail-reads"))
        return refuse(EIO);
    return preadv(fd, &(struct iovec){buf, nbytes}, 1, offset);
}

/* The dirty ranges are kept in a file, since they outlive the process that wrote them. */
EXPORTED ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    count_step();
    struct statfs disk;
    if (is_set("cow") && fstatfs(fd, &disk) == 0 && disk.f_bavail * disk.f_bsize < n)
        return refuse(ENOSPC);
    if (is_set("shadow")) {
        int dirty = open(control("dirty-", name_of(fd)), O_WRONLY | O_CREAT | O_APPEND, 0600);
        if (write(dirty, &(Range){offset, n}, sizeof(Range)) < 0)
            abort();
        close(dirty);
    }
    return pwritev(fd, &(struct iovec){(void *)buf, n}, 1, offset);
}

/* On a 32-bit system, these names already stand for the functions above. */
#ifndef _FILE_OFFSET_BITS
EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return pwrite64(fd, buf, n, offset);
}

EXPORTED ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    return pread64(fd, buf, nbytes, offset);
}
#endif

static void write_shadow(int fd) {
    bool is_draft = strcmp(name_of(fd), "tqd.db.new") == 0;
    int shadow = open(control("shadow/", name_of(fd)), O_WRONLY | (is_draft ? O_CREAT : 0), 0600);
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
    count_step();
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
