#include "support/files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/suite.h"

/* Not under $TMPDIR: a socket's path must be short, and other users must be able to reach it. */
static char temp_root[] = "/tmp/tqd-test-XXXXXX";

static bool make_open_folder(char *pattern) {
    return mkdtemp(pattern) && chmod(pattern, 0755) == 0;
}

void temp_root_create(void) {
    if (!make_open_folder(temp_root)) {
        perror(temp_root);
        exit(EXIT_FAILURE);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    if (remove(path) != 0)
        perror(path);
    return 0;
}

void temp_root_remove(void) {
    nftw(temp_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *temp_dir(void) {
    char *path = text_format("%s/XXXXXX", temp_root);
    REQUIRE(make_open_folder(path), "cannot create %s: %m", path);
    return path;
}

char *temp_path(const char *name) {
    return text_format("%s/%s", temp_dir(), name);
}

char *build_path(const char *relative) {
    return text_format("%s/%s", BUILD_DIR, relative);
}

char *source_path(const char *relative) {
    return text_format("%s/%s", SOURCE_DIR, relative);
}

char *file_read(const char *path) {
    FILE *file = fopen(path, "re");
    REQUIRE(file, "cannot open %s: %m", path);
    char *text;
    size_t size;
    FILE *copy = open_memstream(&text, &size);
    REQUIRE(copy, "out of memory");
    char block[8192];
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        fwrite(block, 1, got, copy);
    fclose(file);
    REQUIRE(fclose(copy) == 0, "out of memory");
    suite_defer(free, text);
    return text;
}

void file_write(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
            "cannot write %s: %m", path);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}
