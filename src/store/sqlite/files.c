#include "store/sqlite/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/sqlite/checksum.h"
#include "store/sqlite/fail.h"
#include "store/sqlite/folder.h"
#include "store/sqlite/names.h"
#include "store/sqlite/reserve.h"

#define OLD_CHILD_PATIENCE (60 * SECOND)
#define BLOCK 4096
#define DISCARD_MOST (16 << 20)

/* From SQLite's file format. */
#define LOG_HEADER_BYTES 32
#define HEADER_SALT_AT 16
#define FRAME_SALT_AT 8
#define SALT_BYTES 8

static const char zeros[BLOCK];

static noreturn void fail_on(const File *file, const char *verb) {
    fail_on_file(verb, file->name, errno);
}

static void file_measure(File *file) {
    off_t end = lseek(file->fd, 0, SEEK_END);
    if (end < 0)
        fail_on(file, "measure");
    file->size = (uint64_t)end;
}

/* Without O_CREAT, a missing file is no error. */
static File file_open(const char *name, int flags) {
    File file = {name, open(name, O_RDWR | O_NOFOLLOW | O_CLOEXEC | flags, 0600), 0};
    if (file.fd >= 0)
        file_measure(&file);
    else if (errno != ENOENT || flags & O_CREAT)
        fail_on(&file, "open");
    return file;
}

/* Gives up some of the reserve if it must. A short write means that the disk is full. */
static void file_write(const File *file, const void *bytes, size_t length, uint64_t at) {
    for (errno = ENOSPC; pwrite(file->fd, bytes, length, (off_t)at) != (ssize_t)length;)
        if (!error_means_no_space(errno) || !reserve_release())
            fail_on(file, "write");
}

static void file_read(const File *file, void *bytes, size_t length, uint64_t at) {
    if (pread(file->fd, bytes, length, (off_t)at) < 0)
        fail_on(file, "read");
}

static bool file_starts_with(const File *file, Span prefix) {
    char start[LOG_HEADER_BYTES] = {0};
    if (file->fd >= 0)
        file_read(file, start, sizeof start, 0);
    return span_starts_with((Span){start, sizeof start}, prefix);
}

void files_open(Files *files, const char *folder) {
    if (chdir(folder) < 0)
        fail_on_file("enter", "its folder", errno);
    files->lock = file_open(LOCK_NAME, O_CREAT);
    if (!lock_within(files->lock.fd, OLD_CHILD_PATIENCE))
        fail("is still locked by the store process of an earlier tqd, which may be stuck on the "
             "disk; try again when it has ended");
    unlink(DRAFT_NAME);
    files->database = file_open(DATABASE_NAME, 0);
    files->log = file_open(LOG_NAME, 0);
    files->log_in_use = !file_starts_with(&files->log, (Span){zeros, LOG_HEADER_BYTES});
    if (files->database.fd >= 0 && !file_starts_with(&files->database, SPAN("SQLite format 3\0")))
        fail_damaged(DATABASE_NAME " is not a database");
    if (files->log_in_use && (files->log.size < LOG_HEADER_BYTES ||
                              !file_starts_with(&files->log, SPAN("\x37\x7f\x06"))))
        fail_damaged(LOG_NAME " is not a write-ahead log");
    if (files->log_in_use && files->database.fd < 0)
        fail_damaged(DATABASE_NAME " is missing");
}

void file_sync(const File *file) {
    if (fdatasync(file->fd) < 0)
        fail_on(file, "sync");
}

static void sync_folder(void) {
    if (!folder_sync("."))
        fail_on_file("sync", "its folder", errno);
}

File files_open_draft(void) {
    return file_open(DRAFT_NAME, O_CREAT);
}

void files_adopt_draft(Files *files, File draft) {
    file_sync(&files->lock);
    file_sync(&draft);
    if (rename(DRAFT_NAME, DATABASE_NAME) < 0)
        fail_on(&draft, "rename");
    sync_folder();
    files->database = draft;
    files->database.name = DATABASE_NAME;
}

/*
 * After a failed sync Linux marks the pages clean but keeps them, so they can be read although no
 * later sync would write them. Writing them again makes them dirty.
 */
