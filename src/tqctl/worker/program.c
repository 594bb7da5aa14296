#include "tqctl/worker/program.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tqctl/worker/strings.h"

/* Returns 0 or an errno. */
static int check_executable(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

char *program_find(const char *program, const char *folders) {
    for (;;) {
        int length = (int)strcspn(folders, ":");
        char *path = string_format("%.*s%s%s", length, folders, length ? "/" : "", program);
        if (check_executable(path) == 0)
            return path;
        free(path);
        if (!folders[length])
            return NULL;
        folders += length + 1;
    }
}

void program_check(const char *program, const char *folders) {
    const char *fault = NULL;
    if (strchr(program, '/')) {
        int error = check_executable(program);
        fault = error ? strerror(error) : NULL;
    } else {
        char *path = program_find(program, folders ? folders : "/bin:/usr/bin");
        fault = path ? NULL : "command not found";
        free(path);
    }
    if (fault)
        fail(STATUS_USAGE, "cannot run \"%s\": %s%s", program, fault,
             strchr(program, ' ') ? "; there is no shell, so use: sh -c '...'" : "");
}
