#include "daemon/log.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#define BURST 10
#define INTERVAL_SECONDS 30

typedef struct Allowance {
    time_t renewed;
    unsigned used;
    unsigned long left_out;
} Allowance;

static bool to_journal;
static Allowance allowances[LOG_DEBUG + 1];

void log_open(void) {
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[64];
    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    to_journal = strcmp(own, stream) == 0;
}

static bool take_allowance(Allowance *allowance) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    if (now.tv_sec - allowance->renewed >= INTERVAL_SECONDS) {
        allowance->renewed = now.tv_sec;
        allowance->used = 0;
    }
    bool is_allowed = allowance->used < BURST;
    allowance->used += is_allowed;
    allowance->left_out += !is_allowed;
    return is_allowed;
}

static void emit(int level, char *text) {
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    if (to_journal)
        sd_journal_print(level, "%s", text);
    else
        fprintf(stderr, "tqd: %s%s\n",
                level <= LOG_ERR       ? "error: "
                : level == LOG_WARNING ? "warning: "
                                       : "",
                text);
}

void log_message(int level, const char *format, ...) {
    Allowance *allowance = &allowances[level];
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!take_allowance(allowance))
        return;
    emit(level, text);
    if (allowance->left_out) {
        snprintf(text, sizeof text, "%lu earlier messages were left out", allowance->left_out);
        allowance->left_out = 0;
        emit(level, text);
    }
}
