/* The command line, and the order of a whole run. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/span.h"
#include "bench.h"
#include "chart.h"
#include "process.h"
#include "report.h"
#include "results.h"
#include "sections.h"
#include "server.h"

#define EXIT_USAGE 2

enum {
    MAIN = 1, /* runs when no section is named */
    ONCE = 2, /* whatever --runs says */
    GRID = 4,
};

typedef struct Section {
    const char *name;
    void (*measure)(void);
    unsigned flags;
    const char *title;
} Section;

static const Section sections[] = {
    {"throughput", measure_throughput, MAIN, "One request a line, 256 in flight"},
    {"batches", measure_batches, MAIN, "Batches of 256, 4,096 timers in flight"},
    {"small-batches", measure_small_batches, 0, "Batches of 64, 256 timers in flight"},
    {"single", measure_single, 0, "One request at a time"},
    {"memory", measure_memory, MAIN | ONCE, "Resident memory"},
    {"lateness", measure_lateness, MAIN, "Lateness at the client"},
    {"mass-expiry", measure_mass_expiry, MAIN, "All timers due at once"},
    {"durable", measure_durable, 0, "A sync before each reply"},
    {"durable-single", measure_durable_single, 0,
     "A sync before each reply, one request at a time"},
    {"cycle", measure_cycle, MAIN, "The whole life of a durable timer"},
    {"restart", measure_restart, 0, "Restart after a kill"},
    {"handover", measure_handover, 0, "Restart under systemd"},
    {"idle", measure_idle, ONCE, "Idle"},
    {"scale", measure_scale, 0, "Ten times the timers"},
    {"fairness", measure_fairness, 0, "A quiet client beside a busy one"},
    {"calendar", measure_calendar_burst, 0, "Calendar timers due in the same second"},
    {"cron", measure_cron, 0, "The next occurrence of a calendar schedule"},
    {"timer-queue", measure_timer_queue, 0, "TimerQueue alone"},
    {"libtq", measure_libtq, 0, "libtq beside the raw socket"},
    {"tqctl", measure_tqctl, 0, "tqctl"},
    {"matrix", measure_matrix, ONCE | GRID, "Other inputs, one request a line"},
};

static const char usage[] =
    "Usage: tqd-bench [OPTION]... [SECTION]...\n"
    "Measures tqd beside Redis, beanstalkd and libev, and prints Markdown tables.\n"
    "Without a SECTION it runs the main ones; `all` runs every one.\n"
    "\n"
    "  --list         list the sections\n"
    "  --runs N       runs to take the median of (default 3)\n"
    "  --timers N     timers in a server, such as 50000, 100k or 1M (the default)\n"
    "  --only-tqd     leave the peers out\n"
    "  --redis PATH   another redis-server or valkey-server\n"
    "  --tqd PATH     another tqd than the one built here\n"
    "  --dir DIR      where the servers keep their files (default /var/tmp)\n"
    "  --charts DIR   draw throughput.svg and lateness.svg there\n"
    "  --report FILE  put the results into the marked part of that page\n"
    "\n"
    "Example: tqd-bench --only-tqd --runs 1 throughput batches\n";

static bool chosen[COUNT_OF(sections)];
static const char *parent_folder = "/var/tmp";
static const char *page;
static volatile sig_atomic_t interrupted;

static _Noreturn void refuse(const char *complaint, const char *word) {
    fprintf(stderr, "tqd-bench: %s, not \"%s\"\n", complaint, word);
    exit(EXIT_USAGE);
}

static size_t parse_count(const char *text, size_t least, size_t most, const char *complaint) {
    char *suffix;
    double count = strtod(text, &suffix);
    if (strcasecmp(suffix, "k") == 0)
        count *= 1e3;
    else if (strcasecmp(suffix, "m") == 0)
        count *= 1e6;
    else if (*suffix)
        count = 0;
    if (!(count >= least && count <= most))
        refuse(complaint, text);
    return count;
}

static void list_sections(void) {
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        printf("%-15s %s%s\n", sections[i].name, sections[i].title,
               sections[i].flags & MAIN ? " (main)" : "");
}

static void choose(const char *name) {
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcasecmp(name, sections[i].name) == 0 || strcasecmp(name, "all") == 0 ||
            (strcasecmp(name, "main") == 0 && sections[i].flags & MAIN))
            known = chosen[i] = true;
    if (!known)
        refuse("a section is `all`, `main` or one that --list shows", name);
}

