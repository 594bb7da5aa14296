/* What the tests of crontabs share. */
#pragma once

#include "support/files.h"
#include "tqctl/shell.h"

/* Writes the file "tab", and starts the daemon. */
static inline void write_tab(const char *text) {
    test_daemon();
    file_write(work_path("tab"), text, strlen(text));
    shell("chmod 644 tab");
}

/* Returns the summary. */
static inline char *install(const char *options, const char *text) {
    write_tab(text);
    return shell(text_format("tqctl crontab %s tab", options));
}
