#include "calendar/zoneinfo.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calendar/text.h"

/* The largest real file, tzdata.zi, has a tenth of this. */
#define FILE_LIMIT (1024 * 1024)

static bool is_name_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '+';
}

bool zoneinfo_is_name(Span name) {
    static const char *const NOT_ZONES[] = {"localtime", "posix", "posixrules", "right"};
    Span rest = name;
    Span part = text_take_while(&rest, is_name_character);
    for (size_t i = 0; i < sizeof NOT_ZONES / sizeof *NOT_ZONES; i++)
        if (text_equal(part, span_of(NOT_ZONES[i])))
            return false;
    while (part.length && text_take(&rest, '/'))
        part = text_take_while(&rest, is_name_character);
    return part.length && rest.length == 0 && name.length <= ZONEINFO_NAME_LIMIT;
}

bool zoneinfo_is_shortage(int error) {
    return error == ENOMEM || error == EMFILE || error == ENFILE;
}

static int read_whole(int fd, Span *content) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return errno;
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || status.st_size > FILE_LIMIT)
        return EINVAL;
    char *bytes = malloc((size_t)status.st_size);
    if (!bytes)
        return ENOMEM;
    ssize_t length = read(fd, bytes, (size_t)status.st_size);
    if (length < 0) {
        int error = errno;
        free(bytes);
        return error;
    }
    *content = (Span){bytes, (size_t)length};
    return 0;
}

int zoneinfo_read(const char *folder, Span name, Span *content) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%.*s", folder ? folder : "", folder ? "/" : "",
                 (int)name.length, name.bytes) >= PATH_MAX)
        return ENAMETOOLONG;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno;
    int error = read_whole(fd, content);
    close(fd);
    return error;
}

/* The name of the zone that the walk has come to, or nothing. */
static Span name_of_entry(const char *folder, FTS *walk, FTSENT *entry) {
    if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP)
        return SPAN("");
    const char *below = entry->fts_path + strlen(folder);
    Span name = span_of(below + (*below == '/'));
    if (zoneinfo_is_name(name))
        return entry->fts_info == FTS_D ? SPAN("") : name;
    fts_set(walk, entry, FTS_SKIP);
    return SPAN("");
}

static int list_files(char *folder, ZoneinfoVisitor *visit, void *context) {
    char *roots[] = {folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return errno;
    int error = 0;
    for (FTSENT *entry; !error && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            error = zoneinfo_is_shortage(entry->fts_errno) ? entry->fts_errno : 0;
            continue;
        }
        Span name = name_of_entry(folder, walk, entry);
        error = name.length ? visit(context, name, SPAN("")) : 0;
    }
    fts_close(walk);
    return error;
}

/* A link is a line "L target name". Not every system has the file. */
static int list_links(const char *folder, ZoneinfoVisitor *visit, void *context) {
    Span content = {0};
    int error = zoneinfo_read(folder, SPAN("tzdata.zi"), &content);
    if (error)
        return zoneinfo_is_shortage(error) ? error : 0;
    for (Span rest = content, line, target; !error && rest.length;) {
        text_take_until(&rest, '\n', &line);
        if (text_take_prefix(&line, SPAN("L ")) && text_take_until(&line, ' ', &target) &&
            zoneinfo_is_name(line) && zoneinfo_is_name(target))
            error = visit(context, line, target);
    }
    free((char *)content.bytes);
    return error;
}

int zoneinfo_list(char *folder, ZoneinfoVisitor *visit, void *context) {
    int error = list_files(folder, visit, context);
    return error ? error : list_links(folder, visit, context);
}