static void apply_option(int option) {
    switch (option) {
    case 'l':
        list_sections();
        exit(EXIT_SUCCESS);
    case 'n':
        settings.runs = parse_count(optarg, 1, MAX_RUNS, "--runs takes 1 to 25");
        break;
    case 't':
        settings.timers = parse_count(optarg, 1000, 10000000, "--timers takes 1k to 10M");
        break;
    case 'o':
        settings.only_tqd = true;
        break;
    case 'r':
        settings.redis = optarg;
        break;
    case 'q':
        settings.tqd = optarg;
        break;
    case 'd':
        parent_folder = optarg;
        break;
    case 'c':
        settings.charts = optarg;
        break;
    case 'p':
        page = optarg;
        break;
    default:
        fputs(usage, option == 'h' ? stdout : stderr);
        exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
}

static void parse_arguments(int count, char **arguments) {
    static const struct option options[] = {
        {"list", no_argument, NULL, 'l'},
        {"runs", required_argument, NULL, 'n'},
        {"timers", required_argument, NULL, 't'},
        {"only-tqd", no_argument, NULL, 'o'},
        {"redis", required_argument, NULL, 'r'},
        {"tqd", required_argument, NULL, 'q'},
        {"dir", required_argument, NULL, 'd'},
        {"charts", required_argument, NULL, 'c'},
        {"report", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    settings =
        (Settings){.timers = 1000000, .runs = 3, .tqd = BUILD_DIR "/tqd", .redis = "redis-server"};
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;)
        apply_option(option);
    if (optind == count)
        choose("main");
    for (int i = optind; i < count; i++)
        choose(arguments[i]);
}

static void note_interrupt(int signal) {
    interrupted = signal;
}

/* The scratch folder is removed also after an interrupt, so that has to be caught. */
static void prepare(void) {
    if (page)
        report_into_page(page, NULL);
    if (settings.charts && mkdir(settings.charts, 0777) < 0 && errno != EEXIST)
        fail("cannot make %s: %s", settings.charts, strerror(errno));

    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    unsetenv("NOTIFY_SOCKET");

    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    settings.scratch = parent_folder;
    results_create();
}

static _Noreturn void measure(const Section *section) {
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    settings.runs = section->flags & ONCE ? 1 : settings.runs;
    for (settings.run = 0; settings.run < settings.runs; settings.run++) {
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "%s: run %zu of %zu\r", section->name, settings.run + 1, settings.runs);
        section->measure();
    }
    _exit(EXIT_SUCCESS);
}

static bool run_section(const Section *section) {
    char *scratch;
    must(asprintf(&scratch, "%s/tqd-bench.XXXXXX", parent_folder), "name a folder");
    if (!mkdtemp(scratch) || chmod(scratch, 0711) < 0)
        fail("cannot make a folder in %s: %s", parent_folder, strerror(errno));
    results->section = section->name;
    pid_t pid = must(fork(), "fork");
    if (!pid) {
        settings.scratch = scratch;
        measure(section);
    }
    int status;
    while (waitpid(pid, &status, 0) < 0)
        kill(pid, SIGKILL);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    if (status && !interrupted)
        server_show_log(scratch);
    remove_tree(scratch);
    free(scratch);
    return status == 0;
}

/* The report so far, which is printed as it grows. */
static struct {
    FILE *stream;
    char *text;
    size_t length;
    size_t printed;
} report;

static void print_news(void) {
    fflush(report.stream);
    fputs(report.text + report.printed, stdout);
    fflush(stdout);
    report.printed = report.length;
}

int main(int count, char **arguments) {
    parse_arguments(count, arguments);
    prepare();
    report.stream = open_memstream(&report.text, &report.length);
    report_setting(report.stream);

    bool succeeded = true;
    for (size_t i = 0; i < COUNT_OF(sections) && !interrupted; i++) {
        const Section *section = &sections[i];
        if (!chosen[i])
            continue;
        fprintf(report.stream, "\n### %s (`%s`)\n\n", section->title, section->name);
        print_news();
        bool finished = run_section(section);
        (section->flags & GRID ? report_grid : report_comparison)(report.stream, section->name);
        if (!finished)
            fputs("\nThis section did not finish.\n", report.stream);
        succeeded &= finished && !interrupted;
    }
    report_verdict(report.stream);
    print_news();

    if (settings.charts)
        chart_throughput(ARGUMENTS("throughput", "batches", "durable"));
    if (page && !succeeded)
        fail("%s is left as it was, since a section did not finish", page);
    if (page)
        report_into_page(page, report.text);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