static void log_rewrite(const File *log) {
    char header[LOG_HEADER_BYTES];
    char frame[LOG_FRAME_BYTES];
    file_read(log, header, sizeof header, 0);
    file_write(log, header, sizeof header, 0);
    /* The frames in use are those that repeat the header's salt. */
    for (uint64_t at = sizeof header; at + sizeof frame <= log->size; at += sizeof frame) {
        file_read(log, frame, sizeof frame, at);
        if (memcmp(frame + FRAME_SALT_AT, header + HEADER_SALT_AT, SALT_BYTES) != 0)
            return;
        file_write(log, frame, sizeof frame, at);
    }
}

/* The database needs no rewriting: the log holds every page whose sync there may have failed. */
void files_recover(Files *files) {
    if (files->log.fd < 0)
        files->log = file_open(LOG_NAME, O_CREAT);
    if (files->log_in_use)
        log_rewrite(&files->log);
    /* A copy may have holes. If they can't be filled, the store runs as well as it can. */
    posix_fallocate(files->database.fd, 0, (off_t)files->database.size);
    posix_fallocate(files->log.fd, 0, (off_t)files->log.size);
    file_sync(&files->log);
    file_sync(&files->database);
    sync_folder();
}

void files_measure(Files *files) {
    file_measure(&files->database);
    file_measure(&files->log);
}

void files_retire_log(Files *files) {
    file_blank(&files->log, 0, MIN(files->log.size, LOG_HEADER_BYTES));
    file_sync(&files->log);
    files->log_in_use = false;
}

static uint64_t read_mark(const Files *files) {
    uint64_t mark[2];
    if (pread(files->lock.fd, mark, sizeof mark, 0) != sizeof mark)
        return 0;
    uint64_t synced = le64toh(mark[0]);
    return le64toh(mark[1]) == checksum_of(synced, SPAN("")) ? synced : 0;
}

void files_check_mark(const Files *files, uint64_t found, uint64_t known_synced) {
    uint64_t marked = read_mark(files);
    if (found < MAX(marked, known_synced))
        fail_damaged("its last %" PRIu64 " commits are lost; deleting the file \"" LOCK_NAME
                     "\" accepts that",
                     MAX(marked, known_synced) - found);
}

void files_write_mark(const Files *files, uint64_t synced) {
    uint64_t mark[2] = {htole64(synced), htole64(checksum_of(synced, SPAN("")))};
    if (pwrite(files->lock.fd, mark, sizeof mark, 0) < 0 && !error_means_no_space(errno))
        fail_on(&files->lock, "write");
}

bool file_grow(File *file, uint64_t size) {
    if (size <= file->size)
        return true;
    int error = posix_fallocate(file->fd, (off_t)file->size, (off_t)(size - file->size));
    errno = error;
    if (error && !error_means_no_space(error))
        fail_on(file, "extend");
    file_measure(file);
    return !error;
}

void file_blank(const File *file, uint64_t start, uint64_t end) {
    for (uint64_t at = start; at < end; at += BLOCK - at % BLOCK)
        file_write(file, zeros, MIN(BLOCK - at % BLOCK, end - at), at);
}

void file_shrink(File *file, uint64_t size) {
    if (size < file->size && ftruncate(file->fd, (off_t)size) < 0)
        fail_on(file, "shorten");
    file_measure(file);
}

bool file_discard_some(File *file) {
    struct stat status;
    /* A hard link may be someone's backup. */
    if (file->size > DISCARD_MOST && fstat(file->fd, &status) == 0 && status.st_nlink == 0) {
        file_shrink(file, file->size - DISCARD_MOST);
        return false;
    }
    close(file->fd);
    *file = (File){.fd = -1};
    return true;
}

uint64_t file_size_limit(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur;
}

uint64_t file_disk_free(const File *file) {
    struct statvfs disk;
    if (fstatvfs(file->fd, &disk) < 0)
        fail_on(file, "find the free space for");
    /* A file system without a size, such as ramfs, has no blocks to count. */
    return disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}
