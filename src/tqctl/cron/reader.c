#include "tqctl/cron/reader.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/siphash.h"
#include "calendar/crontab.h"
#include "calendar/text.h"
#include "calendar/zone.h"
#include "tqctl/common/input.h"
#include "tqctl/cron/assignment.h"
#include "tqctl/cron/payload.h"
#include "tqctl/output/text.h"
#include "tqctl/worker/program.h"

#define TIME_FIELDS 5
#define REPORTED_LIMIT 20
/* A user column shows at once, and each look-up of a user may be slow. */
#define USER_CHECK_JOBS 100
#define VARIABLE_LIMIT 1000
/* Linux passes no longer argument or variable to a program. */
#define LINE_LIMIT (128 * 1024 - 1)
/* Each job holds all the variables above it, so jobs can be far larger than their file. */
#define TOTAL_LIMIT (64 * 1024 * 1024)
#define LONGEST_DELAY_MINUTES (24 * 60)

typedef struct Reader {
    const char *source;
    const CrontabOptions *options;
    Crontab *crontab;
    size_t line;
    size_t total;
    Zones *zones;
    char host[HOST_NAME_MAX + 1];
    char *user; /* the latest that was looked up, */
    uid_t uid;  /* since lines tend to repeat it */

    /* What the lines so far have set. */
    Strings variables;
    const char *zone;
    Micros jitter;
} Reader;

/* A job's line, taken apart. */
typedef struct Entry {
    bool unlogged;
    bool at_reboot;
    bool mails_failures_only;
    Span times;
    uid_t uid;
    char *command;
    char *input;
} Entry;

char *crontab_text_clean(Span text) {
    text = input_unmarked(text);
    /* Elsewhere a lone carriage return may be part of a command, as in tr -d '^M'. */
    char line_end = memchr(text.bytes, '\n', text.length) ? '\n' : '\r';
    char *clean = must(malloc(text.length + 2)), *out = clean;
    while (text.length > 0) {
        const char *end = memchr(text.bytes, line_end, text.length);
        Span line = text_take_bytes(&text, end ? (size_t)(end - text.bytes) : text.length);
        text_take(&text, line_end);
        while (line.length > 0 && line.bytes[line.length - 1] == '\r')
            line.length--;
        out = mempcpy(out, line.bytes, line.length);
        *out++ = '\n';
    }
    *out = '\0';
    return clean;
}

/* ---- Variables ---- */

static bool set_zone(Reader *reader, const char *name, Problem *problem) {
    const Zone *zone = *name ? zones_find(reader->zones, span_of(name), problem) : NULL;
    reader->zone = zone ? zone_name(zone) : NULL;
    return zone || !*name;
}

static bool set_delay(Reader *reader, const char *text, Problem *problem) {
    Span rest = span_of(text);
    int minutes = 0;
    text_take_number(&rest, &minutes);
    reader->jitter = minutes * MINUTE;
    return (rest.length == 0 && minutes <= LONGEST_DELAY_MINUTES) ||
           problem_set(problem, "RANDOM_DELAY must be a number of minutes, up to %d",
                       LONGEST_DELAY_MINUTES);
}

static bool set_variable(Reader *reader, const char *assignment, Problem *problem) {
    if (reader->variables.count == VARIABLE_LIMIT)
        return problem_set(problem, "a crontab may set at most %d variables", VARIABLE_LIMIT);
    environment_put(&reader->variables, assignment);
    const char *value = strchr(assignment, '=') + 1;
    if (span_starts_with(span_of(assignment), SPAN("CRON_TZ=")))
        return set_zone(reader, value, problem);
    if (span_starts_with(span_of(assignment), SPAN("RANDOM_DELAY=")))
        return set_delay(reader, value, problem);
    return true;
}

/* ---- The parts of a job's line ---- */

static Span take_word(Span *rest) {
    Span word = text_take_until_space(rest);
    text_skip_spaces(rest);
    return word;
}

static bool take_times(Span *rest, Entry *entry, Problem *problem) {
    const char *start = rest->bytes;
    Span word = take_word(rest);
    if (span_equal(word, SPAN("export")))
        return problem_set(problem, "a crontab sets variables without \"export\"");
    if (!is_digit(text_peek(word)) && !strchr("*@~?", text_peek(word)))
        return problem_set(problem,
                           "\"%s\" starts neither a schedule, a NAME=value nor a # comment",
                           text_excerpt(word).text);
    for (int field = 1; field < TIME_FIELDS && *start != '@'; field++)
        word = take_word(rest);
    entry->times = (Span){start, word.bytes + word.length - start};
    entry->at_reboot = text_equal(entry->times, SPAN("@reboot"));
    return rest->length > 0 ||
           problem_set(problem, "a line needs five time fields or an @ word, and then a command");
}

