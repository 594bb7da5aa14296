#include "disk.h"

#include <fcntl.h>
#include <sched.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

const char *small_disk(int kibibytes) {
    const char *disk = temp_dir();
    REQUIRE(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                mount("tmpfs", disk, "tmpfs", 0, text_format("size=%dk", kibibytes)) == 0,
            "cannot mount a tmpfs: %m");
    return disk;
}

void disk_fill(const char *disk) {
    static const char block[4096];
    int fd = open(text_format("%s/filler", disk), O_WRONLY | O_CREAT | O_APPEND, 0600);
    REQUIRE(fd >= 0, "cannot fill the disk: %m");
    while (write(fd, block, sizeof block) > 0)
        continue;
    close(fd);
}

void disk_unfill(const char *disk) {
    ck_assert_int_eq(unlink(text_format("%s/filler", disk)), 0);
}

void shim_load(void) {
    const char *options = getenv("ASAN_OPTIONS");
    setenv("ASAN_OPTIONS", text_format("%s:verify_asan_link_order=0", options ? options : ""), 1);
    setenv("DISK_SHIM", temp_dir(), 1);
    setenv("LD_PRELOAD", build_path(".libs/disk-shim.so"), 1);
}

static const char *shim_path(const char *name) {
    return text_format("%s/%s", getenv("DISK_SHIM"), name);
}

void shim_set(const char *fault, bool on) {
    if (on)
        file_write(shim_path(fault), "", 0);
    else
        unlink(shim_path(fault));
}

bool shim_is_set(const char *fault) {
    return file_exists(shim_path(fault));
}

static const char *shell(const char *script, const char *first, const char *second) {
    Process *process = process_run(.argv = STRINGS("sh", "-ec", script, "sh", first, second),
                                   .env = STRINGS("LD_PRELOAD"));
    REQUIRE(process->status == 0, "%s: %s", script, process->err);
    return process->out;
}

static const char *copy_to(const char *folder, const char *copy) {
    shell("cp -a \"$1\" \"$2\"", folder, copy);
    return copy;
}

const char *shim_shadow(const char *folder) {
    return copy_to(folder, shim_path("shadow"));
}

const char *folder_copy(const char *folder) {
    return copy_to(folder, temp_path("copy"));
}

int64_t file_bytes(const char *folder, const char *name) {
    struct stat status;
    return stat(text_format("%s/%s", folder, name), &status) == 0 ? status.st_size : -1;
}

int64_t folder_bytes(const char *folder) {
    return strtoll(shell("du -sb --exclude=reserve \"$1\"", folder, NULL), NULL, 10);
}

const char *folder_fingerprint(const char *folder) {
    return shell("cd \"$1\"; cksum *", folder, NULL);
}

void file_patch(const char *path, int64_t offset, const void *bytes, size_t length) {
    int fd = open(path, O_WRONLY);
    REQUIRE(pwrite(fd, bytes, length, offset) == (ssize_t)length, "cannot write %s: %m", path);
    close(fd);
}

void file_spoil(const char *path, const void *bytes, size_t length) {
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    char *whole = file_read(path);
    char *end = whole + status.st_size;
    ck_assert_ptr_nonnull(memmem(whole, (size_t)status.st_size, bytes, length));
    for (char *at = whole; (at = memmem(at, (size_t)(end - at), bytes, length));)
        *at ^= 1;
    file_patch(path, 0, whole, (size_t)status.st_size);
}

void run_sql(const char *folder, const char *sql) {
    sqlite3 *database;
    sqlite3_open(text_format("%s/tqd.db", folder), &database);
    REQUIRE(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s: %s", sql,
            sqlite3_errmsg(database));
    sqlite3_close(database);
}
