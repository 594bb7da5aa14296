#include "cluster/settings.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_CONFIG "/etc/tqd/cluster.conf"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char usage[] =
    "Usage: tqd-cluster [OPTION]...\n"
    "Share queues among hosts, through PostgreSQL. Runs in the foreground.\n"
    "\n"
    "  --database URL           the database, as postgresql://USER@HOST/NAME\n"
    "  --config FILE            read the URL and other settings from this file\n"
    "                           (default without --database: " DEFAULT_CONFIG ")\n"
    "  --socket PATH            serve clients here (default: /run/tqd-cluster.sock)\n"
    "  --listen ADDRESS:PORT    serve other hosts here (default: port 7411, any address)\n"
    "  --advertise ADDRESS:PORT where other hosts find this one, if that differs\n"
    "  --user-memory SIZE, --user-connections N, --max-memory SIZE\n"
    "                           the cluster's limits while this host leads; see tqd(8)\n"
    "  --help                   print this summary\n"
    "  --version                print the version\n"
    "\n"
    "Put a password in the file, in $PGPASSWORD or in ~/.pgpass. See tqd-cluster(8).\n";

/* In the order of Setting. */
static const struct option known_options[] = {
    {"database", required_argument, NULL, 0},
    {"socket", required_argument, NULL, 0},
    {"listen", required_argument, NULL, 0},
    {"advertise", required_argument, NULL, 0},
    {"config", required_argument, NULL, 0},
    {"user-memory", required_argument, NULL, 0},
    {"user-connections", required_argument, NULL, 0},
    {"max-memory", required_argument, NULL, 0},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static _Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tqd-cluster: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'tqd-cluster --help'.\n", stderr);
    va_end(arguments);
    exit(EXIT_USAGE);
}

static char *allocated(char *text) {
    if (!text)
        fail("out of memory");
    return text;
}

static void read_command_line(Settings *settings, int argc, char **argv) {
    opterr = 0;
    for (int option, index; (option = getopt_long(argc, argv, "h", known_options, &index)) != -1;) {
        if (option == 'h' || option == 'V') {
            fputs(option == 'h' ? usage : "tqd-cluster " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        }
        const char *word = *argv[optind - 1] == '-' ? argv[optind - 1] : "an option";
        if (option)
            fail("%.*s is unknown, or lacks its value", (int)strcspn(word, "=:"), word);
        free(settings->of[index]);
        settings->of[index] = allocated(strdup(optarg));
        if (index == SETTING_DATABASE)
            memset(optarg, 'x', strlen(optarg)); /* for ps */
    }
    if (optind < argc)
        fail("only options are taken; give the URL with --database");
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    bool is_quoted = length > 1 && strchr("\"'", *text) && text[length - 1] == *text;
    text[length - is_quoted] = '\0';
    return text + is_quoted;
}

static Setting find_setting(char *name) {
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    if (strcasecmp(name, "url") == 0 || strcasecmp(name, "database-url") == 0)
        return SETTING_DATABASE;
    Setting setting = 0;
    while (setting < SETTING_COUNT && strcasecmp(name, known_options[setting].name) != 0)
        setting++;
    return setting == SETTING_CONFIG ? SETTING_COUNT : setting;
}

/* A # within a word or within quotes may be part of a password, and so may a quote in a word. */
static void cut_comment(char *line) {
    char before = ' ';
    for (char *at = line; *at; before = *at++) {
        bool follows_blank = isblank((unsigned char)before);
        if (*at == '#' && follows_blank) {
            *at = '\0';
            return;
        }
        if (strchr("\"'", *at) && (follows_blank || before == '=') && strchr(at + 1, *at))
            at = strchr(at + 1, *at);
    }
}

/* A line is a URL, or NAME = VALUE. Returns what is wrong with it, or NULL. */
static const char *read_line(Settings *settings, bool seen[SETTING_COUNT], char *line) {
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    cut_comment(line);
    char *value = line = trim(line);
    if (!*line)
        return NULL;
    Setting setting = SETTING_DATABASE;
    char *separator = line + strcspn(line, "=:");
    if (*separator == '=') {
        *separator = '\0';
        setting = find_setting(trim(line));
        value = trim(separator + 1);
    } else if (strncmp(separator, "://", 3) != 0) {
        setting = SETTING_COUNT;
    }
    if (setting == SETTING_COUNT)
        return "is neither a URL nor a known setting, such as database = host=... user=...";
    if (seen[setting])
        return "repeats a setting";
    seen[setting] = true;
    if (!settings->of[setting])
        settings->of[setting] = allocated(strdup(value));
    return NULL;
}

/* The command line overrides the file. */
static void read_file(Settings *settings, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        fail("can't read %s: %s", path, strerror(errno));
    bool seen[SETTING_COUNT] = {false};
    char *line = NULL;
    size_t size = 0;
    for (unsigned number = 1; getline(&line, &size, file) >= 0; number++) {
        const char *complaint = read_line(settings, seen, line);
        if (complaint)
            fail("line %u of %s %s", number, path, complaint);
    }
    free(line);
    fclose(file);
}

void settings_read(Settings *settings, int argc, char **argv) {
    read_command_line(settings, argc, argv);
    const char *config = settings->of[SETTING_CONFIG];
    if (config || !settings->of[SETTING_DATABASE])
        read_file(settings, config ? config : DEFAULT_CONFIG);
    if (!settings->of[SETTING_DATABASE] || !*settings->of[SETTING_DATABASE])
        fail("no database is named: put its URL in %s, or give --database",
             config ? config : DEFAULT_CONFIG);
    char **next = settings->daemon_options;
    for (Setting setting = SETTING_USER_MEMORY; setting < SETTING_COUNT; setting++)
        if (settings->of[setting] &&
            asprintf(next++, "--%s=%s", known_options[setting].name, settings->of[setting]) < 0)
            fail("out of memory");
}
