/* Commands as jobs: how fast `tqctl work` starts them, and how fast a crontab is imported. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "bench.h"
#include "results.h"
#include "sections.h"
#include "server.h"

#define JOBS 1000
#define CRONTAB_LINES 10000
#define TEXT_OF(macro) QUOTED(macro)
#define QUOTED(value) #value

static const char tqctl[] = BUILD_DIR "/tqctl";

/* Returns a nameless file of lines, to be read from its start. */
static int make_lines(size_t count, void (*write_line)(FILE *out, size_t number)) {
    int file = must(open(settings.scratch, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), "make a file");
    FILE *out = fdopen(dup(file), "w");
    for (size_t number = 0; number < count; number++)
        write_line(out, number);
    must(fclose(out), "write a file");
    must(lseek(file, 0, SEEK_SET), "rewind a file");
    return file;
}

static void write_name(FILE *out, size_t number) {
    fprintf(out, "job-%zu\n", number);
}

static double time_work(const char *parallel, int names, int log) {
    Server server = {.product = TQD};
    server_start(&server);
    process_run(
        (Launch){.arguments = ARGUMENTS(tqctl, "-s", server.socket, "schedule", "q", "--after", "0",
                                        "--data", "order 42", "--names", "-"),
                 .input = names});
    expect_count("jobs waiting", server_timers(&server), JOBS);
    double seconds =
        process_run((Launch){.arguments = ARGUMENTS(tqctl, "-s", server.socket, "work", "q", "-n",
                                                    TEXT_OF(JOBS), "-j", parallel, "/bin/true"),
                             .errors = log});
    expect_count("jobs left", server_timers(&server), 0);
    server_stop(&server);
    return seconds;
}

static double time_xargs(const char *parallel, int names) {
    return process_run((Launch){
        .arguments = ARGUMENTS("xargs", "-n", "1", "-P", parallel, "/bin/true"), .input = names});
}

static void compare_starts(const char *parallel) {
    Row *row =
        row_for(PER_SECOND, (Target){TIMES_AT_LEAST, 0.8}, "jobs started, %s at a time", parallel);
    for (size_t position = 0; position < 2; position++) {
        int names = make_lines(JOBS, write_name), log = make_lines(0, write_name);
        if (turn(position, 2) == 0)
            record(row, SUBJECT, "tqctl work", JOBS / time_work(parallel, names, log));
        else
            record(row, BASELINE, "xargs -P", JOBS / time_xargs(parallel, names));
        close(names);
        close(log);
    }
}

static void write_crontab_line(FILE *out, size_t number) {
    if (number == 0)
        fputs("PATH=/usr/local/bin:/usr/bin:/bin\nMAILTO=\"\"\n", out);
    fprintf(out, "%u %u 29 2 * cd /srv/site-%zu && ./manage sync --shard %u >> sync.log 2>&1\n",
            random_below(60), random_below(24), number, random_below(100));
}

static void time_crontab(void) {
    static const char *const occasions[] = {"new", "again, unchanged"};
    Server server = {.product = TQD};
    server_start(&server);
    int crontab = make_lines(CRONTAB_LINES, write_crontab_line), log = make_lines(0, write_name);
    for (size_t i = 0; i < COUNT_OF(occasions); i++) {
        must(lseek(crontab, 0, SEEK_SET), "rewind a file");
        double seconds =
            process_run((Launch){.arguments = ARGUMENTS(tqctl, "-s", server.socket, "crontab", "-"),
                                 .input = crontab,
                                 .errors = log});
        record(row_for(SECONDS, (Target){AT_MOST, 1}, "a crontab of %s jobs, %s",
                       spoken(CRONTAB_LINES), occasions[i]),
               SUBJECT, "tqctl crontab", seconds);
    }
    /* The crontab's text is in timers too. */
    size_t all = server_timers(&server);
    process_run((Launch){.arguments =
                             ARGUMENTS(tqctl, "-s", server.socket, "cancel", "commands", "--all")});
    expect_count("jobs imported", all - server_timers(&server), CRONTAB_LINES);
    close(crontab);
    close(log);
    server_stop(&server);
}

SECTION(worker, .place = 54, .flags = MAIN, .title = "Workers and crontabs",
        .method =
            "`tqctl work` runs `/bin/true` for each of 1,000 durable timers that are due, with "
            "its log and the queue's history on, until the last is acknowledged on disk. "
            "`xargs -n 1 -P` runs it for as many lines. A crontab's import is timed from the "
            "start of `tqctl crontab` until all its jobs are on disk.") {
    compare_starts("1");
    compare_starts("4");
    compare_starts("32");
    time_crontab();
}
