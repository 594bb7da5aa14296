#include "tqctl/common/slips.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/suggest.h"
#include "calendar/cron.h"
#include "calendar/duration.h"
#include "calendar/when.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define JOINED_SIZE 256
#define DIGITS "0123456789"
/* A longer number is someone's key, not the rest of a time. */
#define TIME_DIGITS 4
/* A shorter word is one letter away from too many others. */
#define SHORTEST_MISSPELT 5

/* Words that go on with a time or a duration, though no parser need take them. */
static const char *const time_words[] = {
    "a.m.",     "after",   "afternoon", "ago",     "am",        "and",      "at",       "before",
    "days",     "evening", "fortnight", "from",    "hence",     "hours",    "in",       "later",
    "midnight", "minutes", "months",    "morning", "next",      "night",    "noon",     "o'clock",
    "on",       "p.m.",    "pm",        "seconds", "sharp",     "today",    "tomorrow", "tonight",
    "weeks",    "years",   "monday",    "tuesday", "wednesday", "thursday", "friday",   "saturday",
    "sunday",   "until",   "every",
};

/* How to tell that a value of some kind has run over into the next word. */
typedef struct ValueKind {
    const char *name; /* as in Option.value */
    bool (*parses)(const char *text);
    /* `is_name` says that `word` would become a timer's name. */
    bool (*goes_on_with)(const char *value, const char *word, bool is_name);
} ValueKind;

static bool consists_of(const char *word, const char *characters) {
    return *word && !word[strspn(word, characters)];
}

static bool is_duration(const char *text) {
    return duration_parse(span_of(text), &(Micros){0}, &(Problem){0});
}

static bool is_time(const char *text) {
    return when_parse(text, caller_zone(NULL), clock_wall(), &(Micros){0}, &(Problem){0});
}

static bool is_cron(const char *text) {
    return cron_parse(span_of(text), &(Cron){0}, &(Problem){0});
}

static bool is_count(const char *text) {
    return consists_of(text, DIGITS);
}

static bool is_key(const char *word) {
    return consists_of(word, DIGITS) && strlen(word) > TIME_DIGITS;
}

static bool is_time_word(const char *word) {
    Suggestion nearest = {.typed = span_of(word)};
    for (const char *const *known = time_words; known < END_OF(time_words); known++)
        suggestion_offer(&nearest, *known);
    return nearest.best && nearest.distance <= (strlen(word) >= SHORTEST_MISSPELT);
}

static bool reads_as_time(const char *word) {
    return consists_of(word, DIGITS ".,:/+-") || is_duration(word) || is_time(word) ||
           is_time_word(word);
}

