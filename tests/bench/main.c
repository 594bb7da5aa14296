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
#include "page.h"
#include "process.h"
#include "report.h"
#include "results.h"
#include "sections.h"
#include "server.h"

#define EXIT_USAGE 2
#define PUBLISHED BUILD_DIR "/published-results"

static const char usage[] =
    "Usage: tqd-bench [OPTION]... [SECTION]...\n"
    "Measures tqd beside Redis, beanstalkd and libev, and prints Markdown tables.\n"
    "Without a SECTION it runs the main ones. `page` runs those of docs/benchmarks.md,\n"
    "`internal` the others, and `all` every one.\n"
    "\n"
    "  --list         list the sections\n"
    "  --runs N       runs to take the median of (default 3)\n"
    "  --timers N     timers in a server, such as 50000, 100k or 1M (the default)\n"
    "  --only-tqd     leave the peers out\n"
    "  --redis PATH   another redis-server or valkey-server\n"
    "  --tqd PATH     another tqd than the one built here\n"
    "  --earlier PATH an earlier tqd, for the section `earlier`\n"
    "  --dir DIR      where the servers keep their files (default /var/tmp)\n"
    "  --publish      add these results to those published from this build before,\n"
    "                 and write docs/benchmarks.md and its charts from them all\n"
    "\n"
    "Example: tqd-bench --only-tqd --runs 1 throughput batches\n";

static char **choices;
static const char *parent_folder = "/var/tmp";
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
    for (const Section *section = sections; section; section = section->next)
        printf("%-15s %s%s\n", section->name, section->title,
               section->flags & MAIN       ? " (main)"
               : section->flags & INTERNAL ? " (internal)"
                                           : "");
}

static bool answers_to(const Section *section, const char *name) {
    return strcasecmp(name, section->name) == 0 || strcasecmp(name, "all") == 0 ||
           strcasecmp(name, section->flags & INTERNAL ? "internal" : "page") == 0 ||
           (strcasecmp(name, "main") == 0 && section->flags & MAIN);
}

static void check_choice(const char *name) {
    for (const Section *section = sections; section; section = section->next)
        if (answers_to(section, name))
            return;
    refuse("a section is `all`, `main`, `page`, `internal` or one that --list shows", name);
}

static bool is_chosen(const Section *section) {
    for (char **name = choices; *name; name++)
        if (answers_to(section, *name))
            return true;
    return !*choices && section->flags & MAIN;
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
    case 'e':
        settings.earlier = optarg;
        break;
    case 'p':
        settings.publishes = true;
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
        {"earlier", required_argument, NULL, 'e'},
        {"publish", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    settings =
        (Settings){.timers = 1000000, .runs = 3, .tqd = BUILD_DIR "/tqd", .redis = "redis-server"};
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;)
        apply_option(option);
    choices = arguments + optind;
    for (int i = optind; i < count; i++)
        check_choice(arguments[i]);
}

static void note_interrupt(int signal) {
    interrupted = signal;
}

/* The scratch folder is removed also after an interrupt, so that has to be caught. */
static void prepare(void) {
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    unsetenv("NOTIFY_SOCKET");

    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    settings.scratch = parent_folder;
    results_open(settings.publishes ? PUBLISHED : NULL);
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
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

static bool run_section(const Section *section) {
    char *scratch;
    must(asprintf(&scratch, "%s/tqd-bench.XXXXXX", parent_folder), "name a folder");
    if (!mkdtemp(scratch) || chmod(scratch, 0711) < 0)
        fail("cannot make a folder in %s: %s", parent_folder, strerror(errno));
    results_begin(section->name);
    fflush(stdout);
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

static void state_setting(void) {
    char text[sizeof results->setting] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    report_setting(stream);
    fclose(stream);
    if (results->count && strcmp(text, results->setting) != 0)
        fail("one page has one setting. Remove " PUBLISHED ", or use that of its results:\n%s",
             results->setting);
    memcpy(results->setting, text, sizeof text);
    fputs(text, stdout);
}

/* The rows of a section that did not finish are shown, but not kept. */
static bool run_and_report(const Section *section) {
    report_heading(stdout, section);
    double start = seconds_now();
    bool finished = run_section(section) && !interrupted;
    report_section(stdout, section, true);
    printf(finished ? "\nThis took %.0f s.\n" : "\nThis did not finish, after %.0f s.\n",
           seconds_now() - start);
    if (!finished)
        results_begin(section->name);
    return finished;
}

int main(int count, char **arguments) {
    parse_arguments(count, arguments);
    prepare();
    state_setting();
    bool succeeded = true;
    for (const Section *section = sections; section && !interrupted; section = section->next)
        if (is_chosen(section))
            succeeded &= run_and_report(section);
    report_verdict(stdout);
    if (settings.publishes)
        page_publish();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
