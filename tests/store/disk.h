/* Disks that are small, slow or failing, and what lies on them. */
#pragma once

#include "support/support.h"

#define TEST_EACH_AS_ROOT(name, array) DEFINE_TEST(name, LENGTH_OF(array), true)

/* Mounts a tmpfs that only this test and its children see. Needs root. */
const char *small_disk(int kibibytes);
/* Takes all its free space, as another program might, and gives that back. */
void disk_fill(const char *disk);
void disk_unfill(const char *disk);

/* Has programs started from now on load disk_shim.c. */
void shim_load(void);
/* Turns one of its faults on or off, also in programs that are running. */
void shim_set(const char *fault, bool on);
bool shim_is_set(const char *fault);
/* From now on, keeps in the returned folder what a power cut would leave of this one. */
const char *shim_shadow(const char *folder);

const char *folder_copy(const char *folder);
int64_t file_bytes(const char *folder, const char *name); /* -1 if it is missing */
/* Without the reserve that some file systems get. */
int64_t folder_bytes(const char *folder);
/* Differs if any name or byte does. */
const char *folder_fingerprint(const char *folder);

void file_patch(const char *path, int64_t offset, const void *bytes, size_t length);
/* Flips a bit wherever the file holds these bytes. */
void file_spoil(const char *path, const void *bytes, size_t length);
void run_sql(const char *folder, const char *sql);
