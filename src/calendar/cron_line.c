#include "calendar/cron_line.h"

#include "calendar/text.h"

#define FEWEST_FIELDS 5

static const struct {
    const char *name;
    const char *schedule;
} MACROS[] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

static Span without_quotes(Span word) {
    char quote = text_peek(word);
    bool is_quoted =
        word.length >= 2 && (quote == '"' || quote == '\'') && word.bytes[word.length - 1] == quote;
    return is_quoted ? (Span){word.bytes + 1, word.length - 2} : word;
}

bool cron_line_take_zone(Span *text, Span *name) {
    text_skip_spaces(text);
    if (!is_letter(text_peek(*text)) ||
        (!text_take_prefix(text, SPAN("CRON_TZ=")) && !text_take_prefix(text, SPAN("TZ="))))
        return false;
    *name = without_quotes(text_take_until_space(text));
    text_skip_spaces(text);
    return true;
}

static bool expand_macro(Span *text, Problem *problem) {
    Span name = text_trim(*text);
    for (size_t i = 0; i < sizeof MACROS / sizeof *MACROS; i++) {
        if (text_equal(name, span_of(MACROS[i].name))) {
            *text = span_of(MACROS[i].schedule);
            return true;
        }
    }
    return problem_set(problem,
                       "unknown macro \"%s\"; there are @hourly, @daily, @weekly, @monthly and "
                       "@yearly, and \"every\" gives a fixed period",
                       text_excerpt(name).text);
}

static bool refuse_count(const CronLine *line, Problem *problem) {
    Span first = line->fields[0];
    if (text_take_prefix(&first, SPAN("rate(")))
        return problem_set(problem, "rate() is AWS's dialect; \"every\" gives a fixed period");
    return problem_set(problem,
                       "a schedule has 5 fields (minute, hour, day of month, month, day of week), "
                       "6 with seconds first, or 7 with a year last, but this has %zu",
                       line->count);
}

bool cron_line_split(Span text, CronLine *line, Problem *problem) {
    cron_line_take_zone(&text, &(Span){0});
    if (text_peek(text) == '@' && !expand_macro(&text, problem))
        return false;
    *line = (CronLine){.fields[CRON_YEARS] = SPAN("*")};
    for (; text.length; text_skip_spaces(&text), line->count++) {
        Span word = text_take_until_space(&text);
        if (line->count < CRON_FIELDS)
            line->fields[line->count] = word;
    }
    if (line->count < FEWEST_FIELDS || line->count > CRON_FIELDS)
        return refuse_count(line, problem);
    if (line->count == FEWEST_FIELDS) {
        memmove(line->fields + 1, line->fields, FEWEST_FIELDS * sizeof(Span));
        line->fields[CRON_SECONDS] = SPAN("0");
    }
    return true;
}

CronLineText cron_line_text(const CronLine *line) {
    CronLineText out = {""};
    const size_t room = sizeof out.text - sizeof "...";
    const Span *fields = line->fields + (line->count == FEWEST_FIELDS);
    size_t length = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (i > 0 && length < room)
            out.text[length++] = ' ';
        for (size_t j = 0; j < fields[i].length && length < room; j++)
            out.text[length++] = to_printable(fields[i].bytes[j]);
    }
    if (length == room)
        memcpy(out.text + room, "...", sizeof "...");
    return out;
}
