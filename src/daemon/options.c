#include "daemon/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "daemon/host.h"

#define DEFAULT_SOCKET "/run/tqd.sock"
#define DEFAULT_USER_MEMORY ((size_t)512 << 20)
#define DEFAULT_USER_CONNECTIONS 16384

/* Small enough to be added up, and to be exact in any JSON library. */
#define LARGEST_AMOUNT 1e15

static const char usage[] =
    "Usage: tqd [OPTION]...\n"
    "Keep timers for the programs on this machine. Runs in the foreground.\n"
    "\n"
    "  --socket PATH         listen here (default: $TQD_SOCKET, else " DEFAULT_SOCKET ")\n"
    "  --state-dir DIR       keep durable timers here (default: $STATE_DIRECTORY,\n"
    "                        else $XDG_STATE_HOME/tqd, else ~/.local/state/tqd)\n"
    "  --user-memory SIZE    memory for one user (default: 512M, but at most\n"
    "                        two thirds of --max-memory)\n"
    "  --user-connections N  connections of one user (default: 16384)\n"
    "  --max-memory SIZE     memory for all users (default: half of RAM)\n"
    "  --help                print this summary\n"
    "  --version             print the version\n"
    "\n"
    "A SIZE is in bytes, or has a suffix K, M, G or T for powers of 1024. See tqd(8).\n";

static const struct option known_options[] = {
    {"socket", required_argument, NULL, 's'},
    {"state-dir", required_argument, NULL, 'd'},
    {"user-memory", required_argument, NULL, 'u'},
    {"user-connections", required_argument, NULL, 'c'},
    {"max-memory", required_argument, NULL, 'm'},
    {"leader", required_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static bool fail(const char *subject, const char *complaint) {
    if (subject)
        fprintf(stderr, "tqd: %s %s\n", subject, complaint);
    fputs("Try 'tqd --help'.\n", stderr);
    return false;
}

/* 0 for anything but nothing, B, or a letter with an optional B or iB. */
static double unit_of(const char *suffix) {
    static const char letters[] = "KMGT";
    const char *letter = *suffix ? strchr(letters, toupper((unsigned char)*suffix)) : NULL;
    if (letter)
        suffix += 1 + (strcasecmp(suffix + 1, "iB") == 0);
    if (*suffix && strcasecmp(suffix, "B") != 0)
        return 0;
    return letter ? (double)(UINT64_C(1024) << 10 * (letter - letters)) : 1;
}

static bool parse_size(const char *option, const char *text, size_t *result) {
    char *suffix;
    double size = strtod(text, &suffix);
    size *= unit_of(suffix + strspn(suffix, " "));
    if (!(size >= 1 && size <= LARGEST_AMOUNT && size <= (double)(SIZE_MAX / 2)))
        return fail(option, "takes a size above 0, such as 16M or 1.5G");
    *result = (size_t)size;
    return true;
}

static bool parse_count(const char *option, const char *text, size_t *result) {
    char *end;
    errno = 0;
    long count = strtol(text, &end, 10);
    if (errno || *end || count < 1)
        return fail(option, "takes a whole number above 0");
    *result = (size_t)count;
    return true;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool choose_state_dir(Options *options, const char *given) {
    const char *base = given ? given : variable("STATE_DIRECTORY");
    const char *rest = "";
    if (!base) {
        const char *xdg = variable("XDG_STATE_HOME");
        /* The XDG specification has a relative path ignored. */
        bool has_xdg = xdg && *xdg == '/';
        base = has_xdg ? xdg : variable("HOME");
        rest = has_xdg ? "/tqd" : "/.local/state/tqd";
    }
    if (!base || !*base)
        return fail("--state-dir", "must name a folder");
    if (snprintf(options->state_dir, sizeof options->state_dir, "%s%s", base, rest) >=
        (int)sizeof options->state_dir)
        return fail("--state-dir", "is too long");
    return true;
}

static bool take_option(Options *options, int option, const char **state_dir) {
    switch (option) {
    case 's':
        options->socket = optarg;
        return *optarg || fail("--socket", "must name a path");
    case 'd':
        *state_dir = optarg;
        return true;
    case 'l':
        options->cluster_program = optarg;
        *state_dir = "/"; /* unused */
        return true;
    case 'u':
        return parse_size("--user-memory", optarg, &options->limits.user_memory);
    case 'c':
        return parse_count("--user-connections", optarg, &options->limits.user_connections);
    case 'm':
        return parse_size("--max-memory", optarg, &options->limits.total_memory);
    default:
        return fail(NULL, NULL);
    }
}

OptionsResult options_parse(Options *options, int argc, char **argv) {
    const char *state_dir = NULL;
    options->socket = variable("TQD_SOCKET") ? variable("TQD_SOCKET") : DEFAULT_SOCKET;
    options->limits = (Limits){0, DEFAULT_USER_CONNECTIONS, host_memory() / 2};
    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) != -1;) {
        if (option == 'h' || option == 'V') {
            fputs(option == 'h' ? usage : PACKAGE_STRING "\n", stdout);
            return OPTIONS_ANSWERED;
        }
        if (!take_option(options, option, &state_dir))
            return OPTIONS_BAD;
    }
    /* With its allowance of a quarter, one user must still leave room for the others. */
    if (!options->limits.user_memory)
        options->limits.user_memory =
            MIN(DEFAULT_USER_MEMORY, options->limits.total_memory / 3 * 2);
    bool is_good = optind < argc ? fail(argv[optind], "is not an option")
                                 : choose_state_dir(options, state_dir);
    return is_good ? OPTIONS_RUN : OPTIONS_BAD;
}