/* Also an abbreviation, such as PST or CEST. */
static bool reads_as_zone(const char *word) {
    size_t length = strlen(word);
    return zone_exists(word) || (length >= 2 && length <= 5 && word[length - 1] == 'T' &&
                                 consists_of(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
}

/* Or another script's letters. */
static bool is_all_letters(const char *word) {
    for (; *word; word++)
        if (isascii(*word) && !isalpha(*word))
            return false;
    return true;
}

/* After a bare number, any word may be meant as its unit, in any spelling or language. */
static bool duration_goes_on(const char *value, const char *word, bool is_name) {
    bool lacks_unit = consists_of(value, DIGITS ".") && !consists_of(value, "0.");
    char with_unit[JOINED_SIZE]; /* "1h", of `1 h30` */
    int letters = (int)strcspn(word, DIGITS);
    snprintf(with_unit, sizeof with_unit, "%s%.*s", value, letters, word);
    bool may_be_unit =
        is_all_letters(word) ||
        (letters > 0 && consists_of(word + letters, DIGITS) && is_duration(with_unit));
    return reads_as_time(word) || (is_name && lacks_unit && may_be_unit);
}

static bool time_goes_on(const char *value, const char *word, bool is_name) {
    (void)value, (void)is_name;
    return reads_as_time(word) || reads_as_zone(word);
}

static bool cron_goes_on(const char *value, const char *word, bool is_name) {
    return !is_cron(value) || consists_of(word, "*?") ||
           (is_name && time_goes_on(value, word, true));
}

static bool text_goes_on(const char *value, const char *word, bool is_name) {
    (void)value, (void)word;
    return is_name;
}

static bool count_goes_on(const char *value, const char *word, bool is_name) {
    (void)value;
    return is_name &&
           words_contain("time times run runs attempt attempts tries retries", span_of(word));
}

static const ValueKind kinds[] = {
    {"DURATION", is_duration, duration_goes_on},
    {"TIME", is_time, time_goes_on},
    {"CRON", is_cron, cron_goes_on},
    {"N", is_count, count_goes_on},
    {"TEXT", NULL, text_goes_on},
    {"NAME", NULL, text_goes_on},
};

static const ValueKind *kind_of(const Option *option) {
    for (const ValueKind *kind = kinds; option->value && kind < END_OF(kinds); kind++)
        if (strcmp(kind->name, option->value) == 0)
            return kind;
    return NULL;
}

/* Says whether the value parses with some of the words that follow it. `best` gets the longest text
 * that does, or else the value with one word. */
static bool join_words(const ValueKind *kind, const Given *given, char best[JOINED_SIZE]) {
    char text[JOINED_SIZE];
    size_t length = snprintf(text, sizeof text, "%s", given->value);
    bool found = false;
    snprintf(best, JOINED_SIZE, "%s %s", given->value, given->following[0]);
    for (char **word = given->following; kind->parses && *word && !word_is_option(*word); word++) {
        if (length + 1 + strlen(*word) >= sizeof text)
            break;
        length += snprintf(text + length, sizeof text - length, " %s", *word);
        if (kind->parses(text)) {
            memcpy(best, text, length + 1);
            found = true;
        }
    }
    return found;
}

static void refuse_split_value(const Arguments *arguments, const Given *given) {
    const ValueKind *kind = kind_of(given->option);
    const char *word = given->following[0];
    if (!kind || !word || word_is_option(word) || (kind->parses && is_key(word)))
        return;
    char joined[JOINED_SIZE];
    bool is_name = arguments->command->takes_names && given->operands_before > 0;
    bool parses = join_words(kind, given, joined);
    if (!parses && !kind->goes_on_with(given->value, word, is_name))
        return;
    const char *option = given->option->name;
    notice("\"%.100s\" follows --%s %.100s, and may be a part of it", word, option, given->value);
    const char *otherwise = is_name ? "; if it is a name, put it before the options" : "";
    if (parses || !kind->parses)
        fail(STATUS_USAGE, "if it is, write --%s '%s'%s", option, joined, otherwise);
    fail(STATUS_USAGE, "give --%s one value, in quotes%s%s", option,
         reads_as_zone(word) ? ", and a zone with --tz" : "", otherwise);
}

/* `--keep false` would keep a timer called "false". */
static void refuse_value_of_flag(const Given *given) {
    const char *word = given->following[0];
    if (*given->value || !word || given->operands_before == 0)
        return;
    Suggestion nearest = {.typed = span_of(word)};
    suggestion_offer(&nearest, "false");
    if (nearest.best || words_contain("yes no on off", span_of(word)) ||
        strcasecmp(word, "true") == 0)
        fail(STATUS_USAGE, "\"%s\" is no value of --%s; if it is a name, put it before the options",
             word, given->option->name);
}

/* `schedule q tomorrow --at 9:00` would fire today. */
static void refuse_day_before_time(const Arguments *arguments, const Given *given) {
    if (given->option != &at_option || given->operands_before < 2)
        return;
    const char *word = arguments->operands[given->operands_before - 1];
    char joined[JOINED_SIZE];
    snprintf(joined, sizeof joined, "%s %s", word, given->value);
    if (is_time_word(word) && is_time(joined))
        fail(STATUS_USAGE, "write --at '%s', or for a timer of that name, --name %s", joined, word);
}

/* A word processor's dash, or the form "tz=UTC". */
static void refuse_misspelt_option(const Command *command, const char *word) {
    static const char *const dashes[] = {"\u2010", "\u2011", "\u2012",
                                         "\u2013", "\u2014", "\u2212"};
    for (const char *const *dash = dashes; dash < END_OF(dashes); dash++)
        if (span_starts_with(span_of(word), span_of(*dash)))
            fail(STATUS_USAGE, "\"%.100s\" starts with a typographic dash; options start with --",
                 word);
    for (OptionList each = command->options; *each; each++) {
        size_t length = strlen((*each)->name);
        if (strncasecmp(word, (*each)->name, length) == 0 && word[length] == '=')
            fail(STATUS_USAGE, "write --%.100s, or for a timer of that name, --name %.100s", word,
                 word);
    }
}

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_on_path(Span name) {
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%.*s", length, folder, (int)name.length, name.bytes);
        if (is_executable(path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* After "--" come either names, from a careful script, or a command. */
static bool reads_as_command(char **words) {
    const char *first = words[0];
    bool is_path = first[strspn(first, ".~")] == '/';
    if (is_path || is_executable(first) || is_on_path((Span){first, strcspn(first, " ")}))
        return true;
    for (char **word = words + 1; *word; word++)
        if (word_is_option(*word) && !word_is_option(first))
            return true;
    return strchr(first, '=') && words[1] && !strchr(words[1], '=');
}

static void refuse_command(const Arguments *arguments) {
    size_t dashes = arguments->operands_before_dashes;
    const char *program = NULL;
    if (dashes > 0 && dashes < arguments->operand_count &&
        reads_as_command(arguments->operands + dashes))
        program = arguments->operands[dashes];
    for (size_t i = 0; i < arguments->given_count; i++) {
        const char *word = arguments->given[i].following[0];
        if (word && arguments->given[i].operands_before > 0 && strchr(word, '/') &&
            is_executable(word))
            program = word;
    }
    if (!program)
        return;
    notice("schedule takes names, and runs no command; to run \"%.100s\", use `tqctl run`",
           program);
    fail(STATUS_USAGE, "if it is a name, give it with --name");
}

void slips_refuse(const Arguments *arguments) {
    const Command *command = arguments->command;
    if (command->takes_names) {
        for (size_t i = 0; i < arguments->operand_count && i < arguments->operands_before_dashes;
             i++)
            refuse_misspelt_option(command, arguments->operands[i]);
        if (option_list_has(command->options, &cron_option))
            refuse_command(arguments);
    }
    for (size_t i = 0; i < arguments->given_count; i++) {
        refuse_split_value(arguments, &arguments->given[i]);
        if (command->takes_names) {
            refuse_value_of_flag(&arguments->given[i]);
            refuse_day_before_time(arguments, &arguments->given[i]);
        }
    }
}