static bool take_user(Reader *reader, Span *rest, Entry *entry, Problem *problem) {
    Span name = take_word(rest);
    if (!reader->user || !span_equal(name, span_of(reader->user))) {
        char *copy = must(strndup(name.bytes, name.length));
        const struct passwd *user = getpwnam(copy);
        if (!user) {
            free(copy);
            return problem_set(problem,
                               "there is no user \"%s\"; with --system, a user comes "
                               "before the command",
                               text_excerpt(name).text);
        }
        free(reader->user);
        reader->user = copy;
        reader->uid = user->pw_uid;
    }
    entry->uid = reader->uid;
    return true;
}

static bool is_in_time_field(char c) {
    return is_digit(c) || strchr("*?,-/", c);
}

static bool has_program(const Reader *reader, const char *name) {
    const char *folders = environment_get(&reader->variables, "PATH");
    char *path = program_find(name, folders ? folders : "/usr/bin:/bin");
    free(path);
    return path != NULL;
}

/* A program that is not installed yet may have a user's name, as in "backup --all". */
static bool is_user_column(const Reader *reader, Span word, Span rest) {
    text_skip_spaces(&rest);
    bool may_be_user = reader->crontab->count < USER_CHECK_JOBS && rest.length > 0 &&
                       !strchr("-<>|&;#", text_peek(rest));
    char *name = must(strndup(word.bytes, word.length));
    bool is_user = (strcmp(name, "root") == 0 || (may_be_user && getpwnam(name))) &&
                   !has_program(reader, name);
    free(name);
    return is_user;
}

/* Cron takes most of these, and then fails at each run, at times that nobody meant. */
static bool check_command(const Reader *reader, Span command, Problem *problem) {
    if (command.length == 0)
        return problem_set(problem, "the command is missing");
    Span word = text_take_until_space(&command), rest = word;
    text_take_while(&rest, is_in_time_field);
    if (rest.length == 0 && *word.bytes != '/')
        return problem_set(problem,
                           "\"%s\" is a time field too many: a crontab has five, and "
                           "none for seconds or years",
                           text_excerpt(word).text);
    if (!reader->options->is_system && is_user_column(reader, word, command))
        return problem_set(problem,
                           "\"%s\" is a user and no command; a file with a user column "
                           "needs --system",
                           text_excerpt(word).text);
    return true;
}

/* The command ends at the first %. As in Debian's cron, a backslash escapes a % or a backslash,
 * and otherwise stays. */
static char *take_command(Span *rest) {
    char *command = must(malloc(rest->length + 1)), *out = command;
    char *end = command; /* but for blanks that follow, which change nothing for a shell */
    while (rest->length > 0 && !text_take(rest, '%')) {
        bool is_escape = text_take(rest, '\\');
        if (is_escape && text_peek(*rest) != '%' && text_peek(*rest) != '\\')
            *out++ = '\\';
        if (rest->length > 0)
            *out++ = *text_take_bytes(rest, 1).bytes;
        if (is_escape || (out[-1] != ' ' && out[-1] != '\t'))
            end = out;
    }
    *end = '\0';
    return command;
}

/* Whether a command stops within quotes or a word, as `date +%F` and `printf "%s"` do at their %.
 */
static bool looks_cut(const char *command) {
    char quote = 0, last = 0;
    for (const char *c = command; *c; last = *c++) {
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (*c == quote)
            quote = 0;
        else if (!quote && strchr("'\"`", *c))
            quote = *c;
    }
    const char *bracket = strrchr(command, '(');
    return quote || last == '+' || (bracket && !strchr(bracket, ')'));
}

/* Here each % is a newline, \% is a %, and the last line is ended too. */
static char *take_input(Span *rest) {
    char *input = must(malloc(rest->length + 2)), *out = input;
    while (rest->length > 0) {
        char c = *text_take_bytes(rest, 1).bytes;
        *out++ = c == '%' ? '\n' : c == '\\' && text_take(rest, '%') ? '%' : c;
    }
    if (out > input && out[-1] != '\n')
        *out++ = '\n';
    *out = '\0';
    return input;
}

static bool split_entry(Reader *reader, Span rest, Entry *entry, Problem *problem) {
    entry->uid = reader->options->uid;
    entry->unlogged = text_take(&rest, '-');
    if (!take_times(&rest, entry, problem) ||
        (reader->options->is_system && !take_user(reader, &rest, entry, problem)))
        return false;
    Span after_option = rest;
    entry->mails_failures_only = span_equal(take_word(&after_option), SPAN("-n"));
    if (entry->mails_failures_only)
        rest = after_option;
    entry->command = take_command(&rest);
    entry->input = take_input(&rest);
    if (strstr(entry->command, "\u00a0"))
        notice("%s, line %zu: warning: the command has a no-break space, which separates no words",
               reader->source, reader->line);
    if (*entry->input && looks_cut(entry->command))
        notice("%s, line %zu: warning: as in cron, the command ends at its first %%; write \\%% "
               "for a percent sign",
               reader->source, reader->line);
    return true;
}

/* ---- Jobs ---- */

