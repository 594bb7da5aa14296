/* The store's files, seen from below SQLite: the lock, the syncs and the sizes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PAGE_BYTES 4096
#define LOG_FRAME_BYTES (PAGE_BYTES + 24)

typedef struct File {
    const char *name;
    int fd;        /* -1 while the file is missing */
    uint64_t size; /* as of the last files_measure */
} File;

typedef struct Files {
    File database;
    File log;
    File lock;
    bool log_in_use; /* at the start: the last child was cut off */
} Files;

/* Enters the folder, waits for an earlier child to leave, and refuses files that aren't SQLite's.
 */
void files_open(Files *files, const char *folder);

File files_open_draft(void);

/* Makes the finished draft the database, in one step, so that an empty one always means damage.
 * The log must be empty. The old database stays open. */
void files_adopt_draft(Files *files, File draft);

/* Puts on the disk all that can now be read from the files. Only for a store that is known sound.
 */
void files_recover(Files *files);

void files_measure(Files *files);

/* Empties the log. All of it must be in the synced database, and SQLite must be closed. */
void files_retire_log(Files *files);

/*
 * The lock file remembers how many batches were synced. SQLite takes damage in its log for the end
 * of the log; this mark shows that something is missing. It isn't synced: an old mark is still
 * true.
 */
void files_write_mark(const Files *files, uint64_t synced);

/* Calls it damage if the mark or `known_synced` is higher than the count that was found. */
void files_check_mark(const Files *files, uint64_t found, uint64_t known_synced);

void file_sync(const File *file);

/* False if there is no space for that size. A file that is long enough stays as it is. */
bool file_grow(File *file, uint64_t size);

/* Writes zeros from `start` to `end`. Later writes there change no metadata, and sync faster. */
void file_blank(const File *file, uint64_t start, uint64_t end);

void file_shrink(File *file, uint64_t size);

/* Frees a part of a file that was deleted, since closing a large one takes long. True once it is
 * closed, and its size is 0. */
bool file_discard_some(File *file);

/* RLIMIT_FSIZE: no byte past this can be written, even in a longer file. */
uint64_t file_size_limit(void);

/* What this process may still allocate on the file's disk. */
uint64_t file_disk_free(const File *file);
