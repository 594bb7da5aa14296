#include "store/sqlite/vfs.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>

#include "store/sqlite/fail.h"
#include "store/sqlite/reserve.h"

/* SQLite's largest page, and so the longest write that every VFS must take. */
#define WRITE_MOST 65536

typedef struct WrappedFile {
    sqlite3_file base;
    const char *name;
    sqlite3_int64 inner[]; /* the default VFS's file */
} WrappedFile;

static sqlite3_vfs *default_vfs;

/* Writes that are yet to be made. Any other use of their file's contents makes them first. */
static struct {
    sqlite3_file *file;
    sqlite3_int64 offset;
    int length;
    char bytes[WRITE_MOST];
} pending;

static sqlite3_file *inner(sqlite3_file *file) {
    return (sqlite3_file *)((WrappedFile *)file)->inner;
}

static int check(sqlite3_file *file, const char *verb, int result) {
    if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)
        fail_on_file(verb, ((WrappedFile *)file)->name, result == SQLITE_FULL ? ENOSPC : errno);
    return result;
}

/* Returns the inner file, up to date. */
static sqlite3_file *flush(sqlite3_file *file) {
    sqlite3_file *real = inner(file);
    if (pending.file == file) {
        int result;
        do
            result = real->pMethods->xWrite(real, pending.bytes, pending.length, pending.offset);
        while (result == SQLITE_FULL && reserve_release());
        check(file, "write", result);
        pending.file = NULL;
        pending.length = 0;
    }
    return real;
}

static int write_file(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
    if (pending.file && (pending.file != file || pending.offset + pending.length != offset ||
                         pending.length + length > WRITE_MOST))
        flush(pending.file);
    if (!pending.file)
        pending.offset = offset;
    pending.file = file;
    memcpy(pending.bytes + pending.length, bytes, (size_t)length);
    pending.length += length;
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset) {
    return check(file, "read", flush(file)->pMethods->xRead(inner(file), bytes, length, offset));
}

static int sync_file(sqlite3_file *file, int flags) {
    return check(file, "sync", flush(file)->pMethods->xSync(inner(file), flags));
}

static int keep_length(sqlite3_file *file, sqlite3_int64 length) {
    (void)file, (void)length;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file) {
    return flush(file)->pMethods->xClose(inner(file));
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size) {
    return flush(file)->pMethods->xFileSize(inner(file), size);
}

static int lock(sqlite3_file *file, int level) {
    return inner(file)->pMethods->xLock(inner(file), level);
}

static int unlock(sqlite3_file *file, int level) {
    return flush(file)->pMethods->xUnlock(inner(file), level);
}

static int check_lock(sqlite3_file *file, int *is_reserved) {
    return inner(file)->pMethods->xCheckReservedLock(inner(file), is_reserved);
}

static int control(sqlite3_file *file, int operation, void *argument) {
    return inner(file)->pMethods->xFileControl(inner(file), operation, argument);
}

static int sector_size(sqlite3_file *file) {
    return inner(file)->pMethods->xSectorSize(inner(file));
}

static int characteristics(sqlite3_file *file) {
    return inner(file)->pMethods->xDeviceCharacteristics(inner(file));
}

/* Version 1 has no shared memory, which a database in exclusive locking mode doesn't need. */
static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = keep_length,
    .xSync = sync_file,
    .xFileSize = file_size,
    .xLock = lock,
    .xUnlock = unlock,
    .xCheckReservedLock = check_lock,
    .xFileControl = control,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = characteristics,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted) {
    (void)vfs;
    ((WrappedFile *)file)->name = name ? basename(name) : "a temporary file";
    check(file, "open", default_vfs->xOpen(default_vfs, name, inner(file), flags, granted));
    file->pMethods = &methods;
    return SQLITE_OK;
}

const char *vfs_register(void) {
    static sqlite3_vfs vfs;
    if (!default_vfs) {
        default_vfs = sqlite3_vfs_find(NULL);
        vfs = *default_vfs;
        vfs.zName = "tqd";
        vfs.szOsFile += (int)sizeof(WrappedFile);
        vfs.xOpen = open_file;
        sqlite3_vfs_register(&vfs, 0);
    }
    return vfs.zName;
}