static char *payload_of(const Reader *reader, const Entry *entry) {
    Payload payload = {0};
    payload_text(&payload, "crontab", span_of(entry->command));
    if (*entry->input)
        payload_text(&payload, "input", span_of(entry->input));
    payload_strings(&payload, "env", &reader->variables);
    if (reader->options->timeout)
        payload_number(&payload, "timeout_us", reader->options->timeout);
    payload_flag(&payload, "reboot", entry->at_reboot);
    payload_flag(&payload, "skip_missed", !entry->at_reboot && !reader->options->catches_up);
    payload_flag(&payload, "mail_failures_only", entry->mails_failures_only);
    payload_flag(&payload, "unlogged", entry->unlogged);
    return payload_finish(&payload);
}

static char *copy_or_null(const char *text) {
    return text ? must(strdup(text)) : NULL;
}

static bool add_job(Reader *reader, const Entry *entry, const char *cron, Problem *problem) {
    Crontab *crontab = reader->crontab;
    crontab->jobs = array_grow(crontab->jobs, crontab->count, sizeof(CrontabJob));
    CrontabJob *job = &crontab->jobs[crontab->count++];
    *job = (CrontabJob){
        .line = reader->line,
        .uid = entry->uid,
        .cron = copy_or_null(cron),
        .zone = copy_or_null(cron ? reader->zone : NULL),
        .jitter = cron ? reader->jitter : 0,
        .command = copy_or_null(entry->command),
        .payload = payload_of(reader, entry),
    };
    const char *address = environment_get(&reader->variables, "MAILTO");
    crontab->names_mail_address |= address && *address;

    size_t size = strlen(job->payload);
    reader->total += size;
    if (reader->total > TOTAL_LIMIT)
        return problem_set(problem, "the jobs so far, each with its variables, take over %d MiB",
                           TOTAL_LIMIT >> 20);
    return size <= LARGEST_DATA ||
           problem_set(problem, "the command and its variables take over %zu KiB",
                       LARGEST_DATA >> 10);
}

static bool read_entry(Reader *reader, const Entry *entry, Problem *problem) {
    /* The seed makes "~" draw the same value at each import, but not for each job or host. */
    SipKey key = {{siphash((SipKey){{0}}, span_of(reader->host)), entry->uid}};
    uint64_t seed = siphash(key, span_of(entry->command));
    CrontabSchedule schedule = {0};
    if (!(entry->at_reboot || crontab_schedule_read(entry->times, seed, &schedule, problem)) ||
        !check_command(reader, span_of(entry->command), problem))
        return false;
    if (*schedule.warning.text)
        notice("%s, line %zu: warning: %s", reader->source, reader->line, schedule.warning.text);
    return schedule.never_fires ||
           add_job(reader, entry, entry->at_reboot ? NULL : schedule.text, problem);
}

static bool read_line(Reader *reader, Span line, Problem *problem) {
    text_skip_spaces(&line);
    if (line.length == 0 || text_peek(line) == '#')
        return true;
    if (!text_is_utf8(line))
        return problem_set(problem, "the line is not UTF-8 text; convert the file, as with iconv");
    if (line.length > LINE_LIMIT)
        return problem_set(problem, "the line is longer than %d bytes", LINE_LIMIT);

    char *assignment = NULL;
    Entry entry = {0};
    AssignmentForm form = assignment_read(line, &assignment);
    if (form == ASSIGNMENT_BAD_QUOTES)
        return problem_set(problem, "a value that starts with a quote must end with it; not even "
                                    "a comment may follow");
    bool is_good = form == ASSIGNMENT_GOOD ? set_variable(reader, assignment, problem)
                                           : split_entry(reader, line, &entry, problem) &&
                                                 read_entry(reader, &entry, problem);
    free(assignment);
    free(entry.command);
    free(entry.input);
    return is_good;
}

bool crontab_read(const char *text, const char *source, const CrontabOptions *options,
                  Crontab *crontab) {
    *crontab = (Crontab){0};
    Reader reader = {source, options, crontab, .zones = must(zones_new())};
    gethostname(reader.host, sizeof reader.host - 1);
    size_t bad = 0;
    /* Not lines_next(), which trims: blanks may end a job's input. */
    while (*text && bad < REPORTED_LIMIT && reader.total <= TOTAL_LIMIT) {
        Span line = {text, strcspn(text, "\n")};
        text += line.length + 1;
        reader.line++;
        Problem problem;
        if (!read_line(&reader, line, &problem)) {
            notice("%s, line %zu: %s", source, reader.line, problem.text);
            bad++;
        }
    }
    strings_free(&reader.variables);
    zones_free(reader.zones);
    free(reader.user);
    return bad == 0;
}

void crontab_free(Crontab *crontab) {
    for (CrontabJob *job = crontab->jobs; job < crontab->jobs + crontab->count; job++) {
        free(job->cron);
        free(job->zone);
        free(job->command);
        free(job->payload);
    }
    free(crontab->jobs);
}
